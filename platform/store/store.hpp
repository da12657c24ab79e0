// An ordered map on disk, changed in atomic batches.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "platform/core/fields.hpp"

namespace souk {

/// The keys from `begin` up to, but without, `end`.
struct KeyRange {
  Bytes begin;
  Bytes end;

  SOUK_FIELDS(begin, end)
};

struct Row {
  Bytes key;
  Bytes value;

  SOUK_FIELDS(key, value)
  bool operator==(const Row&) const = default;
};

/// Puts `value` under `key` or, if `erase_until` is set, erases from `key` up to that one.
struct Write {
  Bytes key;
  Bytes value;
  Bytes erase_until;

  SOUK_FIELDS(key, value, erase_until)
};

/// A scan stops at whichever limit it reaches first.
struct ScanLimit {
  std::size_t rows = 4096;
  std::size_t bytes = 1 << 20;
};

/// Reads see committed batches only, and never wait for a commit.
class StoreReader {
 public:
  virtual ~StoreReader() = default;
  virtual std::vector<Row> scan(const KeyRange& range, ScanLimit limit) const = 0;

  std::optional<Bytes> get(const Bytes& key) const {
    std::vector<Row> rows = scan({key, key + '\0'}, {.rows = 1});
    if (rows.empty()) return std::nullopt;
    return std::move(rows.front().value);
  }

  /// Visits a whole range, a page at a time.
  template <class Visitor>
  void for_each(KeyRange range, Visitor&& visitor) const {
    for (auto rows = scan(range, {}); !rows.empty(); rows = scan(range, {})) {
      range.begin = rows.back().key + '\0';
      for (Row& row : rows) visitor(row);
    }
  }
};

class Store : public StoreReader {
 public:
  /// Queues a batch and returns at once. Batches reach the disk whole and in order.
  virtual void submit(std::vector<Write> batch) = 0;
  /// How many of the batches submitted since opening are on disk.
  virtual std::uint64_t committed() const = 0;
  /// True while the disk has room only for small writes, such as those that free space.
  virtual bool is_full() const = 0;
};

}  // namespace souk
