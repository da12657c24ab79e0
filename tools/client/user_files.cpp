#include "tools/client/user_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <vector>

#include "agents/job/limits.hpp"
#include "agents/job/needs.hpp"
#include "agents/job/placeholders.hpp"
#include "platform/core/descriptor.hpp"
#include "platform/core/error.hpp"

namespace souk {
namespace {

Bytes from_utf16(const std::string& file, Bytes content) {
  Bytes text(content.size() * 3 / 2, '\0');
  char* from = content.data();
  char* to = text.data();
  std::size_t left = content.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw_errno("cannot convert " + file + " from UTF-16");
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (left == 0) return text;
  throw Error(Fault::input, fmt::format("{}:{}: this is broken UTF-16; save the file as UTF-8", file,
                                        std::ranges::count(text, '\n') + 1));
}

}  // namespace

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

Bytes decode_text(const std::string& file, std::string_view content) {
  if (content.starts_with("PK\3\4") || content.starts_with("\xD0\xCF\x11\xE0"))
    throw Error(Fault::input, file + " is a workbook or an archive, not text; save it as CSV");
  const bool is_utf16 = content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF");
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  Bytes text = is_utf16 ? from_utf16(file, Bytes(content)) : Bytes(content);
  const auto zero = std::ranges::find(text, '\0');
  if (zero == text.end()) return text;
  throw Error(Fault::input,
              fmt::format("{}:{}: a zero byte cannot be an argument; if the file is UTF-16, save it as UTF-8",
                          file, std::count(text.begin(), zero, '\n') + 1));
}

void Lines::add(const std::string& file, std::uint64_t number, std::string_view line) {
  if (line.size() > limits::line_bytes) {
    throw Error(Fault::input, fmt::format("{}:{}: the line is longer than the limit of {}", file, number,
                                          format_size(limits::line_bytes)));
  }
  if (text.size() + line.size() >= limits::all_lines_bytes) {
    throw Error(Fault::input, fmt::format("{}:{}: a job's lines may take {} together; split the file", file,
                                          number, format_size(limits::all_lines_bytes)));
  }
  (text += line) += '\n';
  ++count;
}

Lines split_lines(const std::string& file, std::string_view bytes) {
  const Bytes text = decode_text(file, bytes);
  std::string_view content = text;
  Lines lines;
  lines.text.reserve(content.size() + 1);
  for (std::uint64_t number = 1; !content.empty(); ++number) {
    const auto is_line_end = [](char letter) { return letter == '\n' || letter == '\r'; };
    const std::string_view line(content.begin(), std::find_if(content.begin(), content.end(), is_line_end));
    content.remove_prefix(line.size());
    content.remove_prefix(content.starts_with("\r\n") ? 2 : std::min<std::size_t>(content.size(), 1));
    if (line.find_first_not_of(" \t") != std::string_view::npos) lines.add(file, number, line);
  }
  if (lines.count == 0)
    throw Error(Fault::input, fmt::format("{} has no lines, so there is nothing to run", file));
  return lines;
}

std::optional<std::string_view> find_repeated_line(const Lines& lines) {
  std::vector<std::string_view> sorted;
  sorted.reserve(lines.count);
  for (std::string_view rest = lines.text; !rest.empty();) sorted.push_back(next_line(rest));
  std::ranges::sort(sorted);
  const auto repeat = std::ranges::adjacent_find(sorted);
  return repeat == sorted.end() ? std::nullopt : std::optional(*repeat);
}

}  // namespace souk
