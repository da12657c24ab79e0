// Brings one host after another into the grid, over ssh.
#pragma once

#include "tools/cli/deploy/host_order.hpp"
#include "tools/cli/deploy/program_copy.hpp"
#include "tools/cli/deploy/ssh.hpp"
#include "tools/client/state_directory.hpp"

namespace souk {

class Rollout {
 public:
  /// It adds an invitation and the grid's nodes to `order`. Throws Error if no host could join.
  Rollout(StateDirectory directory, HostOrder order);

  /// Returns what became of the host's node, once that answers the grid. Threads may call it at once.
  /// Throws Error.
  std::string deploy_to(const SshHost& host);

 private:
  void copy_program_to(const SshHost& host, const std::string& system);

  StateDirectory directory_;
  HostOrder order_;
  ProgramCopy program_;
};

}  // namespace souk
