// Puts tasks behind the host's other processes.
//
// Linux divides the processor among sessions first ("autogroups"), and only then by niceness. So a session
// has a niceness of its own, and a task that starts a new session is back at the usual one.
#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

namespace souk {

/// For processor and disk. Children inherit it.
void lower_own_priority();
bool has_low_priority();

/// That of the process. Returns false if it is worth trying again: only root may do this more than ten times
/// a second.
bool lower_session(pid_t process);

/// Lowers the sessions that a run's processes have started, if this process has low priority itself.
class SessionWatch {
 public:
  void look_at(const std::vector<pid_t>& processes);

 private:
  std::set<pid_t> lowered_;
};

}  // namespace souk
