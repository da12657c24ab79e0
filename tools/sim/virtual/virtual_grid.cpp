#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::sim {

NodeId id_of(const Member& member) { return node_id_of(member.contact.key); }

std::vector<Member> make_members(std::size_t count) {
  std::vector<Member> members(count);
  for (std::size_t index = 0; index < count; ++index) {
    const std::string name = 'n' + std::to_string(index);
    members[index] = {.contact = {.key = "key of " + name, .endpoints = {"virtual://" + name}, .host = name},
                      .name = name,
                      .seniority = index};
    members[index].gateway = id_of(members.front());
  }
  return members;
}

Roster make_roster(const std::vector<Member>& members) {
  Roster roster(id_of(members.at(0)));
  for (const Member& member : members) roster.merge(member);
  return roster;
}

VirtualGrid::VirtualGrid(std::uint64_t seed, const std::vector<Member>& members,
                         const VirtualHost::Setup& setup)
    : world(seed) {
  const Roster roster = make_roster(members);
  for (const Member& member : members)
    hosts.emplace_back(world, network, roster.copy_for(id_of(member)), setup);
}

void VirtualGrid::boot() {
  for (VirtualHost& host : hosts) host.boot();
}

}  // namespace souk::sim
