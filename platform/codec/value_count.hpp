// Sizes up MessagePack from a source that is not trusted, without allocating.
#pragma once

#include <cstddef>
#include <string_view>

namespace souk {

/// A value of one byte can take hundreds once it is unpacked. False for bytes that are not MessagePack.
bool has_at_most_values(std::string_view bytes, std::size_t most);

}  // namespace souk
