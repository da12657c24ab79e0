// Messages to and from the stockroom, the service that does the content agent's disk work. It also takes
// that agent's PrepareWorkspace, HarvestWorkspace, DiscardWorkspace and Deliver.
#pragma once

#include "platform/codec/digest.hpp"
#include "platform/content/content_protocol.hpp"

namespace souk {

/// One account's part of a node's content.
enum class Shelf : std::uint64_t {};

inline Shelf shelf_of(const std::string& account) { return Shelf{digest(account)}; }
/// See `caller_address`.
inline Shelf shelf_of_caller(const Address& caller) { return Shelf{caller.agent.child}; }

/// Smaller content sorts first.
struct StockKey {
  Blob blob;
  Shelf shelf{};
  SOUK_FIELDS(blob, shelf)
  auto operator<=>(const StockKey&) const = default;
};

/// The most that one ReadPieces may ask for, or one Pieces hold.
inline constexpr std::size_t max_pieces = 4096;
inline constexpr std::size_t max_pieces_size = 8 << 20;

struct Span {
  Blob blob;
  std::uint64_t offset = 0;
  std::uint32_t length = 0;
  SOUK_FIELDS(blob, offset, length)
};

/// From another node's content agent, or a client. The Pieces go to that node's stockroom, or the client.
/// A client's shelf is always its own account's.
struct ReadPieces {
  std::uint64_t number = 0;
  Shelf shelf{};
  std::vector<Span> spans;
  SOUK_MESSAGE(ReadPieces, number, shelf, spans)
};

struct Piece {
  Blob blob;
  std::uint64_t offset = 0;
  /// Nothing if the sender lacks the content.
  std::optional<Bytes> data;
  SOUK_FIELDS(blob, offset, data)
};

/// Stored, and reported to the content agent with PiecesStored. A client that uploads gets that too.
struct Pieces {
  std::uint64_t number = 0;
  Shelf shelf{};
  std::vector<Piece> pieces;
  SOUK_MESSAGE(Pieces, number, shelf, pieces)
};

struct PieceReceipt {
  enum class Fate : std::uint8_t {
    taken,
    /// All of the content is here now, and its checksum is right.
    completed,
    /// A piece before it has not come.
    early,
    lacking,
    /// The checksum was wrong, and all of the content has been thrown away. So it has if it was `unwritable`.
    damaged,
    unwritable,
  };
  friend constexpr Fate last_of(Fate /*any*/) { return Fate::unwritable; }

  Blob blob;
  Fate fate = Fate::taken;
  /// Of the piece, and of all that is here of its content.
  std::uint64_t bytes = 0;
  std::uint64_t length = 0;
  SOUK_FIELDS(blob, fate, bytes, length)
};

struct PiecesStored {
  std::uint64_t number = 0;
  Shelf shelf{};
  NodeId source{};
  std::vector<PieceReceipt> receipts;
  /// Why a piece was unwritable.
  std::string problem;
  SOUK_MESSAGE(PiecesStored, number, shelf, source, receipts, problem)
};

/// Clears away old workspaces. Answered by Stock.
struct TakeStock {
  SOUK_MESSAGE(TakeStock)
};

struct StockItem {
  StockKey key;
  std::uint64_t length = 0;
  /// Whole and on disk. The rest are drafts, which are checked again before they are used.
  bool sealed = false;
  SOUK_FIELDS(key, length, sealed)
};

struct Stock {
  /// Oldest first.
  std::vector<StockItem> items;
  SOUK_MESSAGE(Stock, items)
};

/// Puts whole content on disk for good. Answered by StockSealed.
struct SealStock {
  std::vector<StockKey> keys;
  /// Those of them that have yet to be taken from a workspace's harvest.
  std::vector<std::pair<std::uint64_t, StockKey>> harvested;
  SOUK_MESSAGE(SealStock, keys, harvested)
};

struct StockSealed {
  std::string problem;
  SOUK_MESSAGE(StockSealed, problem)
};

/// Sent back when it is done, after the receipts for all pieces that came before it.
struct RemoveStock {
  std::vector<StockKey> keys;
  SOUK_MESSAGE(RemoveStock, keys)
};

}  // namespace souk
