#include "tools/daemon/config_file.hpp"

#include <fmt/format.h>

#include <sstream>

#include "platform/core/error.hpp"
#include "tools/client/toml_text.hpp"
#include "tools/client/user_files.hpp"

namespace souk {
namespace {

constexpr std::size_t max_config_bytes = 1 << 20;

bool repeats(const std::string& key) {
  return key == "label" || key == "labels" || key == "only-account" || key == "only-accounts" ||
         key == "share-path" || key == "share-paths" || key == "batch-option" || key == "batch-options";
}

}  // namespace

Settings parse_config(const std::string& file, std::string_view content) {
  Settings settings;
  for (const auto& [name, value] : parse_toml(file, content)) {
    const std::string key = option_name(name.str());
    const std::string origin = fmt::format("{}:{}: {}", file, name.source().begin.line, name.str());
    if (repeats(key) && value.is_array()) {
      for (const toml::node& element : *value.as_array())
        settings.push_back({key, text_of(element, origin), origin});
    } else if (key == "gpus" && value.is_array()) {
      std::string names;
      for (const toml::node& element : *value.as_array())
        names += (names.empty() ? "" : ",") + text_of(element, origin);
      settings.push_back({key, names.empty() ? "none" : names, origin});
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
