// The versions that nodes compare.
#pragma once

#include <cstdint>

namespace souk {

inline constexpr const char* release_version = "0.1.0";

/// Goes up only when messages change in a way that adding fields cannot express.
inline constexpr std::uint32_t protocol_version = 1;

}  // namespace souk
