#include "platform/net/invitation.hpp"

#include <sodium/utils.h>

#include "platform/codec/digest.hpp"
#include "platform/codec/pack.hpp"

namespace souk {
namespace {

constexpr std::string_view prefix = "souk1-";
constexpr int alphabet = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
constexpr const char* blanks = " \t\r\n";

using Sealed = std::pair<Bytes, std::uint32_t>;

std::uint32_t check_digits(const Bytes& content) { return static_cast<std::uint32_t>(digest(content)); }

}  // namespace

std::string format_invitation(const Invitation& invitation) {
  const Bytes content = pack(invitation);
  const Bytes sealed = pack(Sealed(content, check_digits(content)));
  std::string text(sodium_base64_encoded_len(sealed.size(), alphabet), '\0');
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(sealed.data()),
                    sealed.size(), alphabet);
  text.pop_back();
  return std::string(prefix) + text;
}

Invitation parse_invitation(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  if (!text.starts_with(prefix)) {
    throw Error(Fault::input, "that is not an invitation; `souk invite` on a node of the grid prints one");
  }
  text.remove_prefix(prefix.size());
  try {
    Bytes bytes(text.size(), '\0');
    std::size_t size = 0;
    sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(), text.size(),
                      blanks, &size, nullptr, alphabet);
    const auto [content, digits] = unpack<Sealed>(bytes.substr(0, size));
    if (digits != check_digits(content)) throw DecodeError("wrong check digits");
    return unpack<Invitation>(content);
  } catch (const DecodeError&) {
    throw Error(Fault::input, "the invitation is mistyped or cut short; copy the whole line again");
  }
}

}  // namespace souk
