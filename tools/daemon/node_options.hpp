// A node's options, from the command line or a TOML file.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agents/job/needs.hpp"
#include "tools/daemon/batch/gateway_options.hpp"

namespace souk {

/// One option as it was written.
struct Setting {
  std::string key;
  std::string value;
  /// For errors: "--cpus", or a file, line and key.
  std::string origin;
};
/// A later one overrides an earlier.
using Settings = std::vector<Setting>;

struct NodeOptions {
  /// Without these two, a node keeps what it had.
  std::optional<std::string> name;
  std::optional<std::string> cluster;
  std::string listen;
  std::string invitation;
  std::optional<std::uint32_t> cpus;
  std::optional<std::uint64_t> memory;
  std::optional<std::uint64_t> cache;
  Labels labels;
  Duration lease = 30s;
  /// Without one, the node sets its own.
  std::optional<double> floor_price = 0;
  std::set<std::string> only_accounts;
  /// Without one, it is measured.
  std::optional<double> speed;
  double booking_share = NodeProfile().booking_share;
  /// Zero for no limit.
  Duration lifetime{};
  Duration idle_exit{};
  GatewayOptions gateway;
  /// Without these, all that the process is allowed.
  std::optional<std::vector<std::string>> gpus;
  /// Without it, low but in a batch allocation.
  std::optional<bool> low_priority;
  Duration when_idle{};
  std::set<std::string> shared_paths;
  /// For `souk node` alone.
  bool is_throwaway = false;
  /// For `souk up` alone.
  std::uint32_t nodes = 1;

  bool operator==(const NodeOptions&) const = default;
};

/// Throws Error for an unknown key or a bad value.
NodeOptions interpret(const Settings& settings);
/// The shortest settings that mean the same, less the invitation, which is a secret and is needed only once.
Settings settings_of(const NodeOptions& options);

/// What a node with these options sells on this host.
NodeProfile profile_of(const NodeOptions& options);

}  // namespace souk
