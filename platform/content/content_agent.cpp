#include "platform/content/content_agent.hpp"

#include <algorithm>

namespace souk {
namespace {

using Fate = PieceReceipt::Fate;
using Stage = Catalogue::State;

void add_inflow(std::vector<Inflow>& inflows, const Inflow& more) {
  const auto known = std::ranges::find(inflows, more.source, &Inflow::source);
  if (known == inflows.end()) return inflows.push_back(more);
  known->bytes += more.bytes;
  known->time += more.time;
}

}  // namespace

void ContentAgent::start(Context& context) {
  pins_.load(context);
  context.notify(context.local(kinds::stockroom), TakeStock{});
}

void ContentAgent::receive(Context& context, const Envelope& envelope) {
  const Address& from = envelope.from;
  if (early_mail_ && !envelope.holds<Stock>()) return early_mail_->push_back(envelope);
  if (from == context.local(kinds::stockroom)) {
    dispatch<Stock, PiecesStored, StockSealed, RemoveStock, WorkspaceReady, Harvested>(
        envelope, [&](auto message) { on(context, std::move(message)); });
    return;
  }
  const auto handle = [&](auto message) { on(context, from, std::move(message)); };
  dispatch<AskContentUsage>(envelope, handle);
  if (from.agent.kind == kinds::client) {
    dispatch<OfferContent>(envelope, handle);
    return;
  }
  dispatch<Obtain, RenewPins, ReleasePins, PrepareWorkspace, HarvestWorkspace, DiscardWorkspace>(envelope,
                                                                                                 handle);
  if (envelope.holds<Deliver>())
    context.send({context.local(kinds::stockroom), from, envelope.type, envelope.body});
}

void ContentAgent::settle(Context& context) {
  if (early_mail_) return;
  transfers_.step(context);
  for (const Transfers::Outcome& outcome : transfers_.take_outcomes()) take(context, outcome);
  if (sealing_.orders.empty() && !next_seal_.orders.empty()) {
    sealing_ = std::exchange(next_seal_, {});
    context.notify(context.local(kinds::stockroom), sealing_.stock);
  }
  pins_.expire(context);
  evict_down_to(context, cache_limit_);
}

void ContentAgent::evict_down_to(Context& context, std::uint64_t limit) {
  const RemoveStock order{catalogue_.evict_down_to(limit)};
  if (!order.keys.empty()) context.notify(context.local(kinds::stockroom), order);
}

void ContentAgent::on(Context& context, const Stock& stock) {
  for (const StockItem& item : stock.items)
    catalogue_.note(item.key, item.length, item.sealed ? Stage::sealed : Stage::partial);
  const std::vector<Envelope> waiting = *std::exchange(early_mail_, std::nullopt);
  for (const Envelope& envelope : waiting) receive(context, envelope);
}

void ContentAgent::on(Context& /*context*/, const RemoveStock& removed) {
  for (const StockKey& key : removed.keys) catalogue_.gone(key);
}

void ContentAgent::on(Context& context, const PiecesStored& stored) {
  PiecesStored current = stored;
  std::erase_if(current.receipts, [&](const PieceReceipt& receipt) {
    received_ += receipt.bytes;
    return catalogue_.is_leaving({receipt.blob, stored.shelf});
  });
  for (const PieceReceipt& receipt : current.receipts) {
    const StockKey key{receipt.blob, stored.shelf};
    const bool is_thrown_away = receipt.fate == Fate::damaged || receipt.fate == Fate::unwritable;
    if (is_thrown_away || catalogue_.find(key).state == Stage::partial)
      catalogue_.note(key, receipt.length, receipt.fate == Fate::completed ? Stage::whole : Stage::partial);
    const bool is_upload = stored.source == context.node();
    if (is_upload) pins_.keep_upload(context, key);
  }
  transfers_.on(context, current);
  // On a full disk the cache makes way for the next try.
  if (!stored.problem.empty()) evict_down_to(context, 0);
}

void ContentAgent::on(Context& context, const Address& from, const OfferContent& offer) {
  if (offer.blobs.size() > max_manifest_entries)
    return context.notify(from, Refusal{true, "too many files in one upload"});
  ContentLacked lacked;
  for (const Blob& blob : offer.blobs) {
    const StockKey key{blob, shelf_of_caller(from)};
    const Catalogue::Item item = catalogue_.find(key);
    if (item.length > 0) pins_.keep_upload(context, key);
    if (item.state == Stage::partial) lacked.blobs.emplace_back(blob, std::min(item.length, blob.size));
  }
  context.notify(from, lacked);
}

void ContentAgent::on(Context& context, const Address& from, const AskContentUsage& /*question*/) {
  context.notify(from, ContentUsage{catalogue_.cached(), cache_limit_, catalogue_.in_use(), received_});
}

void ContentAgent::on(Context& context, const Address& from, const Obtain& request) {
  Order& order = orders_[++last_order_] = {from, request.token, shelf_of(request.account), request.pin};
  gather(context, last_order_, request.wanted);
  if (order.pin) pins_.add(context, *order.pin, order.held);
  if (order.awaited == 0) on_gathered(context, last_order_);
}

void ContentAgent::on(Context& context, const Address& /*from*/, const RenewPins& request) {
  pins_.renew(context, request.owner);
}

void ContentAgent::on(Context& context, const Address& /*from*/, const ReleasePins& request) {
  pins_.release(context, request);
  if (request.only) return;
  std::vector<std::uint64_t> unwanted;
  for (const auto& [number, order] : orders_) {
    if (!order.workspace && order.pin && order.pin->owner == request.owner) unwanted.push_back(number);
  }
  for (const std::uint64_t number : unwanted) drop(context, number);
}

void ContentAgent::on(Context& context, const Address& from, PrepareWorkspace request) {
  on(context, from, DiscardWorkspace{request.workspace});
  const std::uint64_t number = workspaces_[{from.agent, request.workspace}] = ++last_order_;
  Order& order = orders_[number] = {from, request.workspace, shelf_of(request.account)};
  std::vector<Sourced> wanted = std::exchange(request.sources, {});
  wanted.push_back({blobs_of(request.files)});
  request.workspace = number;
  order.workspace = std::move(request);
  gather(context, number, wanted);
  if (order.awaited == 0) on_gathered(context, number);
}

void ContentAgent::gather(Context& context, std::uint64_t number, const std::vector<Sourced>& wanted) {
  std::map<Blob, std::vector<NodeId>> holders;
  for (const Sourced& group : wanted) {
    for (const Blob& blob : group.blobs) {
      if (blob.size > 0) std::ranges::copy(group.holders, std::back_inserter(holders[blob]));
    }
  }
  Order& order = orders_.at(number);
  for (const auto& [blob, nodes] : holders) {
    const StockKey& key = order.held.emplace_back(StockKey{blob, order.shelf});
    catalogue_.hold(key);
    const Catalogue::Item item = catalogue_.find(key);
    if (item.state != Stage::partial) continue;
    ++order.awaited;
    transfers_.want(context, key, item.length, nodes, number);
  }
}

void ContentAgent::take(Context& context, const Transfers::Outcome& outcome) {
  for (const std::uint64_t number : outcome.waiters) {
    const auto found = orders_.find(number);
    if (found == orders_.end()) continue;
    Supply& supply = found->second.supply;
    for (const auto& [source, inflow] : outcome.inflows) add_inflow(supply.inflows, inflow);
    if (!outcome.problem.empty()) supply.problem = outcome.problem;
    if (!outcome.completed && outcome.problem.empty()) supply.missing.push_back(outcome.shortfall);
    if (--found->second.awaited == 0) on_gathered(context, number);
  }
}

void ContentAgent::on_gathered(Context& context, std::uint64_t number) {
  Order& order = orders_.at(number);
  if (order.workspace) {
    if (!order.supply.succeeded())
      return context.send(order.asker, WorkspaceReady{order.token, {}, order.supply});
    context.notify(context.local(kinds::stockroom), *order.workspace);
    order.workspace->files = {};
    return;
  }
  std::vector<StockKey> unsealed;
  for (const StockKey& key : order.held) {
    if (order.pin && catalogue_.find(key).state == Stage::whole) unsealed.push_back(key);
  }
  seal(context, number, unsealed);
}

void ContentAgent::seal(Context& context, std::uint64_t number, const std::vector<StockKey>& keys) {
  if (keys.empty()) return on_sealed(context, number, {});
  orders_.at(number).is_sealing = true;
  next_seal_.orders.push_back(number);
  std::ranges::copy(keys, std::back_inserter(next_seal_.stock.keys));
}

void ContentAgent::on(Context& context, const StockSealed& sealed) {
  const SealBatch batch = std::exchange(sealing_, {});
  for (const StockKey& key : batch.stock.keys) {
    if (sealed.problem.empty()) {
      catalogue_.note(key, key.blob.size, Stage::sealed);
      transfers_.complete(key);
    } else if (catalogue_.find(key).state != Stage::sealed) {
      // After a failed sync nothing is certain, so it is checked before its next use.
      catalogue_.note(key, key.blob.size, Stage::partial);
    }
  }
  for (const std::uint64_t number : batch.orders) on_sealed(context, number, sealed.problem);
}

void ContentAgent::on_sealed(Context& context, std::uint64_t number, const std::string& problem) {
  Order& order = orders_.at(number);
  order.is_sealing = false;
  if (order.is_dropped) return drop(context, number);
  if (order.workspace) {
    Manifest files = std::exchange(order.harvest, {});
    return context.send(order.asker,
                        Harvested{order.token, problem.empty() ? std::move(files) : Manifest(), {}, problem});
  }
  if (!problem.empty()) order.supply.problem = problem;
  context.send(order.asker, Obtained{order.token, order.supply});
  drop(context, number);
}

void ContentAgent::on(Context& context, WorkspaceReady ready) {
  const auto found = orders_.find(ready.workspace);
  if (found == orders_.end()) return;
  if (!ready.supply.problem.empty()) evict_down_to(context, 0);
  ready.workspace = found->second.token;
  ready.supply.inflows = std::move(found->second.supply.inflows);
  context.send(found->second.asker, ready);
}

void ContentAgent::on(Context& context, const Address& from, HarvestWorkspace request) {
  const auto found = workspaces_.find({from.agent, request.workspace});
  if (found == workspaces_.end())
    return context.send(from,
                        Harvested{.workspace = request.workspace, .problem = "the task's directory is gone"});
  request.workspace = found->second;
  orders_.at(found->second).pin = request.pin;
  context.notify(context.local(kinds::stockroom), request);
}

void ContentAgent::on(Context& context, Harvested harvested) {
  const std::uint64_t number = harvested.workspace;
  const auto found = orders_.find(number);
  if (found == orders_.end()) return;
  Order& order = found->second;
  harvested.workspace = order.token;
  if (!harvested.missing.empty() || !harvested.problem.empty()) return context.send(order.asker, harvested);
  std::vector<StockKey> keys;
  for (const Blob& blob : blobs_of(harvested.files)) keys.push_back({blob, order.shelf});
  pins_.add(context, *order.pin, keys);
  std::erase_if(keys, [&](const StockKey& key) { return catalogue_.find(key).state == Stage::sealed; });
  for (const StockKey& key : keys) {
    catalogue_.hold(order.held.emplace_back(key));
    next_seal_.stock.harvested.emplace_back(number, key);
  }
  order.harvest = std::move(harvested.files);
  seal(context, number, keys);
}

void ContentAgent::on(Context& context, const Address& from, const DiscardWorkspace& request) {
  if (const auto entry = workspaces_.extract({from.agent, request.workspace})) drop(context, entry.mapped());
}

void ContentAgent::drop(Context& context, std::uint64_t number) {
  Order& order = orders_.at(number);
  order.is_dropped = true;
  if (order.is_sealing) return;
  for (const StockKey& key : order.held) {
    if (order.awaited > 0) transfers_.withdraw(key, number);
    catalogue_.release(key);
  }
  if (order.workspace) context.notify(context.local(kinds::stockroom), DiscardWorkspace{number});
  orders_.erase(number);
}

}  // namespace souk
