#include "wire.hpp"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <stdexcept>

namespace adapter {
namespace {

using Json = rapidjson::Value;
using Writer = rapidjson::Writer<rapidjson::StringBuffer>;

// A reply must stay within the nesting that the harness reads, whatever a value holds.
constexpr int kMaxDepth = 200;

void require(bool holds, const std::string& problem) {
  if (!holds) throw std::invalid_argument(problem);
}

// An absent key reads as null.
const Json& member(const Json& object, const char* key) {
  static const Json absent;
  require(object.IsObject(), std::string("expected an object with ") + key);
  const auto found = object.FindMember(key);
  return found == object.MemberEnd() ? absent : found->value;
}

std::string read_text(const Json& value, const std::string& name) {
  require(value.IsString(), name + " must be a string");
  return {value.GetString(), value.GetStringLength()};
}

std::uint64_t read_count(const Json& value, const std::string& name) {
  require(value.IsUint64(), name + " must be a whole number");
  return value.GetUint64();
}

Json::ConstArray read_list(const Json& value, const std::string& name) {
  require(value.IsArray(), name + " must be a list");
  return value.GetArray();
}

Step read_step(const Json& json) {
  Step step;
  step.action = read_text(member(json, "do"), "do");
  if (step.action == "execute") {
    for (const Json& request : read_list(member(json, "requests"), "requests")) {
      step.requests.push_back(read_text(request, "a request"));
    }
  }
  if (step.action == "refresh") step.resources = read_text(member(json, "resources"), "resources");
  if (const Json& delay = member(json, "cancel_after_ms"); !delay.IsNull()) {
    step.cancel_after = std::chrono::milliseconds(read_count(delay, "cancel_after_ms"));
  }
  return step;
}

// Lua can make bytes that are not UTF-8. Each is spelt \xNN, which keeps a result that holds one
// as unreadable as the stock runner's. U+FFFD would mend it.
std::string escape_stray_bytes(const std::string& bytes) {
  constexpr char kHex[] = "0123456789abcdef";
  std::string text;
  text.reserve(bytes.size());
  for (std::size_t at = 0; at < bytes.size();) {
    rapidjson::MemoryStream rest(bytes.data() + at, bytes.size() - at);
    if (unsigned code_point = 0; rapidjson::UTF8<>::Decode(rest, &code_point)) {
      text.append(bytes, at, rest.Tell());
      at += rest.Tell();
    } else {
      const auto byte = static_cast<unsigned char>(bytes[at++]);
      text += {'\\', 'x', kHex[byte / 16], kHex[byte % 16]};
    }
  }
  return text;
}

void write_text(Writer& writer, const std::string& bytes) {
  const std::string text = escape_stray_bytes(bytes);
  writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
}

void write_number(Writer& writer, double number) {
  const bool negative_zero = number == 0 && std::signbit(number);
  if (std::isnan(number)) {
    writer.String("NaN");
  } else if (std::isinf(number)) {
    writer.String(number < 0 ? "-Infinity" : "Infinity");
  } else if (number == std::trunc(number) && std::abs(number) < 0x1p63 && !negative_zero) {
    writer.Int64(static_cast<std::int64_t>(number));
  } else {
    writer.Double(number);
  }
}

void write_value(Writer& writer, const pine::Variant& value, int depth);

void write_object(Writer& writer, const pine::Object& object, int depth) {
  writer.StartObject();
  for (const auto& [key, element] : object) {
    write_text(writer, key);
    write_value(writer, element, depth + 1);
  }
  writer.EndObject();
}

void write_value(Writer& writer, const pine::Variant& value, int depth) {
  if (depth > kMaxDepth) {
    writer.String("(nested too deeply)");
  } else if (value.is_null()) {
    writer.Null();
  } else if (value.is_bool()) {
    writer.Bool(value.as_bool());
  } else if (value.is_number()) {
    write_number(writer, value.as_number());
  } else if (value.is_string()) {
    write_text(writer, value.as_string());
  } else if (value.is_array()) {
    writer.StartArray();
    for (const pine::Variant& element : value.as_array()) write_value(writer, element, depth + 1);
    writer.EndArray();
  } else {
    write_object(writer, value.as_object(), depth);
  }
}

}  // namespace

Job read_job(const std::string& line) {
  rapidjson::Document json;
  json.Parse(line.c_str());
  require(!json.HasParseError(), rapidjson::GetParseError_En(json.GetParseError()));

  Job job;
  job.number = read_count(member(json, "job"), "job");
  job.config = read_text(member(json, "config"), "config");
  if (const Json& resources = member(json, "resources"); !resources.IsNull()) {
    job.resources = read_text(resources, "resources");
  }
  job.show_requests = member(json, "show_requests").IsTrue();
  if (const Json& audit = member(json, "audit"); !audit.IsNull()) {
    job.audit = Audit{.repeats = read_count(member(audit, "repeats"), "repeats"),
                      .lives = read_count(member(audit, "lives"), "lives")};
  }
  if (const Json& steps = member(json, "steps"); !steps.IsNull()) {
    for (const Json& step : read_list(steps, "steps")) job.steps.push_back(read_step(step));
  }
  return job;
}

std::string write_message(const pine::Object& message) {
  rapidjson::StringBuffer buffer;
  Writer writer(buffer);
  write_object(writer, message, 0);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace adapter
