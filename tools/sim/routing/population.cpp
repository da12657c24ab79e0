#include "tools/sim/routing/population.hpp"

#include <algorithm>
#include <array>

namespace souk::sim {
namespace {

constexpr std::uint64_t gigabyte = 1 << 30;
constexpr std::array core_counts{2U, 4U, 4U, 8U, 8U, 8U, 16U, 16U, 32U, 32U, 64U, 128U};
constexpr std::array systems{"debian", "debian", "ubuntu", "rocky"};
constexpr std::array gpus{"t4", "t4", "a100", "h100"};
constexpr std::uint64_t licences = 20;

std::string draw_licence(Random& random) { return "product-" + std::to_string(random.below(licences)); }

const NodeProfile& one_with_an_instrument(Random& random, const std::vector<NodeProfile>& nodes) {
  std::size_t index = random.below(nodes.size());
  for (std::size_t tries = 0; tries < nodes.size() && !nodes[index].labels.contains("instrument"); ++tries)
    index = (index + 1) % nodes.size();
  return nodes[index];
}

}  // namespace

NodeProfile draw_profile(Random& random, std::size_t number) {
  const std::uint32_t cpus = random.pick(core_counts);
  NodeProfile profile{{cpus, cpus * (gigabyte << random.below(4))},
                      {{"arch", random.chance(0.15) ? "arm64" : "x86_64"}, {"os", random.pick(systems)}}};
  if (random.chance(0.1)) profile.labels["gpu"] = random.pick(gpus);
  if (random.chance(0.02)) profile.labels["licence"] = draw_licence(random);
  if (random.chance(0.01)) profile.labels["instrument"] = std::to_string(number);
  return profile;
}

Requirements draw_query(Random& random, const std::vector<NodeProfile>& nodes) {
  switch (random.below(5)) {
    case 0:
      return {1U << random.below(6), gigabyte << random.below(6)};
    case 1:
      return {random.pick(core_counts),
              gigabyte << random.below(8),
              {{"gpu", random.pick(gpus)}, {"os", random.pick(systems)}}};
    case 2:
      return {1U << random.below(5), gigabyte, {{"licence", draw_licence(random)}, {"arch", "x86_64"}}};
    case 3: {
      const NodeProfile& node = one_with_an_instrument(random, nodes);
      return {node.capacity.cpus, node.capacity.memory, node.labels};
    }
    default:
      if (random.chance(0.3)) return {1, 0, {{"licence", "expired"}}};
      if (random.chance(0.3)) return {256};
      // Each part of this is to be had somewhere, which is what misleads a summary.
      return {32,
              128 * gigabyte,
              {{"licence", draw_licence(random)}, {"gpu", random.pick(gpus)}, {"arch", "arm64"}}};
  }
}

}  // namespace souk::sim
