#include "tools/daemon/batch/pilot_script.hpp"

#include <fmt/format.h>

#include "agents/gateway/gateway.hpp"
#include "agents/job/shell_script.hpp"

namespace souk {
namespace {

/// Leaves room for the pilot's number.
constexpr std::size_t max_name_stem = 48;

NodeOptions options_of_pilot(const NodeOptions& options, const Member& gateway, std::uint64_t number) {
  const GatewayOptions& batch = options.gateway;
  NodeOptions pilot{.name = fmt::format("{}-p{}", gateway.name.substr(0, max_name_stem), number),
                    .cluster = gateway.group,
                    .cpus = batch.pilot.cpus,
                    .cache = options.cache,
                    .labels = options.labels,
                    .lease = options.lease,
                    .floor_price = options.floor_price,
                    .only_accounts = options.only_accounts};
  if (batch.pilot.memory > 0) pilot.memory = batch.pilot.memory;
  if (pilot.only_accounts.empty()) pilot.only_accounts = {gateway.owner};
  pilot.labels[gateway_label] = gateway.name;
  pilot.shared_paths = options.shared_paths;
  // Other work on its host is the batch system's concern, as are the GPUs that it has not asked for.
  pilot.low_priority = false;
  if (batch.pilot.gpus == 0) pilot.gpus.emplace();
  pilot.lifetime = batch.lifetime;
  pilot.idle_exit = batch.idle_exit;
  return pilot;
}

}  // namespace

/// With exec, the batch system's SIGTERM reaches the node itself, and only once.
std::string pilot_script(const NodeOptions& options, const Member& gateway, std::uint64_t number,
                         const std::string& invitation) {
  std::string script = fmt::format("#!/bin/sh\nSOUK_JOIN={}\nexport SOUK_JOIN\nexec {} node --throwaway",
                                   shell_quote(invitation), shell_quote(options.gateway.program));
  for (const Setting& setting : settings_of(options_of_pilot(options, gateway, number)))
    script += ' ' + shell_quote(fmt::format("--{}={}", setting.key, setting.value));
  return script + '\n';
}

}  // namespace souk
