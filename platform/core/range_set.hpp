// A set of whole numbers kept as ranges, so that ten million in a row cost as much as one.
#pragma once

#include <cstdint>
#include <vector>

#include "platform/core/fields.hpp"

namespace souk {

/// The numbers from `begin` up to, but without, `end`.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  SOUK_FIELDS(begin, end)
  bool operator==(const Range&) const = default;
};

class RangeSet {
 public:
  RangeSet() = default;
  explicit RangeSet(Range range) { insert(range); }

  void insert(Range range);
  void insert(std::uint64_t number) { insert(Range{number, number + 1}); }
  void insert(const RangeSet& other);
  void erase(Range range);
  void erase(std::uint64_t number) { erase(Range{number, number + 1}); }
  void erase(const RangeSet& other);

  /// Removes and returns the lowest `count` numbers, or all if there are fewer.
  RangeSet take_lowest(std::uint64_t count);
  RangeSet take_highest(std::uint64_t count);

  RangeSet intersection(const RangeSet& other) const;
  bool contains(std::uint64_t number) const;
  bool empty() const { return ranges_.empty(); }
  std::uint64_t size() const;
  /// The set must not be empty.
  std::uint64_t lowest() const { return ranges_.front().begin; }
  const std::vector<Range>& ranges() const { return ranges_; }

  template <class Visitor>
  void for_each(Visitor&& visitor) const {
    for (const Range& range : ranges_) {
      for (std::uint64_t number = range.begin; number < range.end; ++number) visitor(number);
    }
  }

  bool is_valid() const;
  bool operator==(const RangeSet&) const = default;
  SOUK_FIELDS(ranges_)

 private:
  std::vector<Range> ranges_;  // ascending, never empty, never touching
};

}  // namespace souk
