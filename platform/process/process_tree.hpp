// The descendants of this process. As a subreaper it keeps them all, whatever session they move to.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace souk {

class ProcessTree {
 public:
  /// Leaves out zombies, and the children in `spared` with all that descend from them.
  std::vector<pid_t> descendants(const std::set<pid_t>& spared = {});

  /// For polling: it goes through all processes only if the host has made one since, or now and then.
  const std::vector<pid_t>& recent_descendants();

  void signal_all(int signal);
  /// Looks again until no new process turns up, since one may fork between the look and the signal.
  void signal_until_stable(int signal, const std::set<pid_t>& spared = {});
  /// Returns when this process has no child left.
  void kill_and_reap();

 private:
  /// Processes known to be someone else's, with the inode that tells them from a later holder of the id.
  std::map<pid_t, ino_t> strangers_;
  std::vector<pid_t> recent_;
  std::string newest_process_;
  int searches_saved_ = 0;
};

/// In bytes, without the pages of files, which the kernel can take back. Unless `exact`, which is slow, a
/// page counts once for each process that shares it.
std::uint64_t memory_of(const std::vector<pid_t>& processes, bool exact);

}  // namespace souk
