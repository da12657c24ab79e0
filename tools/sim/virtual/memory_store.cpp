#include "tools/sim/virtual/memory_store.hpp"

namespace souk::sim {
namespace {

constexpr Duration room_check_interval = 500ms;

}  // namespace

std::vector<Row> VirtualDisk::scan(const KeyRange& range, ScanLimit limit) const {
  std::vector<Row> rows;
  std::size_t bytes = 0;
  for (auto row = rows_.lower_bound(range.begin); row != rows_.end() && row->first < range.end; ++row) {
    if (rows.size() >= limit.rows || bytes >= limit.bytes) break;
    rows.push_back({row->first, row->second});
    bytes += row->second.size();
  }
  return rows;
}

void VirtualDisk::apply(const std::vector<Write>& batch) {
  for (const Write& write : batch) {
    if (write.erase_until.empty()) {
      rows_.insert_or_assign(write.key, write.value);
    } else if (write.key < write.erase_until) {
      rows_.erase(rows_.lower_bound(write.key), rows_.lower_bound(write.erase_until));
    }
  }
  if (on_commit) on_commit(batch);
}

void MemoryStore::submit(std::vector<Write> batch) {
  uncommitted_.push_back(std::move(batch));
  if (uncommitted_.size() == 1) begin_commit();
}

/// Batches that come during a commit share the next one.
void MemoryStore::begin_commit() {
  agenda_.after(disk_.commit_delay, [this, count = uncommitted_.size()] {
    if (disk_.room == VirtualDisk::Room::none) {
      return agenda_.after(room_check_interval, [this] { begin_commit(); });
    }
    write_oldest(count);
    if (!uncommitted_.empty()) begin_commit();
    on_progress_();
  });
}

void MemoryStore::write_oldest(std::size_t count) {
  for (; count > 0; --count, ++committed_) {
    disk_.apply(uncommitted_.front());
    uncommitted_.pop_front();
  }
}

void MemoryStore::crash() {
  if (disk_.room != VirtualDisk::Room::none) write_oldest(world_.random().below(uncommitted_.size() + 1));
  if (!uncommitted_.empty()) world_.tally("batch lost in a crash");
}

}  // namespace souk::sim
