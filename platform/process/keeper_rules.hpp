// What holds for all the keepers of a node.
#pragma once

#include <cstdint>
#include <string>

namespace souk {

struct KeeperRules {
  /// All that their tasks may use together; 0 for no limit.
  std::uint64_t memory_pool = 0;
  bool low_priority = false;
  /// The cgroup in which each makes one for itself, if the node has been given any.
  std::string cgroup;
};

}  // namespace souk
