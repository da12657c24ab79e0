#include <gtest/gtest.h>

#include <set>

#include "routing/atlas.hpp"
#include "routing/cluster_path.hpp"
#include "routing/election.hpp"
#include "routing/links.hpp"
#include "routing/search.hpp"
#include "tools/sim/routing/population.hpp"

namespace souk {
namespace {

constexpr NodeId first{1};
constexpr NodeId second{2};
constexpr NodeId third{3};
constexpr Instant start{1000s};

Summary summary_of(const NodeProfile& node) {
  return Summary::of_node({node.capacity.cpus, node.capacity.memory}, node.labels);
}

TEST(ClusterPath, AClusterHoldsThePathsBelowItAndNoOtherThatBeginsAlike) {
  EXPECT_EQ(ancestor_of("eu/lab1/rack", 0), "");
  EXPECT_EQ(ancestor_of("eu/lab1/rack", 2), "eu/lab1");
  EXPECT_EQ(ancestor_of("eu", 3), "eu");
  EXPECT_TRUE(lies_in("eu/lab1", ""));
  EXPECT_TRUE(lies_in("eu/lab1", "eu"));
  EXPECT_FALSE(lies_in("eu/lab10", "eu/lab1"));
  EXPECT_FALSE(lies_in("eu", "eu/lab1"));
}

TEST(Summary, NeverHidesANodeThatFitsAndIsExactForOneNode) {
  sim::Random random(1);
  int ruled_out = 0;
  for (int round = 0; round < 200; ++round) {
    std::vector<NodeProfile> nodes;
    Summary all;
    for (std::size_t number = 0; number < 40; ++number)
      all.add(summary_of(nodes.emplace_back(sim::draw_profile(random, number))));
    const Requirements query = sim::draw_query(random, nodes);
    for (const NodeProfile& node : nodes) {
      const bool fits = misfit(query, node.capacity, node.labels).empty();
      ASSERT_EQ(summary_of(node).may_fit(query), fits);
      ASSERT_TRUE(!fits || all.may_fit(query));
    }
    ruled_out += all.may_fit(query) ? 0 : 1;
  }
  EXPECT_GT(ruled_out, 20);
}

TEST(Summary, WithTooManyLabelsStaysSmallAndAdmitsAny) {
  Summary all;
  for (int number = 0; number < 5000; ++number)
    all.add(Summary::of_node({1, 1}, {{"serial", std::to_string(number)}}));
  EXPECT_TRUE(all.labels.empty());
  EXPECT_TRUE(all.may_fit({1, 1, {{"serial", "17"}}}));
  EXPECT_FALSE(all.may_fit({2, 1}));
}

TEST(ShareReach, GoesToFreeCoresFirstThenToLowPricesAndNeverToAMisfit) {
  const Summary dear{.nodes = 3, .lowest_price = 9, .largest = {8}};
  const Summary cheap{.nodes = 3, .lowest_price = 1, .largest = {8}};
  const Summary free{.nodes = 2, .free_cores = 8, .largest = {8}};
  const Summary small{.nodes = 5, .free_cores = 5, .largest = {1}};
  const std::vector branches{&dear, &small, &cheap, &free};
  EXPECT_EQ(share_reach(branches, {.cpus = 2}, 4), (std::vector{0U, 0U, 2U, 2U}));
  EXPECT_EQ(share_reach(branches, {.cpus = 2}, 99), (std::vector{3U, 0U, 3U, 2U}));
}

TEST(Election, PassesOverASilentRouterAndReturnsToItWhenItAnswers) {
  Election election;
  election.set_candidates({first, second, third});
  election.note_asked(first, start);
  EXPECT_EQ(election.winners(start), (std::vector{first, second}));
  const Instant later = start + Election::patience;
  EXPECT_EQ(election.winners(later), (std::vector{second, third}));
  EXPECT_EQ(election.to_ask(later), (std::vector{first, second, third}));
  election.note_answer(first);
  EXPECT_EQ(election.winners(later), (std::vector{first, second}));
}

TEST(Election, GetsPastAHundredDeadCandidatesInAFewRoundsAndThenAsksNoMore) {
  std::vector<NodeId> candidates;
  for (std::uint64_t number = 0; number < 200; ++number) candidates.push_back(NodeId{number});
  Election election;
  election.set_candidates(candidates);
  Instant now = start;
  for (int round = 0; round < 7; ++round, now += Election::patience) {
    for (const NodeId node : election.to_ask(now))
      node < NodeId{100} ? election.note_asked(node, now) : election.note_answer(node);
  }
  EXPECT_EQ(election.winners(now), (std::vector{NodeId{100}, NodeId{101}}));
  EXPECT_EQ(election.to_ask(now).size(), 102);
}

TEST(Atlas, KeepsTheShorterWayAndNeverTellsANeighbourOfAWayThroughItself) {
  Atlas atlas;
  atlas.hear(first, 5ms, {third, {1}, 5ms}, start);
  atlas.hear(second, 1ms, {third, {1}, 2ms}, start);
  atlas.hear(first, 5ms, {third, {1}, 5ms}, start);
  EXPECT_EQ(atlas.beacon_for(first, third).delay, 3ms);
  EXPECT_EQ(atlas.beacon_for(second, third).level(), 0);
}

TEST(Atlas, TakesNoEchoOfALostWayButTakesARealOneSoonAfter) {
  Atlas atlas;
  atlas.hear(first, 1ms, {third, {1}, 1ms}, start);
  atlas.drop_neighbour(first, start);
  atlas.hear(second, 1ms, {third, {1}, 3ms}, start + 100ms);
  EXPECT_EQ(atlas.find(third), nullptr);
  atlas.hear(second, 1ms, {third, {1}, 3ms}, start + 2s);
  EXPECT_NE(atlas.find(third), nullptr);
  atlas.expire(start + 3s + Atlas::lifetime);
  EXPECT_EQ(atlas.find(third), nullptr);
}

TEST(Atlas, HoldsOnlyTheNearestOfEachLevel) {
  Atlas atlas;
  for (std::uint64_t number = 100; number > 0; --number)
    atlas.hear(first, 1ms, {NodeId{number}, {1}, Duration(number)}, start);
  atlas.hear(first, 1ms, {NodeId{999}, {1, 1}, 1s}, start);
  EXPECT_EQ(atlas.routes().size(), Atlas::routers_a_level + 1);
  EXPECT_NE(atlas.find(NodeId{Atlas::routers_a_level}), nullptr);
  EXPECT_NE(atlas.find(NodeId{999}), nullptr);
}

TEST(MeshLinks, OneLinkToAPlaceIsEnough) {
  const MeshLinks links{{first, {9ms, first, true}}, {second, {8ms, first, true}}};
  EXPECT_EQ(surplus_links(links), std::vector{first});
  EXPECT_FALSE(is_worth_a_link(links, {7ms, first}, third));
  EXPECT_TRUE(is_worth_a_link(links, {70ms, second}, third));
}

TEST(MeshLinks, ACrowdedRouterShedsLinksButNeverTheLastToAPlace) {
  MeshLinks links;
  for (std::uint64_t number = 0; number < 100; ++number)
    links[NodeId{number}] = {9ms, NodeId{number % 50}, false, true};
  for (const NodeId node : links_to_shed(links)) links.erase(node);
  std::set<NodeId> places;
  for (const auto& [node, link] : links) places.insert(link.place);
  EXPECT_EQ(links.size(), 50);
  EXPECT_EQ(places.size(), 50);
}

}  // namespace
}  // namespace souk
