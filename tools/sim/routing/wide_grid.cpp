#include "tools/sim/routing/wide_grid.hpp"

#include "agents/staff.hpp"
#include "tools/sim/routing/population.hpp"

namespace souk::sim {
namespace {

struct Arrival {
  std::size_t site;
  /// The position of the site that it was reached from.
  std::size_t from;
};

std::vector<Arrival> breadth_first(const Topology::Delays& direct, std::vector<bool> passed) {
  std::vector<Arrival> order{{0, 0}};
  passed[0] = true;
  for (std::size_t position = 0; position < order.size(); ++position) {
    for (std::size_t site = 0; site < direct.size(); ++site) {
      if (passed[site] || !direct[order[position].site][site]) continue;
      passed[site] = true;
      order.push_back({site, position});
    }
  }
  return order;
}

}  // namespace

WideGrid::WideGrid(std::uint64_t seed, const Topology& topology, std::size_t nodes, Duration boot_time)
    : shortest_(topology.shortest(std::vector(topology.size(), true))) {
  const std::size_t used = std::min(nodes, topology.size());
  std::vector<bool> is_empty(topology.size(), true);
  for (std::size_t index = 0; index < used; ++index) is_empty[index * topology.size() / used] = false;
  direct_ = topology.shortest(is_empty);
  const std::vector<Arrival> order = breadth_first(direct_, is_empty);
  Random random(~seed);
  std::vector<Member> members = make_members(nodes);
  for (std::size_t index = 0; index < nodes; ++index) {
    const std::size_t inviter =
        index < used ? order[index].from : index % used + used * random.below(index / used);
    members[index].gateway = id_of(members[inviter]);
    members[index].group = "default";
    sites_.push_back(order[index % used].site);
    profiles_.push_back(draw_profile(random, index));
    index_of_[id_of(members[index])] = index;
  }
  grid_ = std::make_unique<VirtualGrid>(seed, members, [this](VirtualHost& host) {
    staff_node(host.container(), host.roster(), profiles_[index_of_.at(host.id())]);
  });
  network().connects = [this](NodeId from, NodeId to) { return connects(from, to); };
  network().delay = [this](NodeId from, NodeId to) {
    return direct_[site_of(from)][site_of(to)].value_or(0s) + local_delay;
  };
  for (std::size_t index = 0; index < nodes; ++index) {
    world().at(boot_time * index / nodes, [this, index] { hosts()[index].boot(); });
  }
}

Duration WideGrid::shortest_delay(NodeId from, NodeId to) const {
  return shortest_[site_of(from)][site_of(to)].value_or(0s) + local_delay;
}

}  // namespace souk::sim
