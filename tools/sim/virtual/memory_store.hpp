// The store in memory, on a disk that outlives its node.
#pragma once

#include <deque>

#include "platform/store/store.hpp"
#include "tools/sim/virtual/world.hpp"

namespace souk::sim {

/// What has been committed. A checker may read it while the node is down.
class VirtualDisk final : public StoreReader {
 public:
  enum class Room : std::uint8_t {
    plenty,
    /// The store says that it is full, and commits into the space it held back.
    reserve_only,
    /// Commits wait until there is room.
    none,
  };

  std::vector<Row> scan(const KeyRange& range, ScanLimit limit) const override;
  void apply(const std::vector<Write>& batch);
  std::size_t row_count() const { return rows_.size(); }

  struct File {
    Bytes bytes;
    bool is_synced = false;
  };

  /// The stockroom's files, by packed key.
  std::map<Bytes, File> content;
  Duration commit_delay = 1ms;
  Room room = Room::plenty;
  /// For a checker: called with each batch once it is on the disk.
  std::function<void(const std::vector<Write>&)> on_commit;

 private:
  std::map<Bytes, Bytes> rows_;
};

class MemoryStore final : public Store {
 public:
  /// `on_progress` is called after each commit.
  MemoryStore(World& world, VirtualDisk& disk, World::Action on_progress)
      : world_(world), agenda_(world), disk_(disk), on_progress_(std::move(on_progress)) {}

  std::vector<Row> scan(const KeyRange& range, ScanLimit limit) const override {
    return disk_.scan(range, limit);
  }
  void submit(std::vector<Write> batch) override;
  std::uint64_t committed() const override { return committed_; }
  bool is_full() const override { return disk_.room != VirtualDisk::Room::plenty; }

  /// Lets a random prefix of the uncommitted batches reach the disk. The store must then be destroyed.
  void crash();

 private:
  void begin_commit();
  void write_oldest(std::size_t count);

  World& world_;
  Agenda agenda_;
  VirtualDisk& disk_;
  World::Action on_progress_;
  std::deque<std::vector<Write>> uncommitted_;
  std::uint64_t committed_ = 0;
};

}  // namespace souk::sim
