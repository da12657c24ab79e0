#include "platform/content/stockroom.hpp"

#include <algorithm>

namespace souk {
namespace {

using Fate = PieceReceipt::Fate;

/// Whatever adds or removes content goes through `writing`, so the agent hears of it in the true order.
enum Lane : std::uint8_t { writing, reading, sealing, delivering, first_workspace_lane };
/// Several, so that one task's large files do not hold up the others.
constexpr std::size_t workspace_lanes = 4;

constexpr std::size_t max_backlog = 128 << 20;
constexpr std::size_t recheck_size = 1 << 20;
constexpr Duration spare_lifetime = 15s;

std::size_t lane_of(std::uint64_t workspace) { return first_workspace_lane + workspace % workspace_lanes; }

bool is_client(const Address& address) { return address.agent.kind == kinds::client; }

/// The sentence of the Error that it throws; empty if none.
template <class Work>
std::string problem_of(Work&& work) try {
  work();
  return {};
} catch (const Error& error) {
  return error.what();
}

}  // namespace

template <class Work>
void Stockroom::answer(std::size_t lane, const Address& to, Work work) {
  lanes_->add(lane,
              [this, to, work = std::move(work)]() -> Lanes::Sequel {
                return [this, reply = make_envelope(to, self_, work())]() mutable {
                  mailbox_.post(std::move(reply));
                };
              },
              {});
}

void Stockroom::handle(const Envelope& envelope) {
  dispatch<ReadPieces, Pieces>(envelope, [&](auto message) {
    if (is_client(envelope.from)) message.shelf = shelf_of_caller(envelope.from);
    on(envelope.from, std::move(message));
  });
  if (envelope.from.node != self_.node || is_client(envelope.from)) return;
  dispatch<TakeStock, SealStock, RemoveStock, PrepareWorkspace, HarvestWorkspace, DiscardWorkspace>(
      envelope, [&](auto order) { on(std::move(order)); });
  dispatch<Deliver>(envelope, [&](Deliver order) {
    answer(delivering, envelope.from, [this, order = std::move(order)] {
      return Delivered{order.token, problem_of([&] { volume_.deliver(order); })};
    });
  });
}

/// What is turned away for want of room is asked for again.
bool Stockroom::admit(std::size_t bytes, const Address& from) {
  if (bytes > max_pieces_size && is_client(from))
    mailbox_.post(make_envelope(from, self_, Refusal{true, "too many bytes of files in one call"}));
  if (bytes > max_pieces_size || backlog_ + bytes > max_backlog) return false;
  backlog_ += bytes;
  return true;
}

void Stockroom::on(const Address& from, ReadPieces request) {
  std::size_t bytes = 0;
  for (const Span& span : request.spans) bytes += span.length;
  if (request.spans.size() > max_pieces || !admit(bytes, from)) return;
  const Address to = is_client(from) ? from : address_at(from.node, kinds::stockroom);
  lanes_->add(
      reading,
      [this, to, bytes, request = std::move(request)]() -> Lanes::Sequel {
        Pieces found{request.number, request.shelf};
        for (const Span& span : request.spans)
          found.pieces.push_back(
              {span.blob, span.offset, volume_.read({span.blob, request.shelf}, span.offset, span.length)});
        return [this, bytes, reply = make_envelope(to, self_, found)]() mutable {
          backlog_ -= bytes;
          mailbox_.post(std::move(reply));
        };
      },
      {});
}

void Stockroom::on(const Address& from, Pieces pieces) {
  std::size_t bytes = 0;
  for (const Piece& piece : pieces.pieces) bytes += piece.data ? piece.data->size() : 0;
  if (pieces.pieces.size() > max_pieces || !admit(bytes, from)) return;
  lanes_->add(writing,
              [this, from, bytes, pieces = std::move(pieces)]() -> Lanes::Sequel {
                return [this, from, bytes, stored = store(pieces, is_client(from) ? self_.node : from.node)] {
                  backlog_ -= bytes;
                  mailbox_.post(make_envelope(agent_, self_, stored));
                  if (is_client(from)) mailbox_.post(make_envelope(from, self_, stored));
                };
              },
              {});
}

PiecesStored Stockroom::store(const Pieces& pieces, NodeId source) {
  PiecesStored stored{pieces.number, pieces.shelf, source};
  for (const Piece& piece : pieces.pieces) {
    const StockKey key{piece.blob, pieces.shelf};
    PieceReceipt receipt{piece.blob, Fate::unwritable, piece.data ? piece.data->size() : 0};
    try {
      receipt.fate = store(key, piece, receipt.length);
    } catch (const Error& error) {
      stored.problem = error.what();
    }
    if (receipt.fate == Fate::damaged || receipt.fate == Fate::unwritable) {
      remove(key);
      receipt.length = 0;
    }
    stored.receipts.push_back(receipt);
  }
  return stored;
}

Fate Stockroom::store(const StockKey& key, const Piece& piece, std::uint64_t& length) {
  const StockItem here = volume_.find(key);
  length = here.length;
  if (here.sealed) return Fate::completed;
  if (!piece.data) return Fate::lacking;
  if (piece.offset > length) return Fate::early;
  if (length > key.blob.size) return Fate::damaged;
  const std::size_t repeated = std::min<std::uint64_t>(length - piece.offset, piece.data->size());
  const std::string_view fresh = std::string_view(*piece.data).substr(repeated, key.blob.size - length);
  Checksum& checksum = checksum_of(key, length);
  if (!fresh.empty()) volume_.append(key, fresh);
  checksum.add(fresh);
  length += fresh.size();
  if (length < key.blob.size) return Fate::taken;
  const bool fits = checksum.fits(key.blob);
  // A large file's is kept, since a repeated piece would have all of it read again.
  if (length <= recheck_size) checksums_.erase(key);
  return fits ? Fate::completed : Fate::damaged;
}

Checksum& Stockroom::checksum_of(const StockKey& key, std::uint64_t length) {
  Checksum& checksum = checksums_[key];
  if (checksum.length() != length) checksum = {};
  while (checksum.length() < length) {
    const std::optional<Bytes> bytes = volume_.read(
        key, checksum.length(), std::min<std::uint64_t>(recheck_size, length - checksum.length()));
    if (!bytes) throw Error(Fault::operation, "cannot read back a file that is partly here");
    checksum.add(*bytes);
  }
  return checksum;
}

void Stockroom::remove(const StockKey& key) {
  checksums_.erase(key);
  volume_.remove(key);
}

void Stockroom::on(const TakeStock& /*order*/) {
  answer(writing, agent_, [this] { return Stock{volume_.open()}; });
}

void Stockroom::on(RemoveStock order) {
  answer(writing, agent_, [this, order = std::move(order)] {
    for (const StockKey& key : order.keys) remove(key);
    return order;
  });
}

void Stockroom::on(SealStock order) {
  lanes_->add(writing,
              [this, order = std::move(order)]() -> Lanes::Sequel {
                const std::string problem = problem_of([&] {
                  for (const auto& [workspace, key] : order.harvested) volume_.adopt(workspace, key);
                });
                return [this, problem, keys = order.keys] {
                  answer(sealing, agent_, [this, problem, keys] {
                    return StockSealed{problem.empty() ? problem_of([&] { volume_.seal(keys); }) : problem};
                  });
                };
              },
              {});
}

void Stockroom::on(PrepareWorkspace order) {
  const std::size_t lane = lane_of(order.workspace);
  answer(lane, agent_, [this, order = std::move(order)] {
    WorkspaceReady ready{order.workspace};
    ready.supply.problem = problem_of([&] { ready.directory = volume_.prepare(order); });
    return ready;
  });
}

void Stockroom::on(HarvestWorkspace order) {
  const std::size_t lane = lane_of(order.workspace);
  answer(lane, agent_, [this, order = std::move(order)] {
    Harvested harvested{order.workspace};
    try {
      Manifest written;
      for (const auto& [path, content] : order.written) written.push_back({path});
      if (const std::string objection = objection_to(written); !objection.empty())
        throw Error(Fault::input, objection);
      for (const auto& [path, content] : order.written) volume_.plant(order.workspace, path, content);
      harvested.files = volume_.harvest(order.workspace, order.patterns);
    } catch (const Error& error) {
      (error.fault() == Fault::input ? harvested.missing : harvested.problem) = error.what();
    }
    return harvested;
  });
}

void Stockroom::on(const DiscardWorkspace& order) {
  lanes_->add(lane_of(order.workspace),
              [this, order]() -> Lanes::Sequel {
                volume_.discard(order.workspace);
                return [this] { watch_spares(); };
              },
              {});
}

void Stockroom::watch_spares() {
  if (std::exchange(is_watching_spares_, true)) return;
  lanes_->add(
      first_workspace_lane,
      [this]() -> Lanes::Sequel {
        return [this, some_are_left = volume_.drop_spares()] {
          is_watching_spares_ = false;
          if (some_are_left) watch_spares();
        };
      },
      spare_lifetime);
}

}  // namespace souk
