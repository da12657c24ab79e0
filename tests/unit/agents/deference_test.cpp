#include "agents/resource/deference.hpp"

#include <gtest/gtest.h>

#include "agents/resource/speedometer.hpp"

namespace souk::test {
namespace {

TEST(Deference, TasksLeaveTheCoresThatOthersWantUntilThoseAreDone) {
  EXPECT_EQ(cores_to_yield({.cores = 8, .load = 2.8, .task_load = 5.2}, 8, 0), 3);
  EXPECT_EQ(cores_to_yield({.cores = 8, .load = 3, .task_load = 0.1}, 8, 3), 3);
  EXPECT_EQ(cores_to_yield({.cores = 8, .load = 0.2, .task_load = 5}, 8, 3), 0);
  EXPECT_EQ(cores_to_yield({.cores = 8, .load = 7.6, .task_load = 0.4}, 8, 0), 7);
}

TEST(Deference, NothingIsYieldedThatIsNotInAnybodysWay) {
  EXPECT_EQ(cores_to_yield({.cores = 8, .load = 4, .task_load = 4}, 4, 0), 0);
  EXPECT_EQ(cores_to_yield({.cores = 8, .load = 8}, 8, 0), 0);
  EXPECT_EQ(cores_to_yield({.cores = 8, .load = 2, .task_load = 6, .node_load = 2}, 8, 0), 0);
}

TEST(Speedometer, NodesThatDifferOnlyByNoiseOfferTheSameSpeed) {
  const std::vector<std::pair<double, double>> measured_and_offered{
      {1.49, 1.49}, {0, 1}, {1.51, 1.49}, {1.38, 1.49}, {0.9, 1}, {1.1, 1}, {0.5, 0.5}, {2.2, 2.2}};
  Roster roster(NodeId{});
  for (const auto& [measured, offered] : measured_and_offered) {
    const std::uint64_t place = roster.members().size();
    roster.merge(Member{.contact = {std::to_string(place)}, .seniority = place, .speed = measured});
  }
  for (const auto& [node, member] : roster.members())
    EXPECT_EQ(speed_among_peers(roster.copy_for(node)), measured_and_offered[member.seniority].second);
}

}  // namespace
}  // namespace souk::test
