#include "tools/sim/market/trace.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <map>
#include <memory>
#include <string_view>

#include "platform/core/error.hpp"

namespace souk::sim {
namespace {

constexpr std::size_t max_line_bytes = 1 << 16;
constexpr double max_seconds = 1e10;
constexpr double max_processors = 1e6;
constexpr std::string_view blanks = " \t\r\n";

/// The fields that are used, of 18.
enum Field : std::size_t {
  number = 0,
  submitted = 1,
  wait = 2,
  run_time = 3,
  processors = 4,
  requested_processors = 7,
  requested_time = 8,
  user = 11,
  program = 13
};
using Fields = std::array<double, 18>;

class TraceReader {
 public:
  explicit TraceReader(const std::string& path) : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) throw Error(Fault::input, fmt::format("cannot read {}: {}", path, errno_text(errno)));
  }

  Trace read(std::size_t most_jobs);

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    throw Error(Fault::input, fmt::format("{}:{}: {}", path_, line_number_, problem));
  }
  std::optional<std::string_view> next_line();
  void read_comment(std::string_view line);
  Fields split(std::string_view line) const;
  void add_job(const Fields& fields);

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string buffer_ = std::string(max_line_bytes, '\0');
  std::size_t line_number_ = 0;
  std::map<double, std::uint32_t> users_;
  Trace trace_;
};

std::string_view without_leading_blanks(std::string_view text) {
  return text.substr(std::min(text.size(), text.find_first_not_of(blanks)));
}

std::optional<std::string_view> TraceReader::next_line() {
  ++line_number_;
  const char* const text = gzgets(file_.get(), buffer_.data(), static_cast<int>(buffer_.size()));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO)
    throw Error(Fault::input, fmt::format("cannot read {}: {}", path_, errno_text(errno)));
  if (status != Z_OK) refuse("the gzip data is damaged or cut short; fetch the file again");
  if (text == nullptr) return std::nullopt;
  const std::string_view line = text;
  if (!line.ends_with('\n') && gzeof(file_.get()) == 0)
    refuse("this is not a line of text; give a trace in the Standard Workload Format");
  return without_leading_blanks(line);
}

void TraceReader::read_comment(std::string_view line) {
  constexpr std::string_view key = "MaxProcs:";
  line = without_leading_blanks(line.substr(1));
  if (!line.starts_with(key)) return;
  line = without_leading_blanks(line.substr(key.size()));
  std::from_chars(line.data(), line.data() + line.size(), trace_.processors);
}

Fields TraceReader::split(std::string_view line) const {
  Fields fields{};
  std::size_t count = 0;
  for (; !line.empty() && count < fields.size(); ++count) {
    const std::string_view word = line.substr(0, line.find_first_of(blanks));
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), fields[count]);
    if (error != std::errc() || end != word.data() + word.size() || !std::isfinite(fields[count]))
      refuse(fmt::format("field {} is not a number; write -1 for an unknown value", count + 1));
    line = without_leading_blanks(line.substr(word.size()));
  }
  if (count < fields.size()) refuse(fmt::format("a job needs 18 fields, and this line has {}", count));
  return fields;
}

void TraceReader::add_job(const Fields& fields) {
  if (trace_.jobs.size() == max_trace_jobs)
    refuse(fmt::format("more than {} jobs; take part of the trace with --jobs", max_trace_jobs));
  const auto known = [&](Field field, double most) {
    if (fields[field] > most) refuse(fmt::format("field {} may be at most {:.0f}", field + 1, most));
    return std::max(fields[field], 0.0);
  };
  const Field width = fields[processors] > 0 ? processors : requested_processors;
  trace_.jobs.push_back({.number = std::llround(known(number, max_seconds)),
                         .submitted = known(submitted, max_seconds),
                         .wait = known(wait, max_seconds),
                         .run_time = known(run_time, max_seconds),
                         .processors = static_cast<std::uint32_t>(known(width, max_processors)),
                         .requested_time = known(requested_time, max_seconds),
                         .user = users_.try_emplace(fields[user], users_.size()).first->second,
                         .program = std::llround(known(program, max_seconds))});
}

Trace TraceReader::read(std::size_t most_jobs) {
  while (trace_.jobs.size() < most_jobs) {
    const std::optional<std::string_view> line = next_line();
    if (!line) break;
    if (line->starts_with(';')) {
      read_comment(*line);
    } else if (!line->empty()) {
      add_job(split(*line));
    }
  }
  if (trace_.jobs.empty())
    throw Error(Fault::input, path_ + " holds no jobs; give a trace in the Standard Workload Format");
  trace_.users = static_cast<std::uint32_t>(users_.size());
  return std::move(trace_);
}

}  // namespace

JobTraits TraceJob::traits() const {
  return {.program = static_cast<std::uint64_t>(program),
          .shape = processors,
          .time_limit = requested_time > 0 ? std::optional(from_seconds(requested_time)) : std::nullopt,
          .submitted = WallTime(from_seconds(submitted))};
}

Trace read_trace(const std::string& path, std::size_t most_jobs) { return TraceReader(path).read(most_jobs); }

}  // namespace souk::sim
