// Who keeps which content on a node: owners by records in the store, and uploads for a while in memory.
#pragma once

#include "platform/container/context.hpp"
#include "platform/content/catalogue.hpp"

namespace souk {

/// What a node's store says is pinned, once for each owner.
std::vector<StockKey> pinned_in(const StoreReader& store, NodeId node);

class Pins {
 public:
  explicit Pins(Catalogue& catalogue) : catalogue_(catalogue) {}

  void load(Context& context);
  void add(Context& context, const Pin& pin, const std::vector<StockKey>& keys);
  void renew(Context& context, const AgentId& owner);
  void release(Context& context, const ReleasePins& order);
  void keep_upload(Context& context, const StockKey& key);
  /// For `settle`.
  void expire(Context& context);

 private:
  struct Owner {
    /// Whether each lasts until it is released.
    std::map<StockKey, bool> keys;
    Duration lifetime{};
    Instant expires = never;
  };

  /// Says whether anything has changed.
  bool enter(const Pin& pin, const StockKey& key);
  void drop(Context& context, const AgentId& owner, const std::function<bool(const StockKey&, bool)>& ends);

  Catalogue& catalogue_;
  std::map<AgentId, Owner> owners_;
  std::map<StockKey, Instant> uploads_;
  Instant next_expiry_ = never;
};

}  // namespace souk
