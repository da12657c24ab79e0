#include "platform/codec/digest.hpp"

#include <sodium/crypto_shorthash.h>

#include <array>

namespace souk {

std::uint64_t digest(std::string_view bytes) {
  const std::array<unsigned char, crypto_shorthash_KEYBYTES> key{};
  std::uint64_t hash = 0;
  crypto_shorthash(reinterpret_cast<unsigned char*>(&hash),
                   reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), key.data());
  return hash;
}

}  // namespace souk
