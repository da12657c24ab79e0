#include "tools/daemon/node_share.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/core/error.hpp"
#include "platform/core/log.hpp"
#include "platform/guest/agent_library.hpp"
#include "platform/process/memory_cgroups.hpp"
#include "tools/client/environment.hpp"

namespace souk {
namespace {

std::uint64_t memory_for_sale() { return own_allowance().memory - headroom_in(own_allowance().memory); }

}  // namespace

const Allowance& own_allowance() {
  static const Allowance allowance = find_allowance("/", allowed_cores().size(), own_environment());
  return allowance;
}

std::vector<Gpu> gpus_of(const NodeOptions& options) {
  if (!options.gpus) return own_allowance().gpus;
  const std::vector<Gpu> installed = installed_gpus("/");
  std::vector<Gpu> gpus = gpus_named(*options.gpus, installed);
  for (const Gpu& gpu : gpus) {
    // Without NVIDIA's driver, and for the slices of a GPU, there is only the user's word.
    const bool is_known = !gpu.device.empty() && std::ranges::count(gpus, gpu.device, &Gpu::device) == 1;
    if (is_known || installed.empty() || gpu.name.starts_with("MIG-")) continue;
    throw Error(
        Fault::input,
        fmt::format(
            "--gpus names {}, which is not here or is named twice; this host's are numbered from 0 to {}",
            gpu.name, installed.size() - 1));
  }
  return gpus;
}

NodeProfile profile_of(const NodeOptions& options) {
  const Allowance& host = own_allowance();
  const GatewayOptions& gateway = options.gateway;
  // A gateway's host is usually one that a cluster's users share.
  NodeProfile profile{.capacity = {options.cpus.value_or(gateway.system.empty() ? host.cpus : 0),
                                   options.memory.value_or(memory_for_sale()), options.speed.value_or(1)},
                      .labels = options.labels,
                      .lease = options.lease,
                      .floor_price = options.floor_price,
                      .only_accounts = options.only_accounts,
                      .booking_share = options.booking_share,
                      .yields = options.low_priority.value_or(!host.is_allocated),
                      .when_idle = options.when_idle,
                      .lifetime = options.lifetime,
                      .idle_exit = options.idle_exit,
                      .is_throwaway = options.is_throwaway};
  profile.labels.emplace(architecture_label, own_architecture());
  if (profile.is_transient()) profile.booking_share = 0;
  if (!gateway.system.empty())
    profile.batch = {gateway.system, gateway.limit,    gateway.pilot,
                     profile.labels, gateway.lifetime, gateway.idle_exit};
  for (const Gpu& gpu : gpus_of(options)) profile.gpu_names.push_back(gpu.name);
  profile.capacity.gpus = profile.gpu_names.size();
  profile.measures_speed = !options.speed && profile.capacity.cpus > 0;
  return profile;
}

KeeperRules prepare_keeper_rules(const NodeProfile& profile) {
  const std::uint64_t memory = profile.capacity.memory;
  KeeperRules rules{memory, profile.yields, take_over_cgroup(own_allowance().cgroup, memory)};
  if (!rules.cgroup.empty()) log_info("memory limits are enforced by the cgroup {}", rules.cgroup);
  return rules;
}

void divide_host(NodeOptions& options, unsigned number) {
  options.cpus = options.cpus.value_or(std::max(1U, own_allowance().cpus / options.nodes));
  options.memory = options.memory.value_or(memory_for_sale() / options.nodes);
  // Unlike cores, GPUs are dealt out even if they were named, since no two nodes can have the same.
  const std::vector<Gpu> gpus = gpus_of(options);
  options.gpus.emplace();
  for (std::size_t index = number - 1; index < gpus.size(); index += options.nodes)
    options.gpus->push_back(gpus[index].name);
}

}  // namespace souk
