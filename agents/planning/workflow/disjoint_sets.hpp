// Numbers that are joined into sets.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace souk::planning {

class DisjointSets {
 public:
  explicit DisjointSets(std::uint32_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  /// The member that stands for the set.
  std::uint32_t root(std::uint32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  /// The root of `keeper` stands for both.
  void join(std::uint32_t keeper, std::uint32_t other) {
    const std::uint32_t kept = root(keeper);
    parents_[root(other)] = kept;
  }

 private:
  std::vector<std::uint32_t> parents_;
};

}  // namespace souk::planning
