// Numbers, sizes, durations and arrays as users write them. Each parser throws Error, naming `what`.
#pragma once

#include <string>
#include <string_view>

#include "agents/job/task_numbers.hpp"
#include "market/credits.hpp"
#include "market/rate.hpp"
#include "platform/core/time.hpp"

namespace souk {

std::uint64_t parse_count(std::string_view what, std::string_view text, std::uint64_t least,
                          std::uint64_t most);
/// 512M, 4G, 4GB, 4GiB or 4g: all are powers of 1024.
std::uint64_t parse_size(std::string_view what, std::string_view text);
/// 90s, 1h30m, 2d, 250ms or 01:30:00.
Duration parse_duration(std::string_view what, std::string_view text);
Duration parse_positive_duration(std::string_view what, std::string_view text);
/// Credits an hour.
Rate parse_rate(std::string_view what, std::string_view text);
Credits parse_credits(std::string_view what, std::string_view text);
/// A time after `now`: a duration from it, the next 18:00, or ISO 8601, which is local time if it has no
/// zone.
WallTime parse_time(std::string_view what, std::string_view text, WallTime now);
/// 1-1000:2,2000. A number that is named twice counts once.
TaskNumbers parse_array(std::string_view what, std::string_view text);
std::pair<std::string, std::string> parse_label(std::string_view what, std::string_view text);

/// Such as 1h30m, to two units.
std::string format_duration(Duration duration);

}  // namespace souk
