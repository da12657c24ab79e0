#include "tools/dashboard/query.hpp"

#include <algorithm>
#include <charconv>

#include "tools/client/quantities.hpp"

namespace souk::dashboard {
namespace {

/// Removes what comes before the separator from `text`, and the separator too.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* const digits = text.data() + at + 1;
    if (text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at] == '+' ? ' ' : text[at];
    }
  }
  return decoded;
}

}  // namespace

Query::Query(std::string_view target) : path_(take_until(target, '?')) {
  while (!target.empty()) {
    std::string_view parameter = take_until(target, '&');
    const std::string name(take_until(parameter, '='));
    parameters_[name] = percent_decoded(parameter);
  }
}

std::string Query::text(const std::string& name) const {
  const auto found = parameters_.find(name);
  return found == parameters_.end() ? "" : found->second;
}

std::uint64_t Query::number(const std::string& name, std::uint64_t most) const {
  return parameters_.contains(name) ? parse_count(name, text(name), 0, most) : 0;
}

}  // namespace souk::dashboard
