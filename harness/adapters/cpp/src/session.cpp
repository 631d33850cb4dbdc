#include "session.hpp"

#include <algorithm>
#include <future>
#include <latch>
#include <map>
#include <pine/resource.hpp>
#include <stop_token>
#include <thread>

#include "probe.hpp"

namespace adapter {
namespace {

constexpr std::chrono::seconds kRepeatLimit{1};

pine::Object make_error(const char* phase, const char* text) {
  return {{"phase", phase}, {"text", text}};
}

// Describes the exception being handled. The runner reports any std::exception as an error of the
// phase that it is in, and dies of anything else.
pine::Object current_error(const char* phase) {
  try {
    throw;
  } catch (const std::exception& error) {
    return make_error(phase, error.what());
  } catch (...) {
    return make_error("crash", "an exception that is not a std::exception");
  }
}

pine::Request parse_request(const std::string& text) {
  const pine::Variant json = pine::parse_json(text);
  const pine::Object& root = json.as_object();
  pine::Request request;
  if (const auto common = root.find("common"); common != root.end()) {
    request.common = common->second.as_object();
  }
  if (const auto items = root.find("items"); items != root.end()) {
    for (const pine::Variant& item : items->second.as_array()) {
      request.items.push_back(item.as_object());
    }
  }
  return request;
}

pine::Object request_object(const pine::Request& request) {
  pine::Array items;
  for (const auto& item : request.items) items.emplace_back(item);
  return {{"common", request.common}, {"items", std::move(items)}};
}

pine::Array trace_entries(const std::vector<pine::OpTrace>& trace) {
  pine::Array entries;
  for (const pine::OpTrace& entry : trace) {
    entries.emplace_back(pine::Object{{"operator", entry.name}, {"skipped", entry.skipped}});
  }
  return entries;
}

pine::Object snapshots(const std::vector<pine::OpTrace>& trace) {
  pine::Object by_operator;
  for (const pine::OpTrace& entry : trace) {
    if (entry.has_input_snapshot || entry.has_output_snapshot) {
      by_operator[entry.name] =
          pine::Object{{"input", entry.input_snapshot}, {"output", entry.output_snapshot}};
    }
  }
  return by_operator;
}

// By default an engine starts six threads for each core, which costs more than a small job does.
// This leaves out only those that the job could never keep busy, so no schedule is lost.
void size_pools(pine::EngineOptions& options, const pine::Config& config, const Job& job) {
  std::size_t requests = 1;
  for (const Step& step : job.steps) requests = std::max(requests, step.requests.size());
  std::size_t shards = 0;
  for (const auto& [name, op] : config.operators) {
    if (op.data_parallel > 1) shards += static_cast<std::size_t>(op.data_parallel);
  }
  const std::size_t cores = std::thread::hardware_concurrency();
  if (const std::size_t tasks = requests * config.operators.size(); tasks < 4 * cores) {
    options.dag_pool_size = std::max<std::size_t>(tasks, 1);
  }
  if (const std::size_t tasks = requests * shards; tasks < 2 * cores) {
    options.shard_pool_size = std::max<std::size_t>(tasks, 1);
  }
}

class Session {
 public:
  explicit Session(const Job& job)
      : engine_(load(job)),
        show_requests_(job.show_requests),
        repeats_(job.audit ? job.audit->repeats : 0) {
    set_resources(job.resources.value_or("{}"));
  }

  // Takes the text of a -static-resources file, for the requests that follow.
  void set_resources(const std::string& text) {
    const pine::Variant json = pine::parse_json(text);
    resources_ = manager_.snapshot();
    for (const auto& [name, value] : json.as_object()) resources_[name] = value;
  }

