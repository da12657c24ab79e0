#include "tools/daemon/config_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <sstream>

#include "platform/core/error.hpp"
#include "tools/client/user_files.hpp"

namespace souk {
namespace {

constexpr std::size_t max_config_bytes = 1 << 20;
/// The parser limits the nesting of values, but recurses without a limit for each part of a dotted key.
constexpr std::size_t max_dots_in_line = 1024;

std::string text_of(const toml::node& value, const std::string& origin) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* whole = value.as_integer()) return std::to_string(whole->get());
  if (const auto* real = value.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* truth = value.as_boolean()) return truth->get() ? "true" : "false";
  if (const auto* time = value.as_time())
    return fmt::format("{}:{}:{}", time->get().hour, time->get().minute, time->get().second);
  throw Error(Fault::input, origin + " needs one string or number");
}

bool repeats(const std::string& key) {
  return key == "label" || key == "labels" || key == "only-account" || key == "only-accounts";
}

void check_nesting(const std::string& file, std::string_view content) {
  std::size_t line = 1;
  std::size_t dots = 0;
  for (const char letter : content) {
    line += letter == '\n' ? 1 : 0;
    dots = letter == '\n' ? 0 : dots + (letter == '.' ? 1 : 0);
    if (dots > max_dots_in_line)
      throw Error(Fault::input, fmt::format("{}:{}: a key is nested too deeply", file, line));
  }
}

}  // namespace

Settings parse_config(const std::string& file, std::string_view content) try {
  if (content.find('\0') != std::string_view::npos)
    throw Error(Fault::input, file + " has zero bytes; if it is UTF-16, save it as UTF-8");
  check_nesting(file, content);
  Settings settings;
  for (const auto& [name, value] : toml::parse(content, file)) {
    std::string key(name.str());
    std::ranges::transform(key, key.begin(),
                           [](unsigned char letter) { return letter == '_' ? '-' : std::tolower(letter); });
    const std::string origin = fmt::format("{}:{}: {}", file, name.source().begin.line, name.str());
    if (repeats(key) && value.is_array()) {
      for (const toml::node& element : *value.as_array())
        settings.push_back({key, text_of(element, origin), origin});
    } else if (key.starts_with("label") && value.is_table()) {
      for (const auto& [label, text] : *value.as_table()) {
        settings.push_back({key, fmt::format("{}={}", label.str(), text_of(text, origin)), origin});
      }
    } else if (value.is_table()) {
      throw Error(Fault::input, origin + " is a section; node options go at the top of the file");
    } else {
      settings.push_back({key, text_of(value, origin), origin});
    }
  }
  return settings;
} catch (const toml::parse_error& error) {
  throw Error(Fault::input, fmt::format("{}:{}: this is not TOML: {}", file, error.source().begin.line,
                                        error.description()));
}

Settings read_config(const std::string& path) {
  return parse_config(path, read_user_file(path, max_config_bytes));
}

std::string format_config(const Settings& settings) {
  toml::table table;
  for (const Setting& setting : settings) {
    if (repeats(setting.key)) {
      table.insert(setting.key, toml::array()).first->second.as_array()->push_back(setting.value);
    } else {
      table.insert_or_assign(setting.key, setting.value);
    }
  }
  std::ostringstream text;
  text << table << '\n';
  return text.str();
}

}  // namespace souk
