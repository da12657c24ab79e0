// Tells a user who waits for a job when the gateways that could run it fail to start pilots.
#pragma once

#include <map>

#include "tools/client/job_handle.hpp"

namespace souk {

class PilotWatch {
 public:
  /// To be called often. Gives each failure once, as a sentence. In a grid with no gateway it asks only once.
  std::vector<std::string> news(JobHandle& job);

 private:
  static constexpr Duration first_gap = 3s;

  Duration gap_ = first_gap;
  Instant ask_at_ = HostClock().now() + first_gap;
  std::map<NodeId, std::string> told_;
};

}  // namespace souk
