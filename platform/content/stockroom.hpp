// Reads, writes and checks content off the event loop. Pieces go from one stockroom straight to another.
#pragma once

#include <map>
#include <memory>

#include "platform/content/hashing.hpp"
#include "platform/content/volume.hpp"

namespace souk {

class Stockroom final : public Service {
 public:
  Stockroom(Volume& volume, std::unique_ptr<Lanes> lanes, NodeId node, Mailbox& mailbox)
      : volume_(volume),
        self_(address_at(node, kinds::stockroom)),
        agent_(address_at(node, kinds::content)),
        mailbox_(mailbox),
        lanes_(std::move(lanes)) {}

  void handle(const Envelope& envelope) override;

 private:
  template <class Work>
  void answer(std::size_t lane, const Address& to, Work work);

  void on(const Address& from, ReadPieces request);
  void on(const Address& from, Pieces pieces);
  void on(const TakeStock& order);
  void on(SealStock order);
  void on(RemoveStock order);
  void on(PrepareWorkspace order);
  void on(HarvestWorkspace order);
  void on(const DiscardWorkspace& order);
  void watch_spares();
  bool admit(std::size_t bytes, const Address& from);

  PiecesStored store(const Pieces& pieces, NodeId source);
  PieceReceipt::Fate store(const StockKey& key, const Piece& piece, std::uint64_t& length);
  Checksum& checksum_of(const StockKey& key, std::uint64_t length);
  void remove(const StockKey& key);

  Volume& volume_;
  Address self_;
  Address agent_;
  Mailbox& mailbox_;
  /// Of the pieces that wait to be read or written.
  std::size_t backlog_ = 0;
  bool is_watching_spares_ = false;
  /// Of drafts, so far. Only the writing lane uses them.
  std::map<StockKey, Checksum> checksums_;
  /// Last, so that its errands end while the rest is still there.
  std::unique_ptr<Lanes> lanes_;
};

}  // namespace souk
