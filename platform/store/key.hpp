// Keys of records: a table, the agent that owns the record, then numbers, which sort as numbers.
#pragma once

#include <initializer_list>

#include "platform/core/address.hpp"
#include "platform/store/store.hpp"

namespace souk {

/// Tables below `first_agent_table` are the container's. Each type of agent numbers its own from there.
enum class Table : std::uint8_t {};
inline constexpr std::uint8_t first_agent_table = 16;
inline constexpr std::uint8_t table_count = 32;

using KeyParts = std::initializer_list<std::uint64_t>;

Bytes make_key(Table table, KeyParts parts);
Bytes make_key(Table table, const AgentId& owner, KeyParts parts = {});

/// Every key that begins with `prefix`, itself a key.
KeyRange keys_under(const Bytes& prefix);

AgentId owner_of_key(std::string_view key);
/// The numbers that follow the owner.
std::vector<std::uint64_t> parts_of_key(std::string_view key);

}  // namespace souk
