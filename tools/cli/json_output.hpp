// JSON for scripts.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "agents/protocol/kinds.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/job_handle.hpp"

namespace souk {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become the replacement character. No control character is left as it is.
inline std::string dump(const Json& value) {
  std::string text = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  // JSON allows U+0080 to U+009F in strings, but terminals obey them.
  for (auto at = text.find('\xc2'); at != std::string::npos; at = text.find('\xc2', at + 1)) {
    if (static_cast<unsigned char>(text[at + 1]) < 0xa0)
      return value.dump(-1, ' ', true, Json::error_handler_t::replace);
  }
  return text;
}

template <class T>
Json json_of(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json json_of(const std::optional<WallTime>& time) {
  return time ? Json(in_seconds(time->time_since_epoch())) : Json();
}

/// A number where the job was submitted, and "42@NODE" elsewhere.
inline Json json_of(Connection& connection, const JobId& job) {
  return job.origin == connection.self() ? Json(job.serial) : Json(job_label(connection, job));
}

/// Prints an array an element at a time, each on its own line.
class JsonArray {
 public:
  void add(const Json& element) {
    (text_ += std::exchange(separator_, ",\n")) += dump(element);
    if (text_.size() >= 1 << 20) print(std::exchange(text_, {}));
  }
  void finish() { print(text_ + "]\n"); }

 private:
  std::string text_ = "[";
  const char* separator_ = "";
};

}  // namespace souk
