// The part of its host that a node sells: what its options say, or else what its process is allowed.
#pragma once

#include "platform/host/allowance.hpp"
#include "platform/process/keeper_rules.hpp"
#include "tools/daemon/node_options.hpp"

namespace souk {

/// This process's, as it was when first asked for.
const Allowance& own_allowance();

std::vector<Gpu> gpus_of(const NodeOptions& options);
/// Takes over the process's cgroup, if that is delegated.
KeeperRules prepare_keeper_rules(const NodeProfile& profile);

/// Gives node `number`, from 1, its part of what `options.nodes` nodes have together.
void divide_host(NodeOptions& options, unsigned number);

}  // namespace souk
