#include "agents/job/task_result.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

namespace souk {

std::string_view name_of(State state) {
  constexpr std::array names{"queued", "running", "done", "failed", "cancelled"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view name_of(Reason reason) {
  constexpr std::array names{"",           "exit",           "signal",    "cannot-start", "out-of-memory",
                             "time-limit", "missing-output", "node-lost", "dependency"};
  return names.at(static_cast<std::size_t>(reason));
}

std::string describe(const Cause& cause) {
  std::string phrase;
  switch (cause.reason) {
    case Reason::exit:
      phrase = fmt::format("exit code {}", cause.exit_code.value_or(0));
      break;
    case Reason::signal:
      phrase = fmt::format("signal {} ({})", cause.signal.value_or(0), strsignal(cause.signal.value_or(0)));
      break;
    case Reason::out_of_memory:
      phrase = "out of memory";
      break;
    case Reason::time_limit:
      phrase = "over its time limit";
      break;
    default:
      return cause.detail;
  }
  return cause.detail.empty() ? phrase : phrase + ": " + cause.detail;
}

}  // namespace souk
