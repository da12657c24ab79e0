#include "agents/job/task_numbers.hpp"

#include <algorithm>

#include "agents/job/limits.hpp"

namespace souk {

TaskNumbers TaskNumbers::from_one_to(std::uint64_t count) {
  TaskNumbers numbers;
  numbers.append(1, 1, count);
  return numbers;
}

void TaskNumbers::append(std::uint64_t first, std::uint64_t step, std::uint64_t count) {
  if (count == 0) return;
  if (!strides_.empty()) {
    Stride& previous = strides_.back();
    const std::uint64_t gap = first - previous.last();
    if ((previous.count == 1 || previous.step == gap) && (count == 1 || step == gap)) {
      previous.step = gap;
      previous.count += count;
      return;
    }
  }
  strides_.push_back({size(), first, step, count});
}

std::vector<Stride>::const_iterator TaskNumbers::stride_of(TaskIndex index) const {
  const auto after = std::ranges::upper_bound(strides_, index, {}, &Stride::index);
  return after == strides_.begin() ? after : after - 1;
}

std::uint64_t TaskNumbers::number_of(TaskIndex index) const {
  const auto stride = stride_of(index);
  return stride == strides_.end() ? 0 : stride->first + (index - stride->index) * stride->step;
}

std::optional<TaskIndex> TaskNumbers::index_of(std::uint64_t number) const {
  const auto stride = std::ranges::lower_bound(strides_, number, {}, &Stride::last);
  if (stride == strides_.end() || number < stride->first || (number - stride->first) % stride->step != 0) {
    return std::nullopt;
  }
  return stride->index + (number - stride->first) / stride->step;
}

TaskNumbers TaskNumbers::covering(const RangeSet& tasks) const {
  TaskNumbers part;
  for (const Range& range : tasks.ranges()) {
    for (auto stride = stride_of(range.begin); stride != strides_.end() && stride->index < range.end;
         ++stride) {
      if (part.strides_.empty() || part.strides_.back() != *stride) part.strides_.push_back(*stride);
    }
  }
  return part;
}

TaskNumbers TaskNumbers::shifted_by(TaskIndex places) const {
  TaskNumbers shifted = *this;
  for (Stride& stride : shifted.strides_) stride.index += places;
  return shifted;
}

bool TaskNumbers::is_valid() const {
  const auto is_sound = [](const Stride& stride) {
    return stride.step > 0 && stride.count > 0 && stride.first <= limits::task_number &&
           stride.count - 1 <= (limits::task_number - stride.first) / stride.step &&
           stride.index <= limits::task_number;
  };
  const auto overlap = [](const Stride& left, const Stride& right) {
    return left.last() >= right.first || left.index + left.count > right.index;
  };
  return std::ranges::all_of(strides_, is_sound) &&
         std::ranges::adjacent_find(strides_, overlap) == strides_.end();
}

}  // namespace souk
