// A short hash that is the same on every host and in every release.
#pragma once

#include <cstdint>
#include <string_view>

namespace souk {

/// Detects damage and difference. It is no defence against forgery.
std::uint64_t digest(std::string_view bytes);

}  // namespace souk
