#include "tools/client/phrases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace souk {
namespace {

constexpr std::size_t items_listed = 4;

/// The length of the character that `text` begins with; 0 if that is a control or is not UTF-8.
std::size_t printable_length(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (text.front() >= ' ' && text.front() <= '~') return 1;
  const locale_t before = uselocale(utf8);
  wchar_t letter = 0;
  std::mbstate_t state{};
  const std::size_t length = std::mbrtowc(&letter, text.data(), text.size(), &state);
  uselocale(before);
  // U+0080 to U+009F are controls too.
  return length <= text.size() && letter >= 0xa0 ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    shown += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(1, length));
  }
  return shown;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string list_some(const std::vector<std::string>& items, std::string_view separator) {
  const auto shown = static_cast<std::ptrdiff_t>(std::min(items.size(), items_listed));
  std::string text = fmt::format("{}", fmt::join(items.begin(), items.begin() + shown, separator));
  if (items.size() > items_listed)
    text += fmt::format("{}and {} more", separator, items.size() - items_listed);
  return text;
}

}  // namespace souk
