// A world, its network, and hosts that have all been admitted to one grid.
#pragma once

#include <deque>

#include "tools/sim/virtual/virtual_host.hpp"

namespace souk::sim {

/// Members named n0, n1 and so on, with n0 as their gateway. One without endpoints can only dial out.
std::vector<Member> make_members(std::size_t count);
NodeId id_of(const Member& member);
/// The first member's roster. `Roster::copy_for` gives the others' without copying the entries.
Roster make_roster(const std::vector<Member>& members);

struct VirtualGrid {
  /// The hosts are down, so that their programs, disks and file systems can be chosen first.
  VirtualGrid(std::uint64_t seed, const std::vector<Member>& members, const VirtualHost::Setup& setup);

  /// Boots every host that is down.
  void boot();

  World world;
  VirtualNetwork network{world};
  /// In the order of the members.
  std::deque<VirtualHost> hosts;
};

}  // namespace souk::sim
