#include "platform/store/key.hpp"

#include <bit>

#include "platform/core/error.hpp"

namespace souk {
namespace {

constexpr std::size_t owner_parts = 4;

/// A length, then that many bytes, high ones first: short, and ordered like the number.
void append(Bytes& key, KeyParts parts) {
  for (const std::uint64_t part : parts) {
    const int length = (static_cast<int>(std::bit_width(part)) + 7) / 8;
    key.push_back(static_cast<char>(length));
    for (int index = length - 1; index >= 0; --index) key.push_back(static_cast<char>(part >> (8 * index)));
  }
}

std::vector<std::uint64_t> all_parts(std::string_view key) {
  std::vector<std::uint64_t> parts;
  for (std::size_t position = 1; position < key.size();) {
    const std::size_t length = static_cast<unsigned char>(key[position++]);
    std::uint64_t part = 0;
    for (const char byte : key.substr(position, length)) part = part << 8 | static_cast<unsigned char>(byte);
    parts.push_back(part);
    position += length;
  }
  if (parts.size() < owner_parts) throw DecodeError("a record's key names no owner");
  return parts;
}

}  // namespace

Bytes make_key(Table table, KeyParts parts) {
  Bytes key(1, static_cast<char>(table));
  append(key, parts);
  return key;
}

Bytes make_key(Table table, const AgentId& owner, KeyParts parts) {
  Bytes key = make_key(table, {static_cast<std::uint64_t>(owner.kind),
                               static_cast<std::uint64_t>(owner.origin), owner.serial, owner.child});
  append(key, parts);
  return key;
}

KeyRange keys_under(const Bytes& prefix) { return {prefix, prefix + '\xff'}; }

AgentId owner_of_key(std::string_view key) {
  const auto parts = all_parts(key);
  return {static_cast<Kind>(parts[0]), NodeId{parts[1]}, parts[2], parts[3]};
}

std::vector<std::uint64_t> parts_of_key(std::string_view key) {
  auto parts = all_parts(key);
  parts.erase(parts.begin(), parts.begin() + owner_parts);
  return parts;
}

}  // namespace souk
