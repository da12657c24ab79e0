#include "platform/content/transfers.hpp"

#include <algorithm>

namespace souk {
namespace {

using Fate = PieceReceipt::Fate;

/// What opening a file costs, as if in bytes.
constexpr std::uint64_t span_weight = 1024;

}  // namespace

void Transfers::want(Context& context, const StockKey& key, std::uint64_t length,
                     const std::vector<NodeId>& holders, std::uint64_t waiter) {
  if (last_number_ == 0) last_number_ = context.random() >> 16;
  const auto [entry, is_new] =
      transfers_.try_emplace(key, Transfer{.length = length, .outcome = {.shortfall = {key.blob}}});
  Transfer& transfer = entry->second;
  transfer.outcome.waiters.insert(waiter);
  for (const NodeId holder : holders) {
    const bool is_known = std::ranges::count(transfer.holders, holder) > 0 ||
                          std::ranges::count(transfer.outcome.shortfall.silent, holder) > 0;
    if (!is_known && holder != context.node() && !context.roster().is_removed(holder))
      transfer.holders.push_back(holder);
  }
  if (is_new) assign(context, key);
}

void Transfers::withdraw(const StockKey& key, std::uint64_t waiter) {
  const auto found = transfers_.find(key);
  if (found == transfers_.end()) return;
  found->second.outcome.waiters.erase(waiter);
  if (found->second.outcome.waiters.empty()) finish(key);
}

void Transfers::complete(const StockKey& key) {
  const auto found = transfers_.find(key);
  if (found == transfers_.end()) return;
  found->second.outcome.completed = true;
  finish(key);
}

void Transfers::assign(Context& context, const StockKey& key) {
  Transfer& transfer = transfers_.at(key);
  if (transfer.holders.empty()) return finish(key);
  Source& source =
      sources_.try_emplace(transfer.holders.front(), Source{.last_heard = context.now()}).first->second;
  source.keys.insert(key);
  source.unasked.insert(key);
  transfer.asked = transfer.length;
}

void Transfers::unassign(const StockKey& key, const Transfer& transfer) {
  if (transfer.holders.empty()) return;
  Source& source = sources_.at(transfer.holders.front());
  source.keys.erase(key);
  source.unasked.erase(key);
}

void Transfers::try_next_holder(Context& context, const StockKey& key) {
  Transfer& transfer = transfers_.at(key);
  unassign(key, transfer);
  transfer.holders.pop_front();
  transfer.was_damaged = false;
  if (!transfer.holders.empty()) context.tally("content sought from another holder");
  assign(context, key);
}

void Transfers::finish(const StockKey& key) {
  auto entry = transfers_.extract(key);
  unassign(key, entry.mapped());
  outcomes_.push_back(std::move(entry.mapped().outcome));
}

void Transfers::on(Context& context, const PiecesStored& stored) {
  std::uint64_t bytes = 0;
  for (const PieceReceipt& receipt : stored.receipts) bytes += receipt.bytes;
  Duration busy{};
  bool is_awaited = false;
  const auto found = sources_.find(stored.source);
  if (found != sources_.end()) {
    Source& source = found->second;
    busy = context.now() - std::exchange(source.last_heard, context.now());
    if (const auto request = source.requests.extract(stored.number)) {
      is_awaited = true;
      source.in_flight -= request.mapped().weight;
      source.window.answered(request.mapped().weight, context.now() - request.mapped().sent);
    }
  }
  bool is_broken = false;
  for (const PieceReceipt& receipt : stored.receipts) {
    const auto transfer = transfers_.find({receipt.blob, stored.shelf});
    if (transfer == transfers_.end()) continue;
    if (found != sources_.end() && receipt.bytes > 0) {
      Inflow& inflow =
          transfer->second.outcome.inflows.try_emplace(stored.source, Inflow{stored.source}).first->second;
      inflow.bytes += receipt.bytes;
      inflow.time += busy * static_cast<std::int64_t>(receipt.bytes) / static_cast<std::int64_t>(bytes);
    }
    is_broken |= take(context, stored, receipt, is_awaited);
  }
  if (!is_broken) return;
  found->second.window.lost();
  start_over(found->second);
}

bool Transfers::take(Context& context, const PiecesStored& stored, const PieceReceipt& receipt,
                     bool is_awaited) {
  const StockKey key{receipt.blob, stored.shelf};
  Transfer& transfer = transfers_.at(key);
  transfer.length = receipt.length;
  const bool is_current = transfer.holders.front() == stored.source;
  switch (receipt.fate) {
    case Fate::taken:
      transfer.asked = std::max(transfer.asked, transfer.length);
      break;
    case Fate::completed:
      complete(key);
      break;
    case Fate::early:
      return is_awaited && is_current;
    case Fate::lacking:
      if (is_awaited && is_current) try_next_holder(context, key);
      break;
    case Fate::damaged:
      context.tally("damaged content thrown away");
      // The first time, the damage may have been in what was here before.
      if (is_current && std::exchange(transfer.was_damaged, true)) {
        try_next_holder(context, key);
      } else {
        assign(context, key);
      }
      break;
    case Fate::unwritable:
      transfer.outcome.problem = stored.problem;
      finish(key);
      break;
  }
  return false;
}

/// Answers that were only late are still stored.
void Transfers::start_over(Source& source) {
  source.requests.clear();
  source.in_flight = 0;
  source.unasked = source.keys;
  for (const StockKey& key : source.keys) transfers_.at(key).asked = transfers_.at(key).length;
}

void Transfers::ask(Context& context, NodeId node, Source& source) {
  ReadPieces request{++last_number_, source.unasked.begin()->shelf};
  const std::uint64_t room = source.window.request_size();
  std::uint64_t weight = 0;
  while (weight < room && !source.unasked.empty() && source.unasked.begin()->shelf == request.shelf) {
    const StockKey key = *source.unasked.begin();
    Transfer& transfer = transfers_.at(key);
    // A draft that is whole, but unchecked since a restart, needs only an empty piece.
    const std::uint64_t offset = std::min(transfer.asked, key.blob.size);
    const auto length = static_cast<std::uint32_t>(std::min(key.blob.size - offset, room - weight));
    request.spans.push_back({key.blob, offset, length});
    weight += length + span_weight;
    transfer.asked = offset + length;
    if (transfer.asked == key.blob.size) source.unasked.erase(key);
  }
  source.requests[request.number] = {context.now(), weight};
  source.in_flight += weight;
  context.notify(address_at(node, kinds::stockroom), request);
}

void Transfers::give_up_on(Context& context, NodeId node) {
  for (const StockKey& key : std::set(sources_.at(node).keys)) {
    transfers_.at(key).outcome.shortfall.silent.push_back(node);
    try_next_holder(context, key);
  }
}

void Transfers::step(Context& context) {
  for (const auto& [node, source] : sources_) {
    if (context.now() >= source.last_heard + silence_limit) give_up_on(context, node);
  }
  std::erase_if(sources_, [](const auto& entry) { return entry.second.keys.empty(); });
  for (auto& entry : sources_) {
    Source& source = entry.second;
    const auto overdue_at = [&] { return source.requests.begin()->second.sent + source.window.patience(); };
    const bool is_overdue = !source.requests.empty() && context.now() >= overdue_at();
    if (is_overdue) {
      context.tally("pieces asked for again");
      source.window.timed_out();
    }
    if (is_overdue || (source.requests.empty() && source.unasked.empty())) start_over(source);
    while (!source.unasked.empty() && source.in_flight < source.window.size())
      ask(context, entry.first, source);
    context.wake_at(std::min(overdue_at(), source.last_heard + silence_limit));
  }
}

}  // namespace souk
