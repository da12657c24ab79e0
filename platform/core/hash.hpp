// A small hash that is the same on every host, and at compile time.
#pragma once

#include <cstdint>
#include <string_view>

namespace souk {

/// FNV-1a.
constexpr std::uint32_t short_hash(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return hash;
}

}  // namespace souk
