#include <fmt/format.h>
#include <gmock/gmock.h>

#include "agents/protocol/job_protocol.hpp"
#include "tools/sim/routing/survey.hpp"

namespace souk::sim {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Duration boot_time = 4s;
constexpr Duration settled = 26s;

/// Sites on a ring round the globe, with a few chords.
Topology ring(int sites) {
  std::string text = "graph [\n";
  for (int site = 0; site < sites; ++site) {
    text += fmt::format("node [ id {} Latitude {} Longitude {} ]\n", site, 30 + site % 3 * 5,
                        site * 360 / sites - 180);
  }
  for (int site = 0; site < sites; ++site) {
    text += fmt::format("edge [ source {} target {} ]\n", site, (site + 1) % sites);
    if (site % 7 == 0) text += fmt::format("edge [ source {} target {} ]\n", site, (site + 3) % sites);
  }
  return parse_topology("ring", text + "]");
}

TEST(Topology, TakesDelaysFromDistanceAndPlacesASiteWithoutCoordinatesAmongItsNeighbours) {
  const Topology topology = parse_topology("line", R"(graph [
    node [ id 0 Latitude 0 Longitude 0 ] node [ id 1 ] node [ id 2 Latitude 0 Longitude 18 ]
    edge [ source 0 target 1 ] edge [ source 1 target 2 ] edge [ source 2 target 1 ] ])");
  // Nine degrees of the equator are 1,000 km.
  EXPECT_NEAR(in_seconds(topology.links[0][1].value_or(0s)), 0.0055, 0.00001);
  EXPECT_EQ(topology.links[0][1], topology.links[2][1]);
  EXPECT_EQ(topology.links[0][2], std::nullopt);
}

TEST(Topology, NamesAFileThatIsNotGml) {
  EXPECT_THAT([] { parse_topology("net.gml", "graph [ node ["); },
              ThrowsMessage<Error>(HasSubstr("net.gml is not a GML network")));
}

TEST(Topology, KeepsTheLargestPieceOfANetworkAndCountsWhatItLeftOut) {
  const Topology topology = parse_topology(
      "pieces", "graph [ node [ id 0 ] node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]");
  ASSERT_EQ(topology.size(), 2);
  EXPECT_EQ(topology.links[0][1], 500us);
  EXPECT_EQ(topology.left_out, 1);
  EXPECT_EQ(topology.unplaced, 3);
}

TEST(Routing, EveryMatchIsFoundAndReachedByAShortPathFromSmallTables) {
  WideGrid grid(1, ring(24), 1500, boot_time);
  grid.world().run_for(settled);
  const QueryFigures figures = run_queries(grid, 500);
  EXPECT_GT(figures.with_match, 250);
  EXPECT_LT(figures.with_match, 500);
  EXPECT_EQ(figures.found_share, 1);
  EXPECT_EQ(figures.wrong + figures.unreached, 0);
  EXPECT_GT(figures.relayed_stretch_mean, 1);
  EXPECT_LE(figures.relayed_stretch_mean, 1.15);
  EXPECT_LT(figures.messages_per_query, 50);
  const TableFigures tables = read_tables(grid);
  EXPECT_LE(tables.entries_max, 200);
  EXPECT_EQ(tables.tops, 1);
  EXPECT_LE(figures.hops_max, 2 * tables.levels - 1);
  for (const char* event : {"cluster split", "request backed out", "path found"})
    EXPECT_GT(grid.world().count_of(event), 0) << event;
}

TEST(Routing, RecoversWithinTwoLeasesWhenATenthOfTheNodesAndTheTopRouterDie) {
  WideGrid grid(2, ring(24), 800, boot_time);
  grid.world().run_for(settled);
  EXPECT_GT(kill_nodes(grid, 0.1), 1);
  grid.world().run_for(NodeProfile().lease);
  EXPECT_GE(run_queries(grid, 400).found_share, 0.99);
  EXPECT_EQ(read_tables(grid).tops, 1);
  EXPECT_GT(grid.world().count_of("standby took over"), 0);
}

TEST(Routing, ClustersMergeWhenMostNodesHaveLeft) {
  WideGrid grid(3, ring(3), 900, boot_time);
  grid.world().run_for(settled);
  const TableFigures before = read_tables(grid);
  for (int wave = 0; wave < 4; ++wave) {
    kill_nodes(grid, 0.23);
    grid.world().run_for(20s);
  }
  grid.world().run_for(40s);
  const TableFigures after = read_tables(grid);
  EXPECT_LT(after.routers * 3, before.routers);
  EXPECT_LT(after.levels, before.levels);
  EXPECT_EQ(run_queries(grid, 200).found_share, 1);
}

TEST(Routing, AJobRunsAcrossManyRelaysAndOutlivesTheDeathOfAllOfThem) {
  WideGrid grid(4, ring(24), 480, boot_time);
  VirtualHost& home = grid.hosts()[100];
  const auto distance = [&](VirtualHost& host) { return grid.shortest_delay(home.id(), host.id()); };
  const auto worker = std::ranges::max_element(grid.hosts().begin() + 100, grid.hosts().end(), {}, distance);
  const Labels wanted{{"telescope", "yes"}};
  grid.profiles().at(worker - grid.hosts().begin()).labels = wanted;
  worker->programs.behaviour = [](const RunFacts&) { return Program{.run_time = 70s}; };
  grid.world().run_for(settled);
  std::set<NodeId> relays;
  grid.network().tap = [&](const Bytes& bytes) {
    const auto packet = unpack<Packet>(bytes);
    if (!packet.mail.empty()) relays.insert(packet.path.begin(), packet.path.end());
  };
  Submit job{{.recipe = {.command = {"work"}}, .numbers = TaskNumbers::from_one_to(1)}};
  job.spec.recipe.needs.requirements.labels = wanted;
  const JobId id =
      home.client().ask_for<Submitted>(address_at(home.id(), kinds::desk), job).value_or(Submitted{}).job;
  grid.world().run_for(5s);
  grid.network().tap = nullptr;
  ASSERT_EQ(worker->processes().run_count(), 1);
  ASSERT_GE(relays.size(), 6);
  for (VirtualHost& host : grid.hosts()) {
    if (relays.contains(host.id())) host.crash();
  }
  grid.world().run_for(70s);
  EXPECT_EQ(home.client().ask_for<JobStatus>({home.id(), id}, AskStatus{}).value_or(JobStatus{}).state,
            State::done);
  EXPECT_EQ(grid.world().count_of("lease lapsed"), 0);
}

}  // namespace
}  // namespace souk::sim
