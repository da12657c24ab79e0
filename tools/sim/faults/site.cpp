#include "tools/sim/faults/site.hpp"

#include <array>

#include "agents/staff.hpp"

namespace souk::sim {
namespace {

std::vector<Member> draw_members(std::uint64_t seed) {
  constexpr std::array clusters{"eu/a", "eu/a", "eu/b", "us"};
  Random random(~seed);
  std::vector<Member> members = make_members(2 + random.below(4));
  // One node fits every job, so that all of them can finish.
  const Member* roomy = &random.pick(members);
  for (Member& member : members) {
    member.group = random.pick(clusters);
    member.owner = random.pick(Site::accounts);
    member.cores = static_cast<std::uint32_t>(&member == roomy ? 2 + random.below(3) : random.below(4));
    if (&member != &members.front() && random.chance(0.2)) member.contact.endpoints.clear();
  }
  return members;
}

}  // namespace

Site::Site(std::uint64_t seed, Narrator narrator)
    : narrator_(std::move(narrator)), grid_(seed, draw_members(seed), [this](VirtualHost& host) {
        Node& own = node(host.id());
        for (const char* name : accounts) host.roster().merge(Person{.name = name, .revision = 1});
        own.is_vacant = staff_node(host.container(), host.roster(), own.profile).is_vacant;
      }) {
  shared_files_->directories[shared_directory] = 1;
  // A small one makes even these few nodes split their clusters.
  const std::uint32_t fan_out = random().chance(0.3) ? 3 : NodeProfile().fan_out;
  const std::vector<Member> members = draw_members(seed);
  const std::size_t roomy = std::ranges::max_element(members, {}, &Member::cores) - members.begin();
  has_floors_ = random().chance(0.25);
  for (std::size_t index = 0; index < hosts().size(); ++index) {
    VirtualHost& host = hosts()[index];
    const std::uint32_t cpus = members[index].cores;
    std::optional<double> floor = has_floors_ ? 2 * random().fraction() : 0;
    if (random().chance(0.2)) floor.reset();
    const Node& own =
        nodes_[host.id()] = {.name = fmt::format("n{}", index),
                             .profile = {{cpus, memory_a_node}, {}, random().between(2s, 6s), fan_out, floor},
                             .sees_shared_directory = index == roomy || random().chance(0.85)};
    if (own.sees_shared_directory) {
      host.file_system = shared_files_;
    } else {
      host.file_system->directories[shared_directory] = 2 + index;
    }
    narrate("{} has {} cpus, a lease of {:.1f} s and {} directory", own.name, cpus,
            in_seconds(own.profile.lease), own.sees_shared_directory ? "the shared" : "its own");
  }
  const Duration delay = random().chance(0.2) ? random().between(5ms, 60ms) : 200us;
  network().delay = [delay](NodeId, NodeId) { return delay; };
}

std::uint32_t Site::all_cpus() const {
  std::uint32_t cpus = 0;
  for (const auto& [id, own] : nodes_) cpus += own.profile.capacity.cpus;
  return cpus;
}

}  // namespace souk::sim
