#include "agents/job/shell_script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

namespace souk {
namespace {

enum class Place : std::uint8_t {
  bare,
  parentheses,
  backquotes,
  single_quotes,
  double_quotes,
  arithmetic,
  document,
  literal_document,
};

/// A here-document whose end marker is quoted expands nothing, so it is turned into one that does.
constexpr std::string_view new_end_marker = "SOUK_END_OF_TEXT";

bool is_among(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool is_whole_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

class ScriptFiller {
 public:
  ScriptFiller(std::string_view script, const TaskValues& values) : rest_(script), values_(values) {}

  Bytes fill() && {
    while (!rest_.empty()) {
      if (!end_document() && !replace_placeholder()) copy_syntax();
    }
    return assignments_ + script_;
  }

 private:
  struct Document {
    std::string end_marker;
    bool is_literal = false;
    bool strips_tabs = false;
  };

  Place place() const { return places_.back(); }
  bool in_document() const { return place() == Place::document || place() == Place::literal_document; }
  bool in_commands() const { return place() <= Place::backquotes; }

  void copy(std::size_t count) {
    script_ += rest_.substr(0, count);
    rest_.remove_prefix(std::min(count, rest_.size()));
  }
  bool enter(std::string_view opening, Place inner) {
    if (!rest_.starts_with(opening)) return false;
    places_.push_back(inner);
    copy(opening.size());
    return true;
  }
  bool leave(std::string_view closing, Place inner) {
    if (place() != inner || !rest_.starts_with(closing)) return false;
    places_.pop_back();
    copy(closing.size());
    return true;
  }

  std::optional<std::string_view> value_at(std::size_t offset) const {
    const std::optional<std::string_view> name = placeholder_at(rest_.substr(offset));
    return name ? values_.find(*name) : std::nullopt;
  }

  bool replace_placeholder() {
    const std::optional<std::string_view> value = value_at(0);
    if (!value) return false;
    const std::string_view name = *placeholder_at(rest_);
    rest_.remove_prefix(name.size() + 3);
    const auto [entry, is_new] = variables_.emplace(name, variables_.size() + 1);
    if (is_new) assignments_ += fmt::format("souk_{}={}; ", entry->second, shell_quote(*value));
    const std::string use = fmt::format("${{souk_{}}}", entry->second);
    if (std::ranges::count(places_, Place::arithmetic) > 0 && name != "%" && !is_whole_number(*value)) {
      // Some shells evaluate a variable's text here, commands and all.
      script_ += "${souk_value?is not a whole number}";
    } else if (place() == Place::single_quotes) {
      script_ += "'\"" + use + "\"'";
    } else {
      script_ += in_commands() ? '"' + use + '"' : use;
    }
    return true;
  }

  void copy_syntax() {
    const char letter = rest_.front();
    if (place() == Place::single_quotes) {
      if (!leave("'", Place::single_quotes)) copy(1);
    } else if (place() == Place::literal_document || (is_among(letter, "\\$") && value_at(1))) {
      if (is_among(letter, "\\$`")) script_ += '\\';
      copy(1);
    } else if (letter == '\\') {
      copy(2);
    } else if (!follow_nesting() && !(in_commands() && follow_commands())) {
      copy(1);
    }
  }

  bool follow_nesting() {
    return leave("\"", Place::double_quotes) || leave("`", Place::backquotes) ||
           leave(")", Place::parentheses) || leave(")", Place::arithmetic) || enter("`", Place::backquotes) ||
           (rest_.starts_with("$((") && enter("$(", Place::arithmetic)) || enter("$(", Place::parentheses) ||
           (place() == Place::arithmetic && enter("(", Place::arithmetic));
  }

  bool follow_commands() {
    if (rest_.starts_with('#') && (script_.empty() || is_among(script_.back(), " \t\n;&|("))) {
      copy(rest_.find('\n'));
    } else if (rest_.starts_with("<<<")) {
      copy(3);
    } else if (rest_.starts_with("<<")) {
      announce_document();
    } else if (rest_.starts_with('\n') && !documents_.empty()) {
      copy(1);
      begin_document();
    } else {
      return enter("'", Place::single_quotes) || enter("\"", Place::double_quotes) ||
             enter("(", Place::parentheses);
    }
    return true;
  }

  void announce_document() {
    Document document{.strips_tabs = rest_.starts_with("<<-")};
    copy(rest_.find_first_not_of(" \t", document.strips_tabs ? 3 : 2));
    char quote = 0;
    for (; !rest_.empty() && (quote != 0 || !is_among(rest_.front(), " \t\n;&|<>()"));
         rest_.remove_prefix(1)) {
      const char letter = rest_.front();
      const bool is_quoting = quote == 0 ? is_among(letter, "'\"\\") : letter == quote;
      if (!is_quoting) document.end_marker += letter;
      if (is_quoting && letter != '\\') quote = quote == 0 ? letter : '\0';
      document.is_literal |= is_quoting;
    }
    script_ += document.is_literal ? new_end_marker : document.end_marker;
    documents_.push_back(std::move(document));
  }

  void begin_document() {
    open_documents_.push_back(std::move(documents_.front()));
    documents_.erase(documents_.begin());
    places_.push_back(open_documents_.back().is_literal ? Place::literal_document : Place::document);
  }

  bool end_document() {
    if (!in_document() || !script_.ends_with('\n')) return false;
    const Document& document = open_documents_.back();
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    const std::size_t tabs = document.strips_tabs ? std::min(line.find_first_not_of('\t'), line.size()) : 0;
    if (line.substr(tabs) != document.end_marker) return false;
    script_ += document.is_literal ? new_end_marker : line;
    rest_.remove_prefix(line.size());
    copy(1);
    open_documents_.pop_back();
    places_.pop_back();
    if (!documents_.empty()) begin_document();
    return true;
  }

  std::string_view rest_;
  const TaskValues& values_;
  std::vector<Place> places_{Place::bare};
  /// Announced on this line; their text starts on the next.
  std::vector<Document> documents_;
  std::vector<Document> open_documents_;
  std::map<std::string_view, std::size_t> variables_;
  Bytes assignments_;
  Bytes script_;
};

}  // namespace

Bytes shell_quote(std::string_view text) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || is_among(letter, "_-+./,:@%=");
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return Bytes(text);
  Bytes word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word += '\'';
}

Bytes fill_in_script(std::string_view script, const TaskValues& values) {
  const auto has_value = [&](std::string_view name) { return values.find(name).has_value(); };
  if (std::ranges::none_of(placeholders_in(script), has_value)) return Bytes(script);
  return ScriptFiller(script, values).fill();
}

}  // namespace souk
