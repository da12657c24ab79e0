// What content a node has, what of it is in use, and what leaves the cache next.
#pragma once

#include <map>
#include <set>

#include "platform/content/stock_protocol.hpp"

namespace souk {

class Catalogue {
 public:
  enum class State : std::uint8_t { partial, whole, sealed };

  struct Item {
    std::uint64_t length = 0;
    State state = State::partial;
    std::uint32_t holds = 0;
    std::uint64_t last_use = 0;
  };

  Item find(const StockKey& key) const;
  void note(const StockKey& key, std::uint64_t length, State state);
  /// Content is not evicted while it is held, and may be held before it has come.
  void hold(const StockKey& key);
  void release(const StockKey& key);

  /// Forgets the least recently used until the rest fit, and returns them. They are `leaving` until `gone`.
  std::vector<StockKey> evict_down_to(std::uint64_t limit);
  bool is_leaving(const StockKey& key) const { return leaving_.contains(key); }
  void gone(const StockKey& key) { leaving_.erase(key); }

  std::uint64_t cached() const { return cached_; }
  std::uint64_t in_use() const { return in_use_; }

 private:
  template <class Change>
  void change(const StockKey& key, Change&& alter);

  std::map<StockKey, Item> items_;
  /// What nothing holds, by last use.
  std::map<std::uint64_t, StockKey> idle_;
  std::set<StockKey> leaving_;
  std::uint64_t uses_ = 0;
  std::uint64_t cached_ = 0;
  std::uint64_t in_use_ = 0;
};

}  // namespace souk
