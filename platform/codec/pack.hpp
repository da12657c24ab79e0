// MessagePack, for messages and stored records. A struct is an array of its fields; strings are bin.
#pragma once

#include <variant>
#include <vector>

#include "platform/codec/walk.hpp"

namespace souk {

Bytes pack_source(codec::Source source);
void unpack_into(std::string_view bytes, codec::Target target);

template <class T>
Bytes pack(const T& value) {
  return pack_source(codec::source_of(value));
}

/// Throws DecodeError unless `bytes` hold exactly one T.
template <class T>
T unpack(std::string_view bytes) {
  T value{};
  unpack_into(bytes, codec::target_of(value));
  return value;
}

using PlainValue = std::variant<std::string, std::uint64_t, double>;

/// A map with named keys and text strings, for readers that know nothing of Souk's types.
Bytes pack_plain_map(const std::vector<std::pair<std::string, PlainValue>>& entries);

}  // namespace souk
