// Runs shell scripts on other hosts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platform/core/descriptor.hpp"
#include "platform/core/time.hpp"
#include "tools/client/spawn.hpp"

namespace souk {

/// Throws Error unless it is a name that ssh, and any ProxyCommand, will take for nothing but a host.
void require_host_name(const std::string& host);

struct SshOutcome {
  bool has_succeeded = false;
  /// The end of its output and errors together, with whatever the host's login scripts printed.
  std::vector<std::string> lines;

  /// The last words, which are the likeliest to say what went wrong.
  std::string complaint() const;
};

struct SshHost {
  std::string name;
  /// For ssh itself.
  std::vector<std::string> options;
  Instant deadline;

  /// The script reads the whole of the file `input`. It must be one line without ', \ or !, which mean
  /// different things to different login shells. Throws Error if ssh fails, or the deadline passes.
  SshOutcome run(const std::string& script, const Descriptor& input) const;
};

}  // namespace souk
