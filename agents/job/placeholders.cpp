#include "agents/job/placeholders.hpp"

#include <algorithm>
#include <cctype>

#include "platform/content/pattern.hpp"

namespace souk {

std::string_view next_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(std::min(lines.size(), line.size() + 1));
  return line;
}

Bytes encode_row(std::span<const Bytes> fields) {
  Bytes line;
  for (const Bytes& field : fields) {
    if (&field != fields.data()) line += '\t';
    for (const char letter : field) {
      if (letter == '\t' || letter == '\n' || letter == '\\') line += '\\';
      line += letter == '\t' ? 't' : letter == '\n' ? 'n' : letter;
    }
  }
  return line;
}

std::vector<Bytes> decode_row(std::string_view line) {
  std::vector<Bytes> fields(1);
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\t') {
      fields.emplace_back();
    } else if (line[at] == '\\' && at + 1 < line.size()) {
      const char letter = line[++at];
      fields.back() += letter == 't' ? '\t' : letter == 'n' ? '\n' : letter;
    } else {
      fields.back() += line[at];
    }
  }
  return fields;
}

std::string column_key(std::string_view name) {
  std::string key;
  bool after_space = false;
  for (const unsigned char letter : name) {
    if (std::isspace(letter) != 0) {
      after_space = !key.empty();
      continue;
    }
    if (after_space) key += '_';
    after_space = false;
    key += letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  }
  return key;
}

std::optional<std::string_view> placeholder_at(std::string_view text) {
  if (!text.starts_with("%{")) return std::nullopt;
  const std::size_t end = text.find_first_of("{}\n", 2);
  if (end == std::string_view::npos || text[end] != '}') return std::nullopt;
  return text.substr(2, end - 2);
}

std::vector<std::string_view> placeholders_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    if (const auto name = placeholder_at(text.substr(at))) names.push_back(*name);
  }
  return names;
}

TaskValues::TaskValues(std::uint64_t number, std::string_view line, std::span<const std::string> columns)
    : number_(std::to_string(number)),
      columns_(columns),
      fields_(columns.empty() ? std::vector<Bytes>{Bytes(line)} : decode_row(line)) {
  if (!columns.empty()) fields_.resize(columns.size());
}

std::optional<std::string_view> TaskValues::find(std::string_view name) const {
  if (name == "%") return "%";
  const std::string key = columns_.empty() ? std::string() : column_key(name);
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (!key.empty() && column_key(columns_[column]) == key) return fields_[column];
  }
  if (name == "task") return number_;
  if (name == "line" && columns_.empty()) return fields_.front();
  return std::nullopt;
}

Bytes TaskValues::replace(std::string_view text, const std::function<Bytes(std::string_view)>& spell) const {
  Bytes filled;
  for (std::size_t mark = text.find('%'); mark != std::string_view::npos; mark = text.find('%')) {
    filled += text.substr(0, mark);
    text.remove_prefix(mark);
    const std::optional<std::string_view> name = placeholder_at(text);
    const std::optional<std::string_view> value = name ? find(*name) : std::nullopt;
    filled += value ? spell(*value) : "%";
    text.remove_prefix(value ? name->size() + 3 : 1);
  }
  return filled += text;
}

Bytes TaskValues::fill_in(std::string_view text) const {
  return replace(text, [](std::string_view value) { return Bytes(value); });
}

Bytes TaskValues::fill_in_pattern(std::string_view pattern) const { return replace(pattern, escape_pattern); }

}  // namespace souk
