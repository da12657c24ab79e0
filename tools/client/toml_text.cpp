#include "tools/client/toml_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "platform/core/error.hpp"
#include "tools/client/user_files.hpp"

namespace souk {
namespace {

/// The parser limits the nesting of values, but recurses without a limit for each part of a dotted key.
constexpr std::size_t max_dots_in_key = 16;

/// The length of the string or comment that `text` starts with, or else 1.
std::size_t token_length(std::string_view text) {
  const char first = text.front();
  if (first == '#') return std::min(text.find('\n'), text.size());
  if (first != '"' && first != '\'') return 1;
  const std::string quotes(text.starts_with(std::string(3, first)) ? 3 : 1, first);
  std::size_t end = quotes.size();
  while (end < text.size() && !text.substr(end).starts_with(quotes))
    end += first == '"' && text[end] == '\\' ? 2 : 1;
  return std::min(quotes.size() == 1 ? end + 1 : text.find_first_not_of(first, end), text.size());
}

void check_nesting(const std::string& file, std::string_view content) {
  std::size_t dots = 0;
  for (std::size_t at = 0; at < content.size(); at += token_length(content.substr(at))) {
    if (content[at] == '\n' || content[at] == ',' || content[at] == '=') dots = 0;
    if (content[at] != '.' || ++dots <= max_dots_in_key) continue;
    throw Error(Fault::input, fmt::format("{}:{}: a key is nested too deeply", file,
                                          std::ranges::count(content.substr(0, at), '\n') + 1));
  }
}

}  // namespace

toml::table parse_toml(const std::string& file, std::string_view content) try {
  Bytes text = decode_text(file, content);
  if (text.find('\n') == Bytes::npos) std::ranges::replace(text, '\r', '\n');
  check_nesting(file, text);
  return toml::parse(text, file);
} catch (const toml::parse_error& error) {
  throw Error(Fault::input, fmt::format("{}:{}: this is not TOML: {}", file, error.source().begin.line,
                                        error.description()));
}

std::string option_name(std::string_view key) {
  std::string name(key);
  std::ranges::transform(name, name.begin(),
                         [](unsigned char letter) { return letter == '_' ? '-' : std::tolower(letter); });
  return name;
}

std::string text_of(const toml::node& value, const std::string& origin) {
  if (const auto* text = value.as_string()) {
    if (text->get().find('\0') == std::string::npos) return text->get();
    throw Error(Fault::input, origin + " cannot hold a zero byte");
  }
  if (const auto* whole = value.as_integer()) return std::to_string(whole->get());
  if (const auto* real = value.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* truth = value.as_boolean()) return truth->get() ? "true" : "false";
  if (value.is_array() || value.is_table()) throw Error(Fault::input, origin + " needs one string or number");
  std::ostringstream date_or_time;
  value.visit([&](const auto& concrete) { date_or_time << concrete; });
  return date_or_time.str();
}

}  // namespace souk
