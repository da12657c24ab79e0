// What an agent has committed: its saved state and its records.
#pragma once

#include "platform/codec/archive.hpp"
#include "platform/codec/pack.hpp"
#include "platform/store/key.hpp"

namespace souk {

/// The container's own tables, each keyed by agent.
namespace tables {
inline constexpr Table states{1};
/// The durable agents to start with the container. The others sleep until mail comes.
inline constexpr Table awake{2};
inline constexpr Table forwards{3};
inline constexpr Table arriving{4};
inline constexpr Table handovers{5};
inline constexpr Table purges{6};
/// One record, for the node itself.
inline constexpr Table identity{7};
}  // namespace tables

/// An agent on disk or on its way.
struct PackedAgent {
  AgentId id;
  std::uint32_t hops = 0;
  Archive state;

  SOUK_FIELDS(id, hops, state)
};

class Records {
 public:
  Records(const StoreReader& store, const AgentId& owner) : store_(store), owner_(owner) {}

  const StoreReader& store() const { return store_; }
  Bytes key(Table table, KeyParts parts = {}) const { return make_key(table, owner_, parts); }

  std::optional<PackedAgent> packed_agent() const { return get<PackedAgent>(tables::states, {}); }

  template <class T>
  std::optional<T> get(Table table, KeyParts parts) const {
    const std::optional<Bytes> value = store_.get(key(table, parts));
    return value ? std::optional(unpack<T>(*value)) : std::nullopt;
  }

  template <class T, class Visitor>
  void for_each(Table table, Visitor&& visitor) const {
    store_.for_each(keys_under(key(table)), [&](const Row& row) { visitor(unpack<T>(row.value)); });
  }

 private:
  const StoreReader& store_;
  AgentId owner_;
};

}  // namespace souk
