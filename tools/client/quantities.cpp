#include "tools/client/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <span>

#include "agents/job/limits.hpp"
#include "platform/core/error.hpp"

namespace souk {
namespace {

constexpr double most_seconds = 10 * 365 * 86'400.0;
constexpr double most_bytes = 1e18;
/// Ranges that interleave are merged number by number.
constexpr std::uint64_t most_interleaved = 10'000'000;

[[noreturn]] void reject(std::string_view what, std::string_view text, std::string_view wanted) {
  throw Error(Fault::input, fmt::format("{} needs {}, not '{}'", what, wanted, text.substr(0, 80)));
}

/// In lower case, and without spaces at its end.
std::string normalized(std::string_view text) {
  std::string plain(text.substr(0, text.find_last_not_of(' ') + 1));
  std::ranges::transform(plain, plain.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return plain;
}

bool take(std::string_view& text, std::string_view prefix) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <class Number>
std::optional<Number> take_number(std::string_view& text) {
  take(text, "");
  if (text.empty() || (std::isdigit(static_cast<unsigned char>(text.front())) == 0 && text.front() != '.'))
    return std::nullopt;
  Number number{};
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc()) return std::nullopt;
  text.remove_prefix(stop - text.data());
  take(text, "");
  return number;
}

std::optional<double> clock_seconds(std::string_view text) {
  double seconds = 0;
  for (int field = 0; field < 3; ++field) {
    const auto number = take_number<std::uint32_t>(text);
    if (!number || (field > 0 && *number > 59) || (field < 2 && !take(text, ":"))) return std::nullopt;
    seconds = seconds * 60 + *number;
  }
  return text.empty() ? std::optional(seconds) : std::nullopt;
}

std::optional<double> unit_seconds(std::string_view text) {
  using Unit = std::pair<std::string_view, double>;
  constexpr std::array<Unit, 7> units{
      {{"ms", 1e-3}, {"min", 60}, {"sec", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}}};
  double seconds = 0;
  do {
    const auto number = take_number<double>(text);
    const auto* const unit =
        std::ranges::find_if(units, [&](const Unit& one) { return take(text, one.first); });
    if (!number || unit == units.end()) return std::nullopt;
    seconds += *number * unit->second;
  } while (!text.empty());
  return seconds;
}

/// Exactly that many digits.
std::optional<int> take_digits(std::string_view& text, std::size_t count, int most) {
  std::string_view digits = text.substr(0, count);
  if (digits.size() < count || digits.find_first_not_of("0123456789") != std::string_view::npos)
    return std::nullopt;
  text.remove_prefix(count);
  const std::optional<int> number = take_number<int>(digits);
  return number <= most ? number : std::nullopt;
}

bool take_date(std::string_view& text, std::tm& time) {
  const auto year = take_digits(text, 4, 9999);
  take(text, "-");
  const auto month = take_digits(text, 2, 12);
  take(text, "-");
  const auto day = take_digits(text, 2, 31);
  if (!year || !month || !day || !(std::chrono::year(*year) / *month / *day).ok()) return false;
  time = {.tm_mday = *day, .tm_mon = *month - 1, .tm_year = *year - 1900};
  return true;
}

bool take_time_of_day(std::string_view& text, std::tm& time) {
  const auto hour = take_digits(text, text.find(':') == 1 ? 1 : 2, 23);
  take(text, ":");
  const auto minute = take_digits(text, 2, 59);
  const bool has_seconds = take(text, ":") || (!text.empty() && text.front() >= '0' && text.front() <= '9');
  const auto second = has_seconds ? take_number<double>(text) : 0;
  if (!hour || !minute || !second || *second >= 61) return false;
  time.tm_hour = *hour;
  time.tm_min = *minute;
  time.tm_sec = static_cast<int>(*second);
  return true;
}

std::time_t local_seconds(std::tm time) {
  time.tm_isdst = -1;
  return std::mktime(&time);
}

std::optional<std::time_t> iso_seconds(std::string_view text) {
  std::tm time{};
  if (!take_date(text, time)) return std::nullopt;
  take(text, "t");
  if (!text.empty() && !take_time_of_day(text, time)) return std::nullopt;
  if (text.empty()) return local_seconds(time);
  if (text == "z") return timegm(&time);
  const int sign = take(text, "+") ? 1 : take(text, "-") ? -1 : 0;
  const auto hours = take_digits(text, 2, 23);
  const auto minutes = take(text, ":") || !text.empty() ? take_digits(text, 2, 59) : 0;
  if (sign == 0 || !hours || !minutes || !text.empty()) return std::nullopt;
  return timegm(&time) - std::time_t{sign} * (*hours * 3600 + *minutes * 60);
}

std::optional<std::time_t> next_seconds_at(std::string_view text, std::time_t now) {
  std::tm time{};
  localtime_r(&now, &time);
  if (text.find(':') == std::string_view::npos || !take_time_of_day(text, time) || !text.empty())
    return std::nullopt;
  if (local_seconds(time) <= now) ++time.tm_mday;
  return local_seconds(time);
}

std::vector<Stride> parse_strides(std::string_view what, std::string_view whole) {
  constexpr std::string_view form = "numbers and ranges such as 1-1000, 0-90:10 or 1,5,9-12";
  std::vector<Stride> strides;
  std::string_view text = whole;
  do {
    const auto first = take_number<std::uint64_t>(text);
    const bool is_range = take(text, "-");
    const auto last = is_range ? take_number<std::uint64_t>(text) : first;
    const auto step = is_range && take(text, ":") ? take_number<std::uint64_t>(text) : 1;
    if (!first || !last || !step) reject(what, whole, form);
    if (*last < *first) reject(what, whole, "each range to run upwards");
    if (*step == 0) reject(what, whole, "a step of 1 or more");
    if (*last > limits::task_number)
      reject(what, whole, fmt::format("numbers up to {}", limits::task_number));
    strides.push_back({.first = *first, .step = *step, .count = (*last - *first) / *step + 1});
  } while (take(text, ","));
  if (!text.empty()) reject(what, whole, form);
  return strides;
}

/// Appends the union of strides that overlap each other and nothing else.
void append_union(std::string_view what, std::span<const Stride> strides, TaskNumbers& numbers) {
  std::uint64_t count = 0;
  std::uint64_t last = 0;
  for (const Stride& stride : strides) {
    count += std::min(stride.count, most_interleaved + 1);
    last = std::max(last, stride.last());
  }
  if (strides.size() == 1 ||
      std::ranges::all_of(strides, [](const Stride& stride) { return stride.step == 1; })) {
    const Stride& first = strides.front();
    return numbers.append(first.first, first.step, (last - first.first) / first.step + 1);
  }
  if (count > most_interleaved) {
    throw Error(Fault::input, fmt::format("{} has overlapping ranges of over {} numbers; keep them apart",
                                          what, most_interleaved));
  }
  std::vector<std::uint64_t> all;
  for (const Stride& stride : strides) {
    for (std::uint64_t turn = 0; turn < stride.count; ++turn)
      all.push_back(stride.first + turn * stride.step);
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  for (const std::uint64_t number : all) numbers.append(number, 1, 1);
}

}  // namespace

std::uint64_t parse_count(std::string_view what, std::string_view text, std::uint64_t least,
                          std::uint64_t most) {
  std::string_view rest = text;
  const auto number = take_number<std::uint64_t>(rest);
  if (!number || !rest.empty() || *number < least || *number > most) {
    reject(what, text, fmt::format("a whole number from {} to {}", least, most));
  }
  return *number;
}

std::uint64_t parse_size(std::string_view what, std::string_view text) {
  const std::string plain = normalized(text);
  std::string_view rest = plain;
  const auto number = take_number<double>(rest);
  const std::size_t power =
      rest.empty() ? std::string_view::npos : std::string_view("bkmgtp").find(rest.front());
  if (number && power != std::string_view::npos) {
    rest.remove_prefix(1);
    const double bytes = std::ldexp(*number, 10 * static_cast<int>(power));
    const bool ends_well = rest.empty() || (power > 0 && (rest == "b" || rest == "ib" || rest == "i"));
    if (ends_well && bytes >= 1 && bytes <= most_bytes) return static_cast<std::uint64_t>(bytes);
  }
  reject(what, text, "a size with a unit, such as 512M or 4G");
}

Duration parse_duration(std::string_view what, std::string_view text) {
  const std::string plain = normalized(text);
  const std::optional<double> seconds =
      plain.find(':') == std::string::npos ? unit_seconds(plain) : clock_seconds(plain);
  if (!seconds) reject(what, text, "a duration with a unit, such as 90s, 1h30m, 2d or 01:30:00");
  if (*seconds > most_seconds) reject(what, text, "a duration of at most ten years");
  return from_seconds(*seconds);
}

Duration parse_positive_duration(std::string_view what, std::string_view text) {
  const Duration duration = parse_duration(what, text);
  if (duration <= 0s) reject(what, text, "a duration longer than zero");
  return duration;
}

Rate parse_rate(std::string_view what, std::string_view text) {
  std::string_view rest = text;
  const auto credits = take_number<double>(rest);
  if (!credits || !rest.empty() || *credits > Credits::most)
    reject(what, text, "credits an hour from 0 to 1e9, such as 2.5");
  return Rate::of_credits(*credits);
}

Credits parse_credits(std::string_view what, std::string_view text) {
  std::string_view rest = text;
  const auto credits = take_number<double>(rest);
  if (!credits || !rest.empty() || *credits > Credits::most)
    reject(what, text, "credits from 0 to 1e9, such as 2.5");
  return Credits::of(*credits);
}

WallTime parse_time(std::string_view what, std::string_view text, WallTime now) {
  const std::string plain = normalized(text);
  if (clock_seconds(plain) || unit_seconds(plain)) return now + parse_positive_duration(what, text);
  std::optional<std::time_t> seconds = iso_seconds(plain);
  if (!seconds) seconds = next_seconds_at(plain, std::chrono::system_clock::to_time_t(now));
  if (!seconds) reject(what, text, "a time such as 2h (from now), 18:00 or 2030-06-01T18:00");
  const WallTime time{std::chrono::seconds(*seconds)};
  if (time <= now) reject(what, text, "a time that is still to come");
  if (in_seconds(time - now) > most_seconds) reject(what, text, "a time within ten years");
  return time;
}

TaskNumbers parse_array(std::string_view what, std::string_view text) {
  std::vector<Stride> strides = parse_strides(what, text);
  std::ranges::sort(strides, {}, &Stride::first);
  TaskNumbers numbers;
  for (auto begin = strides.begin(); begin != strides.end();) {
    auto end = begin + 1;
    for (std::uint64_t last = begin->last(); end != strides.end() && end->first <= last; ++end)
      last = std::max(last, end->last());
    append_union(what, {begin, end}, numbers);
    begin = end;
  }
  return numbers;
}

std::pair<std::string, std::string> parse_label(std::string_view what, std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) reject(what, text, "KEY=VALUE");
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

std::string format_duration(Duration duration) {
  if (duration < 999'500us) return fmt::format("{:.3g}ms", in_seconds(duration) * 1000);
  if (duration < 59'950ms) return fmt::format("{:.3g}s", std::round(in_seconds(duration) * 10) / 10);
  const std::int64_t seconds = std::chrono::round<std::chrono::seconds>(duration).count();
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  if (seconds < 86'400) return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}d{:02}h", seconds / 86'400, seconds / 3600 % 24);
}

}  // namespace souk
