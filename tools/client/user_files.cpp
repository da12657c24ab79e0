#include "tools/client/user_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "agents/job/limits.hpp"
#include "agents/job/needs.hpp"
#include "platform/core/descriptor.hpp"
#include "platform/core/error.hpp"

namespace souk {

Bytes read_user_file(const std::string& path, std::size_t most) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Bytes content;
  std::array<char, 64 << 10> buffer;
  ssize_t count = file ? 0 : -1;
  while (file && (count = read(file.get(), buffer.data(), buffer.size())) > 0) {
    content.append(buffer.data(), static_cast<std::size_t>(count));
    if (content.size() > most)
      throw Error(Fault::input, fmt::format("{} is larger than the limit of {}", path, format_size(most)));
  }
  if (count < 0) throw Error(Fault::input, fmt::format("cannot read {}: {}", path, errno_text(errno)));
  return content;
}

Lines split_lines(const std::string& file, std::string_view content) {
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  Lines lines;
  lines.text.reserve(content.size() + 1);
  for (std::uint64_t number = 1; !content.empty(); ++number) {
    const auto is_line_end = [](char letter) { return letter == '\n' || letter == '\r'; };
    const std::string_view line(content.begin(), std::find_if(content.begin(), content.end(), is_line_end));
    content.remove_prefix(line.size());
    content.remove_prefix(content.starts_with("\r\n") ? 2 : std::min<std::size_t>(content.size(), 1));
    if (line.find('\0') != std::string_view::npos) {
      throw Error(Fault::input,
                  fmt::format("{}:{}: a zero byte cannot be an argument; if the file is UTF-16, save it "
                              "as UTF-8",
                              file, number));
    }
    if (line.size() > limits::line_bytes) {
      throw Error(Fault::input, fmt::format("{}:{}: the line is longer than the limit of {}", file, number,
                                            format_size(limits::line_bytes)));
    }
    if (line.find_first_not_of(" \t") == std::string_view::npos) continue;
    (lines.text += line) += '\n';
    ++lines.count;
  }
  if (lines.count == 0)
    throw Error(Fault::input, fmt::format("{} has no lines, so there is nothing to run", file));
  return lines;
}

std::optional<std::string_view> find_repeated_line(const Lines& lines) {
  std::vector<std::string_view> sorted;
  sorted.reserve(lines.count);
  for (std::string_view rest = lines.text; !rest.empty(); rest.remove_prefix(sorted.back().size() + 1))
    sorted.push_back(rest.substr(0, rest.find('\n')));
  std::ranges::sort(sorted);
  const auto repeat = std::ranges::adjacent_find(sorted);
  return repeat == sorted.end() ? std::nullopt : std::optional(*repeat);
}

}  // namespace souk
