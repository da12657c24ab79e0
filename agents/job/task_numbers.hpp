// The numbers that users know a job's tasks by. Everything else counts tasks by index, from 0.
#pragma once

#include <optional>
#include <vector>

#include "platform/core/range_set.hpp"

namespace souk {

using TaskIndex = std::uint64_t;

/// `count` numbers from `first`, `step` apart, which belong to the tasks from `index` on.
struct Stride {
  TaskIndex index = 0;
  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 0;
  SOUK_FIELDS(index, first, step, count)
  bool operator==(const Stride&) const = default;

  std::uint64_t last() const { return first + (count - 1) * step; }
};

class TaskNumbers {
 public:
  static TaskNumbers from_one_to(std::uint64_t count);

  /// The numbers must be above all that came before.
  void append(std::uint64_t first, std::uint64_t step, std::uint64_t count);
  std::uint64_t size() const { return strides_.empty() ? 0 : strides_.back().index + strides_.back().count; }
  std::size_t parts() const { return strides_.size(); }
  std::uint64_t number_of(TaskIndex index) const;
  std::optional<TaskIndex> index_of(std::uint64_t number) const;
  /// Enough to number these tasks.
  TaskNumbers covering(const RangeSet& tasks) const;

  /// The same numbers, for tasks that many places later.
  TaskNumbers shifted_by(TaskIndex places) const;

  bool is_valid() const;
  bool operator==(const TaskNumbers&) const = default;
  SOUK_FIELDS(strides_)

 private:
  std::vector<Stride>::const_iterator stride_of(TaskIndex index) const;

  std::vector<Stride> strides_;
};

}  // namespace souk
