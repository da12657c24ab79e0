#include "platform/core/range_set.hpp"

#include <algorithm>

namespace souk {

void RangeSet::insert(Range range) {
  if (range.begin >= range.end) return;
  const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &Range::end);
  const auto last = std::ranges::upper_bound(first, ranges_.end(), range.end, {}, &Range::begin);
  if (first != last) range = {std::min(range.begin, first->begin), std::max(range.end, (last - 1)->end)};
  ranges_.insert(ranges_.erase(first, last), range);
}

void RangeSet::insert(const RangeSet& other) {
  for (const Range& range : other.ranges_) insert(range);
}

void RangeSet::erase(Range range) {
  if (range.begin >= range.end) return;
  const auto first = std::ranges::upper_bound(ranges_, range.begin, {}, &Range::end);
  const auto last = std::ranges::lower_bound(first, ranges_.end(), range.end, {}, &Range::begin);
  if (first == last) return;
  const Range below{first->begin, range.begin};
  const Range above{range.end, (last - 1)->end};
  ranges_.erase(first, last);
  insert(below);
  insert(above);
}

void RangeSet::erase(const RangeSet& other) {
  for (const Range& range : other.ranges_) erase(range);
}

RangeSet RangeSet::take_lowest(std::uint64_t count) {
  RangeSet taken;
  for (auto range = ranges_.begin(); range != ranges_.end() && count > 0; ++range) {
    const std::uint64_t length = std::min(count, range->end - range->begin);
    taken.ranges_.push_back({range->begin, range->begin + length});
    count -= length;
  }
  if (!taken.empty()) erase(Range{0, taken.ranges_.back().end});
  return taken;
}

RangeSet RangeSet::take_highest(std::uint64_t count) {
  RangeSet rest = take_lowest(size() - std::min(count, size()));
  std::swap(ranges_, rest.ranges_);
  return rest;
}

RangeSet RangeSet::intersection(const RangeSet& other) const {
  RangeSet only_here = *this;
  only_here.erase(other);
  RangeSet both = *this;
  both.erase(only_here);
  return both;
}

bool RangeSet::contains(std::uint64_t number) const {
  const auto range = std::ranges::upper_bound(ranges_, number, {}, &Range::end);
  return range != ranges_.end() && range->begin <= number;
}

std::uint64_t RangeSet::size() const {
  std::uint64_t total = 0;
  for (const Range& range : ranges_) total += range.end - range.begin;
  return total;
}

bool RangeSet::is_valid() const {
  const auto out_of_order = [](const Range& left, const Range& right) { return left.end >= right.begin; };
  return std::ranges::all_of(ranges_, [](const Range& range) { return range.begin < range.end; }) &&
         std::ranges::adjacent_find(ranges_, out_of_order) == ranges_.end();
}

}  // namespace souk
