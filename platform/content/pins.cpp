#include "platform/content/pins.hpp"

#include <algorithm>

namespace souk {
namespace {

constexpr Table pin_table{first_agent_table};
/// Pins may outlast their time by this much, so that many are looked through seldom.
constexpr Duration expiry_slack = 1s;

struct PinRecord {
  Pin pin;
  StockKey key;
  SOUK_FIELDS(pin, key)
};

Bytes record_key(const Context& context, const AgentId& owner, const StockKey& key) {
  return context.records().key(pin_table, {digest(pack(owner)), digest(pack(key)), key.blob.hash[0]});
}

}  // namespace

std::vector<StockKey> pinned_in(const StoreReader& store, NodeId node) {
  std::vector<StockKey> keys;
  Records(store, address_at(node, kinds::content).agent)
      .for_each<PinRecord>(pin_table, [&](const PinRecord& record) { keys.push_back(record.key); });
  return keys;
}

void Pins::load(Context& context) {
  context.records().for_each<PinRecord>(pin_table, [&](const PinRecord& record) {
    enter(record.pin, record.key);
    renew(context, record.pin.owner);
  });
}

bool Pins::enter(const Pin& pin, const StockKey& key) {
  Owner& owner = owners_[pin.owner];
  owner.lifetime = std::max(owner.lifetime, pin.lifetime);
  const bool lasts = pin.lifetime == Duration::zero();
  const auto [entry, is_new] = owner.keys.try_emplace(key, lasts);
  if (is_new) catalogue_.hold(key);
  return is_new || (lasts && !std::exchange(entry->second, true));
}

void Pins::add(Context& context, const Pin& pin, const std::vector<StockKey>& keys) {
  for (const StockKey& key : keys) {
    if (enter(pin, key))
      context.effects().writes.push_back({record_key(context, pin.owner, key), pack(PinRecord{pin, key})});
    if (uploads_.erase(key) > 0) catalogue_.release(key);
  }
  renew(context, pin.owner);
}

void Pins::renew(Context& context, const AgentId& owner) {
  const auto found = owners_.find(owner);
  if (found == owners_.end() || found->second.lifetime == Duration::zero()) return;
  found->second.expires = context.now() + found->second.lifetime;
  next_expiry_ = std::min(next_expiry_, found->second.expires);
}

void Pins::drop(Context& context, const AgentId& owner,
                const std::function<bool(const StockKey&, bool)>& ends) {
  const auto found = owners_.find(owner);
  if (found == owners_.end()) return;
  std::erase_if(found->second.keys, [&](const auto& entry) {
    if (!ends(entry.first, entry.second)) return false;
    context.erase(keys_under(record_key(context, owner, entry.first)));
    catalogue_.release(entry.first);
    return true;
  });
  if (found->second.keys.empty()) owners_.erase(found);
}

void Pins::release(Context& context, const ReleasePins& order) {
  const std::set<Blob> only =
      order.only ? std::set(order.only->begin(), order.only->end()) : std::set<Blob>();
  drop(context, order.owner,
       [&](const StockKey& key, bool /*lasts*/) { return !order.only || only.contains(key.blob); });
}

void Pins::keep_upload(Context& context, const StockKey& key) {
  const Instant expires = context.now() + upload_lifetime;
  if (uploads_.insert_or_assign(key, expires).second) catalogue_.hold(key);
  next_expiry_ = std::min(next_expiry_, expires);
}

void Pins::expire(Context& context) {
  if (context.now() < next_expiry_) return context.wake_at(next_expiry_);
  next_expiry_ = never;
  const auto is_over = [&](Instant expires) {
    if (expires > context.now()) next_expiry_ = std::min(next_expiry_, expires);
    return expires <= context.now();
  };
  std::erase_if(uploads_, [&](const auto& upload) {
    if (!is_over(upload.second)) return false;
    catalogue_.release(upload.first);
    return true;
  });
  std::vector<AgentId> lapsed;
  for (auto& [id, owner] : owners_) {
    if (!is_over(owner.expires)) continue;
    owner.expires = never;
    lapsed.push_back(id);
  }
  for (const AgentId& id : lapsed)
    drop(context, id, [](const StockKey& /*key*/, bool lasts) { return !lasts; });
  next_expiry_ = std::max(next_expiry_, context.now() + expiry_slack);
  context.wake_at(next_expiry_);
}

}  // namespace souk
