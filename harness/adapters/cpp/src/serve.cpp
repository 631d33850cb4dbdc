// The protocol loop: a greeting, then one reply for each job. See docs/adapters.md.
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <pine/pine.hpp>
#include <pine_adapter.hpp>
#include <stdexcept>
#include <string>

#include "held.hpp"
#include "probe.hpp"
#include "session.hpp"
#include "wire.hpp"

namespace {

void send_message(const pine::Object& message) {
  // The first newline ends any half line that a Lua print left. That holds only while std::cout
  // shares its buffer with C's stdout, as it does by default.
  std::cout << '\n' << adapter::write_message(message) << '\n' << std::flush;
}

// std::getline would take a lock for each byte, as std::cin shares its buffer with C's stdin.
bool read_line(std::string& line) {
  char* text = nullptr;
  std::size_t capacity = 0;
  const auto length = ::getline(&text, &capacity, stdin);
  if (length >= 0) line.assign(text, static_cast<std::size_t>(length));
  std::free(text);
  return length >= 0;
}

}  // namespace

int adapter::serve() {
  adapter::register_probes();
  const pine::Array features{
      "probe",      "close", "cancel",        "batch_columns", "typed_values", "templated_probe",
      "rendezvous", "trace", "request_after", "refresh",       "audit"};
  send_message({{"pine_adapter", 1},
                {"engine", "cpp"},
                {"version", pine::kVersion},
                {"features", features}});

  for (std::string line; read_line(line);) {
    if (line.find_first_not_of(" \t\r\n") == std::string::npos) continue;
    adapter::Job job;
    try {
      job = adapter::read_job(line);
    } catch (const std::invalid_argument& error) {
      std::cerr << "pine-adapter: bad job: " << error.what() << '\n';
      return 1;
    }
    pine::Object reply = adapter::run_job(job);
    if (job.audit) {
      reply["held"] = adapter::held_after(job.audit->lives, [&] { adapter::run_job(job); });
    }
    send_message(reply);
  }
  return 0;
}
