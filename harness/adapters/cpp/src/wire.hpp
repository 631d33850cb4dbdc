// The protocol's JSON. It goes through RapidJSON, because the engine's own reader and writer are
// under test.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <pine/pine.hpp>
#include <string>
#include <vector>

namespace adapter {

struct Step {
  std::string action;
  std::vector<std::string> requests;
  std::optional<std::chrono::milliseconds> cancel_after;
  std::string resources;
};

struct Audit {
  std::uint64_t repeats = 0;
  std::uint64_t lives = 0;
};

struct Job {
  std::uint64_t number = 0;
  std::string config;
  std::optional<std::string> resources;
  bool show_requests = false;
  std::optional<Audit> audit;
  std::vector<Step> steps;
};

// Throws std::invalid_argument if the line is not a job.
Job read_job(const std::string& line);

// One line of valid JSON in UTF-8, whatever the message holds.
std::string write_message(const pine::Object& message);

inline pine::Array to_array(const std::vector<std::string>& texts) {
  return {texts.begin(), texts.end()};
}

}  // namespace adapter
