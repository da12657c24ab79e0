// The node options that make a gateway, and describe its pilots.
#pragma once

#include "tools/daemon/batch/batch_system.hpp"

namespace souk {

struct Setting;

struct GatewayOptions {
  /// Empty for a node that is no gateway.
  std::string system;
  std::uint32_t limit = 4;
  Capacity pilot{.cpus = 1};
  Duration lifetime = 1h;
  Duration idle_exit = 1min;
  /// By default, the gateway's own program, and a folder in its state directory.
  std::string program;
  std::string directory;
  std::vector<BatchOption> options;

  bool operator==(const GatewayOptions&) const = default;
};

/// Returns false if the setting is not one of these. Throws Error for a bad value.
bool apply_to_gateway(GatewayOptions& options, const Setting& setting);
/// Throws Error unless they make sense together.
void check_gateway(const GatewayOptions& options);
/// The shortest that mean the same.
std::vector<Setting> gateway_settings(const GatewayOptions& options);

/// For a lifetime or an idle limit. Throws Error.
Duration parse_span(const Setting& setting);

}  // namespace souk
