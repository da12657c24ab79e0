#include "platform/content/catalogue.hpp"

#include <algorithm>

namespace souk {
namespace {

/// A small file takes a whole block, which also bounds how many the cache can hold.
std::uint64_t room_for(std::uint64_t length) {
  return length == 0 ? 0 : std::max<std::uint64_t>(length, 4096);
}

}  // namespace

template <class Change>
void Catalogue::change(const StockKey& key, Change&& alter) {
  Item& item = items_[key];
  (item.holds > 0 ? in_use_ : cached_) -= room_for(item.length);
  idle_.erase(item.last_use);
  alter(item);
  item.last_use = ++uses_;
  (item.holds > 0 ? in_use_ : cached_) += room_for(item.length);
  if (item.holds > 0) return;
  if (item.length > 0) {
    idle_.emplace(item.last_use, key);
  } else {
    items_.erase(key);
  }
}

Catalogue::Item Catalogue::find(const StockKey& key) const {
  const auto found = items_.find(key);
  return found == items_.end() ? Item{} : found->second;
}

void Catalogue::note(const StockKey& key, std::uint64_t length, State state) {
  change(key, [&](Item& item) {
    item.length = length;
    item.state = state;
  });
}

void Catalogue::hold(const StockKey& key) {
  change(key, [](Item& item) { ++item.holds; });
}

void Catalogue::release(const StockKey& key) {
  change(key, [](Item& item) { --item.holds; });
}

std::vector<StockKey> Catalogue::evict_down_to(std::uint64_t limit) {
  std::vector<StockKey> evicted;
  while (cached_ > limit) {
    const StockKey key = evicted.emplace_back(idle_.begin()->second);
    note(key, 0, State::partial);
    leaving_.insert(key);
  }
  return evicted;
}

}  // namespace souk
