// The ready tasks that wait at one node, by kind and urgency.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "agents/planning/workflow/terms.hpp"

namespace souk::planning {

struct Turn {
  double urgency = 0;
  TaskIndex task = none;

  /// The one that goes first is the lesser.
  bool operator<(const Turn& other) const {
    return urgency != other.urgency ? urgency > other.urgency : task < other.task;
  }
};

class Queue {
 public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  void add(std::uint32_t kind, Turn turn) {
    lane(kind).insert(turn);
    ++size_;
  }
  void remove(std::uint32_t kind, Turn turn) { size_ -= lane(kind).erase(turn); }

  /// The first and the last task of the kinds that `is_wanted`; none if there are none.
  template <class Test>
  std::pair<TaskIndex, TaskIndex> ends(Test is_wanted) const {
    Turn first{.urgency = -forever};
    Turn last{.urgency = forever};
    for (const Lane& lane : lanes_) {
      if (lane.turns.empty() || !is_wanted(lane.kind)) continue;
      first = std::min(first, *lane.turns.begin());
      last = std::max(last, *lane.turns.rbegin());
    }
    return {first.task, last.task};
  }
  TaskIndex first() const {
    return ends([](std::uint32_t /*kind*/) { return true; }).first;
  }

 private:
  struct Lane {
    std::uint32_t kind = 0;
    std::set<Turn> turns;
  };

  std::set<Turn>& lane(std::uint32_t kind) {
    auto found = std::ranges::find(lanes_, kind, &Lane::kind);
    if (found == lanes_.end())
      found = std::ranges::find_if(lanes_, [](const Lane& lane) { return lane.turns.empty(); });
    Lane& lane = found == lanes_.end() ? lanes_.emplace_back() : *found;
    lane.kind = kind;
    return lane.turns;
  }

  std::vector<Lane> lanes_;
  std::size_t size_ = 0;
};

}  // namespace souk::planning