  pine::Array execute_together(const Step& step) const {
    if (step.requests.size() == 1 && !step.cancel_after) return {answer(step.requests[0], {})};

    std::stop_source cancel;
    // Without this, a short request would end before the next thread had started.
    std::latch start(std::ssize(step.requests) + 1);
    std::vector<std::future<pine::Object>> running;
    for (const std::string& request : step.requests) {
      running.push_back(std::async(std::launch::async, [&] {
        start.arrive_and_wait();
        return answer(request, cancel.get_token());
      }));
    }
    start.arrive_and_wait();

    if (step.cancel_after) {
      const auto deadline = std::chrono::steady_clock::now() + *step.cancel_after;
      for (const auto& result : running) result.wait_until(deadline);
      cancel.request_stop();
    }
    pine::Array results;
    for (auto& result : running) results.emplace_back(result.get());
    return results;
  }

  // Returns the text of the error, if there is one.
  std::string close() {
    try {
      engine_.close();
      return "";
    } catch (...) {
      return "close: " + current_error("close")["text"].as_string();
    }
  }

 private:
  pine::Engine load(const Job& job) {
    pine::Config config = pine::load_config_from_json(job.config);
    manager_.load_from_config(config);
    manager_.start();
    pine::EngineOptions options;
    options.resource_provider = &manager_;
    size_pools(options, config, job);
    return pine::Engine(std::move(config), std::move(options));
  }

  // In an audit, the request runs again and again, until an answer is unlike the first.
  pine::Object answer(const std::string& text, const std::stop_token& cancel) const {
    const auto output = [](const pine::Object& result) {
      const auto found = result.find("output");
      return found == result.end() ? std::string() : found->second.as_string();
    };
    pine::Object first = execute(text, cancel);
    const auto end = std::chrono::steady_clock::now() + kRepeatLimit;
    for (auto left = repeats_; left > 0 && std::chrono::steady_clock::now() < end; --left) {
      if (pine::Object next = execute(text, cancel); output(next) != output(first)) {
        first["other"] = std::move(next);
        break;
      }
    }
    return first;
  }

  pine::Object execute(const std::string& text, std::stop_token cancel) const {
    // First, because what the engine makes under an arena must not outlive it.
    std::optional<pine::RequestArena> arena;
    pine::Request request;
    pine::TracedResult traced;
    pine::Object result;
    const char* phase = "request";
    try {
      request = parse_request(text);
      arena.emplace();
      phase = "execute";
      // What Engine::execute calls, but this keeps the warnings of a request that fails.
      engine_.execute_traced_into(request, resources_, &traced, std::move(cancel));
      phase = "encode";
      result["output"] = pine::result_to_json(traced.result);
    } catch (const pine::ValidationError& error) {
      result["error"] = make_error("request", error.what());
    } catch (...) {
      result["error"] = current_error(phase);
    }
    result["warnings"] = to_array(traced.warnings);
    result["snapshots"] = snapshots(traced.trace);
    result["trace"] = trace_entries(traced.trace);
    if (show_requests_) result["request_after"] = request_object(request);
    return result;
  }

  // The manager must outlive the engine, whose operators borrow from it.
  pine::resource::Manager manager_;
  pine::Engine engine_;
  std::map<std::string, pine::Variant> resources_;
  bool show_requests_;
  std::uint64_t repeats_;
};

}  // namespace

pine::Object run_job(const Job& job) {
  const std::shared_ptr<EventList> events = new_event_list();
  start_meetings();
  pine::Object reply{{"reply", static_cast<double>(job.number)}};
  std::optional<Session> session;
  try {
    session.emplace(job);
  } catch (...) {
    reply["error"] = current_error("load");
  }

  pine::Array results;
  pine::Array closes;
  if (session) {
    for (const Step& step : job.steps) {
      if (step.action == "execute") {
        std::ranges::move(session->execute_together(step), std::back_inserter(results));
      } else if (step.action == "refresh") {
        session->set_resources(step.resources);
      } else if (step.action == "close") {
        closes.emplace_back(session->close());
      }
    }
  }
  reply["results"] = std::move(results);
  if (job.audit) reply["closes"] = std::move(closes);
  reply["events"] = events->take();
  return reply;
}

}  // namespace adapter
