// Gathers one batch of writes, and holds mail back until the writes before it are on disk.
#pragma once

#include <map>

#include "platform/delivery/envelope.hpp"
#include "platform/store/store.hpp"

namespace souk {

/// Batches count from 1, so 0 is on disk from the start.
using BatchNumber = std::uint64_t;

class Journal {
 public:
  explicit Journal(Store& store) : store_(store), submitted_(store.committed()), committed_(submitted_) {}

  /// Returns the batch that the write is part of.
  BatchNumber write(Write write) {
    writes_.push_back(std::move(write));
    return open_batch();
  }
  BatchNumber erase(KeyRange range) {
    return write({.key = std::move(range.begin), .erase_until = std::move(range.end)});
  }
  BatchNumber erase(const Bytes& key) { return erase(KeyRange{key, key + '\0'}); }

  BatchNumber open_batch() const { return submitted_ + 1; }
  /// The last batch with anything in it.
  BatchNumber last_batch() const { return writes_.empty() ? submitted_ : open_batch(); }
  bool is_committed(BatchNumber batch) const { return batch <= committed_; }

  void hold(BatchNumber until, Envelope envelope) { held_.emplace(until, std::move(envelope)); }

  void submit() {
    if (writes_.empty()) return;
    store_.submit(std::exchange(writes_, {}));
    ++submitted_;
  }

  /// Catches up with the store, and returns the mail that may now leave.
  std::vector<Envelope> release() {
    committed_ = store_.committed();
    std::vector<Envelope> released;
    while (!held_.empty() && is_committed(held_.begin()->first)) {
      released.push_back(std::move(held_.extract(held_.begin()).mapped()));
    }
    return released;
  }

 private:
  Store& store_;
  BatchNumber submitted_;
  BatchNumber committed_;
  std::vector<Write> writes_;
  std::multimap<BatchNumber, Envelope> held_;
};

}  // namespace souk
