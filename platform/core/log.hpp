// The node's log, without spdlog's headers.
#pragma once

#include <fmt/core.h>

#include <string_view>

namespace souk {

enum class Severity { info, warning, silent };

void set_log_threshold(Severity threshold);
void log_line(Severity severity, std::string_view line);

template <class... Arguments>
void log_info(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  log_line(Severity::info, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void log_warning(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  log_line(Severity::warning, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace souk
