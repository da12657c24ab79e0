#include "platform/core/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace souk {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("souk", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
    return made;
  }();
  return instance;
}

spdlog::level::level_enum level_of(Severity severity) {
  if (severity == Severity::silent) return spdlog::level::off;
  return severity == Severity::info ? spdlog::level::info : spdlog::level::warn;
}

}  // namespace

void set_log_threshold(Severity threshold) { logger().set_level(level_of(threshold)); }

void log_line(Severity severity, std::string_view line) { logger().log(level_of(severity), line); }

}  // namespace souk
