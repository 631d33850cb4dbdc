#include "probe.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <limits>
#include <map>
#include <pine/operator.hpp>
#include <pine/operator_input.hpp>
#include <thread>
#include <utility>

#include "wire.hpp"

namespace adapter {
namespace {

constexpr std::chrono::seconds kCancelWait{3};
constexpr std::chrono::seconds kMeetWait{5};

// Counts the calls of meet that the probes of one job have made, by place.
class Meetings {
 public:
  // Waits until a whole party has come to the place, and says whether it did in time.
  bool meet(const std::string& place, int party) {
    if (party < 1) throw pine::ExecutionError("probe: a party needs a member");
    std::unique_lock lock(mutex_);
    const int awaited = (arrivals_[place]++ / party + 1) * party;
    arrived_.notify_all();
    return arrived_.wait_for(lock, kMeetWait, [&] { return arrivals_[place] >= awaited; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::map<std::string, int> arrivals_;
};

// Only the main thread loads engines, so these need no lock.
std::shared_ptr<EventList> current_events;
std::shared_ptr<Meetings> current_meetings;

int to_index(const pine::Variant& number) {
  using Limits = std::numeric_limits<int>;
  return static_cast<int>(std::clamp<double>(number.as_number(), Limits::min(), Limits::max()));
}

pine::Array sorted(std::vector<std::string> keys) {
  std::ranges::sort(keys);
  return to_array(keys);
}

// A value from its spelling in strings. The engine has one type of number, the double.
pine::Variant typed(const std::string& kind, pine::Variant spelt) {
  if (spelt.is_array()) {
    pine::Array list;
    for (const pine::Variant& element : spelt.as_array()) list.push_back(typed(kind, element));
    return list;
  }
  if (spelt.is_object()) {
    pine::Object map;
    for (const auto& [key, element] : spelt.as_object()) map[key] = typed(kind, element);
    return map;
  }
  if (kind == "string") return spelt;
  if (kind == "int64" || kind == "float64") return std::strtod(spelt.as_string().c_str(), nullptr);
  throw pine::ExecutionError("probe: unknown type " + kind);
}

std::vector<double> numbers(const pine::Array& values) {
  std::vector<double> column;
  for (const pine::Variant& value : values) {
    if (!value.is_number()) throw pine::ExecutionError("probe: not a number");
    column.push_back(value.as_number());
  }
  return column;
}

// The state of one Execute, which shards and concurrent requests must not share.
struct Execution {
  const pine::OperatorInput& input;
  pine::OperatorOutput& output;
  Meetings& meetings;
  pine::Array saw{};

  void make(const pine::Array& call) {
    const auto text = [&](std::size_t at) { return call.at(at).as_string(); };
    const auto index = [&](std::size_t at) { return to_index(call.at(at)); };
    // Reads take an unsigned index, so a negative one wraps, as it would in any operator.
    const auto row = [&](std::size_t at) { return static_cast<std::size_t>(index(at)); };

    const std::string name = text(0);
    if (name == "set_common") {
      output.set_common(text(1), call.at(2));
    } else if (name == "set_item") {
      output.set_item(index(1), text(2), call.at(3));
    } else if (name == "remove_item") {
      output.remove_item(index(1));
    } else if (name == "set_item_order") {
      std::vector<int> order;
      for (const pine::Variant& entry : call.at(1).as_array()) order.push_back(to_index(entry));
      output.set_item_order(std::move(order));
    } else if (name == "set_warning") {
      output.set_warning(text(1));
    } else if (name == "add_item" || name == "add_stored_item") {
      // add_item takes its row by value, so the engine cannot be handed the stored one.
      output.add_item(call.at(1).as_object());
    } else if (name == "add_nan_item") {
      output.add_item({{text(1), std::numeric_limits<double>::quiet_NaN()}});
    } else if (name == "copy_item") {
      int at = 0;
      for (pine::Variant& value : column(text(1))) output.set_item(at++, text(2), std::move(value));
    } else if (name == "set_typed_common") {
      output.set_common(text(1), typed(text(2), call.at(3)));
    } else if (name == "set_typed_item") {
      output.set_item(index(1), text(2), typed(text(3), call.at(4)));
    } else if (name == "add_typed_item") {
      output.add_item({{text(1), typed(text(2), call.at(3))}});
    } else if (name == "set_column") {
      output.set_item_column_double(text(1), numbers(typed("float64", call.at(2)).as_array()));
    } else if (name == "copy_column") {
      output.set_item_column_double(text(2), numbers(input.item_column(text(1))));
    } else if (name == "read_batch" || name == "read_floats") {
      // The engine has no call that reads a column as doubles.
      saw.emplace_back(input.item_column(text(1)));
    } else if (name == "read_number") {
      saw.push_back(input.templated_param("number"));
    } else if (name == "meet") {
      saw.emplace_back(meetings.meet(text(1), index(2)));
    } else if (name == "read_common") {
      saw.push_back(input.common(text(1)));
    } else if (name == "read_item") {
      saw.push_back(input.item(row(1), text(2)));
    } else if (name == "item_count") {
      saw.emplace_back(static_cast<double>(input.item_count()));
    } else if (name == "read_column") {
      saw.emplace_back(column(text(1)));
    } else if (name == "common_keys") {
      saw.emplace_back(sorted(input.common_keys()));
    } else if (name == "item_keys") {
      saw.emplace_back(sorted(input.item_keys(row(1))));
    } else if (name == "when") {
      if (some_row_reads(text(1), text(2))) make(call.at(3).as_array());
    } else if (name == "sleep") {
      std::this_thread::sleep_for(
          std::chrono::duration<double, std::milli>(call.at(1).as_number()));
    } else if (name == "await_cancel") {
      // The engine gives an operator no way to learn of a cancellation, so the wait runs out.
      std::this_thread::sleep_for(kCancelWait);
    } else if (name == "fail") {
      throw pine::ExecutionError(text(1));
    } else if (name == "panic") {
      throw std::runtime_error(text(1));
    } else {
      throw pine::ExecutionError("probe: unknown call " + name);
    }
  }

  pine::Array column(const std::string& field) const {
    pine::Array values;
    for (std::size_t at = 0; at < input.item_count(); ++at) values.push_back(input.item(at, field));
    return values;
  }

  bool some_row_reads(const std::string& field, const std::string& wanted) const {
    return std::ranges::any_of(column(field), [&](const pine::Variant& value) {
      return value.is_string() && value.as_string() == wanted;
    });
  }
};

class Probe : public pine::Operator, public pine::Closer {
 public:
  void init(const pine::OperatorConfig& config) override {
    events_ = current_events;
    meetings_ = current_meetings;
    params_ = config.params;
    if (const pine::Variant* label = param("label")) label_ = label->as_string();

    std::vector<std::string> names;
    for (const auto& [name, value] : params_.as_object()) names.push_back(name);
    record("init", {{"params", sorted(std::move(names))}});
    fail_if_asked("fail_init");

    // The engine has no SetMetadata: this is where an operator learns its lists.
    record("metadata", {{"common_input", to_array(config.metadata.common_input)},
                        {"common_output", to_array(config.metadata.common_output)},
                        {"item_input", to_array(config.metadata.item_input)},
                        {"item_output", to_array(config.metadata.item_output)}});
  }

  void execute(const pine::OperatorInput& input, pine::OperatorOutput& output) override {
    Execution execution{input, output, *meetings_};
    std::exception_ptr failure;
    try {
      if (const pine::Variant* calls = param("calls")) {
        for (const pine::Variant& call : calls->as_array()) execution.make(call.as_array());
      }
    } catch (...) {
      failure = std::current_exception();
    }
    record("execute", {{"saw", std::move(execution.saw)}});
    if (failure) std::rethrow_exception(failure);
  }

  void close() override {
    record("close", {});
    fail_if_asked("fail_close");
  }

 private:
  const pine::Variant* param(const std::string& name) const {
    const pine::Variant* value = params_.find(name);
    return value && !value->is_null() ? value : nullptr;
  }

  void fail_if_asked(const std::string& name) const {
    if (const pine::Variant* text = param(name)) throw pine::ExecutionError(text->as_string());
  }

  void record(const char* event, pine::Object details) const {
    details["probe"] = label_;
    details["event"] = event;
    events_->add(std::move(details));
  }

  std::shared_ptr<EventList> events_;
  std::shared_ptr<Meetings> meetings_;
  pine::Variant params_;
  std::string label_;
};

template <typename... Markers>
class MarkedProbe final : public Probe, public Markers... {};

pine::ParamSchema optional_param(const char* type, const char* description) {
  pine::ParamSchema param;
  param.type = type;
  param.description = description;
  return param;
}

template <typename... Markers>
void register_probe(const char* name, pine::OpType type) {
  pine::ParamSchema number = optional_param("int64", "A marker, for read_number.");
  number.templatable = true;
  pine::register_operator_typed<MarkedProbe<Markers...>>({
      .name = name,
      .type = type,
      .description = "A scripted conformance probe.",
      .params = {{"label", optional_param("string", "Names the probe in events.")},
                 {"calls", optional_param("any", "The calls that Execute makes, in order.")},
                 {"fail_init", optional_param("string", "Init fails with this text.")},
                 {"fail_close", optional_param("string", "Close fails with this text.")},
                 {"number", number}},
      .metadata = {},
  });
}

}  // namespace

void EventList::add(pine::Object event) {
  const std::lock_guard lock(mutex_);
  events_.emplace_back(std::move(event));
}

pine::Array EventList::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(events_, {});
}

std::shared_ptr<EventList> new_event_list() {
  current_events = std::make_shared<EventList>();
  return current_events;
}

void start_meetings() { current_meetings = std::make_shared<Meetings>(); }

void register_probes() {
  using enum pine::OpType;
  register_probe<pine::ConcurrentSafe>("transform_probe", Transform);
  register_probe<>("transform_probe_bare", Transform);
  register_probe<pine::AdditiveWritesRowSet>("recall_probe", Recall);
  register_probe<>("recall_probe_bare", Recall);
  register_probe<pine::ConsumesRowSet, pine::MutatesRowSet>("filter_probe", Filter);
  register_probe<pine::ConsumesRowSet, pine::MutatesRowSet>("merge_probe", Merge);
  register_probe<pine::ConsumesRowSet, pine::MutatesRowSet>("reorder_probe", Reorder);
  register_probe<>("observe_probe", Observe);
}

}  // namespace adapter
