#include "agents/planning/workflow/conductor.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "tools/sim/virtual/random.hpp"
#include "tools/sim/workflow/experiment.hpp"
#include "tools/sim/workflow/shapes.hpp"

namespace souk::planning {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;
using Placements = std::map<TaskIndex, NodeIndex>;

constexpr DagTask guess{.is_guess = true};

Dag independent(std::uint32_t count, const DagTask& task = guess) {
  return {.tasks = std::vector(count, task)};
}

Dag chain(std::uint32_t count) {
  Dag dag = independent(count);
  for (TaskIndex task = 1; task < count; ++task)
    dag.files.push_back({.producer = task - 1, .consumers = {task}});
  return dag;
}

Conductor on_nodes(Dag dag, std::uint32_t nodes, std::uint32_t cores = 1) {
  return sim::conductor_on({.nodes = std::vector(nodes, NodeOffer{.cores = cores})}, std::move(dag));
}

Placements send(Conductor& conductor, Seconds now = 0) {
  while (conductor.is_planning()) conductor.plan();
  Placements sent;
  for (const Batch& batch : conductor.dispatch(now).batches)
    for (const TaskIndex task : batch.tasks) sent[task] = batch.node;
  return sent;
}

TEST(Clusters, SplitAtTheWidestGapBetweenLinkSpeeds) {
  const Clusters clusters(
      {.listed = {{0, 1, 100e6}, {1, 2, 120e6}, {3, 4, 90e6}, {2, 3, 4e6}}, .otherwise = 5e6});
  EXPECT_EQ(clusters.of(0), clusters.of(2));
  EXPECT_EQ(clusters.of(3), clusters.of(4));
  EXPECT_EQ(clusters.speed(clusters.of(0), clusters.of(4)), 4e6);
  EXPECT_EQ(Clusters({.listed = {{0, 1, 100e6}, {2, 3, 80e6}}, .otherwise = 60e6}).count(), 1);
}

TEST(Conductor, StartsTheLongestPathFirst) {
  Dag dag = independent(3);
  dag.tasks[2].needs = {1};
  Conductor conductor = on_nodes(dag, 1);
  EXPECT_EQ(send(conductor), (Placements{{1, 0}}));
}

TEST(Conductor, KeepsAChainOnTheNodeWhereItReallyRuns) {
  Conductor conductor = on_nodes(chain(6), 4);
  const NodeIndex other = (send(conductor).at(0) + 1) % 4;
  for (TaskIndex task = 1; task < 6; ++task) {
    conductor.done(task - 1, other, 1);
    EXPECT_EQ(send(conductor, task), (Placements{{task, other}}));
  }
}

TEST(Conductor, SendsTasksInBatchesOnceTheyProveTiny) {
  Conductor conductor = on_nodes(independent(5000), 2);
  const Placements first = send(conductor);
  ASSERT_THAT(first, SizeIs(2));
  for (const auto& [task, node] : first) conductor.done(task, node, 0.001);
  EXPECT_GT(send(conductor, 0.01).size(), 400);
  EXPECT_EQ(conductor.plans_made(), 2);
}

TEST(Conductor, GivesAnIdleNodeWhatWaitsBehindASlowTask) {
  Conductor conductor = on_nodes(independent(6), 2);
  auto [task, node] = std::pair<TaskIndex, NodeIndex>(*send(conductor).begin());
  for (int ended = 1; ended < 5; ++ended) {
    conductor.done(task, node, 1);
    const Placements next = send(conductor, 1.1 * ended);
    ASSERT_THAT(next, ElementsAre(testing::Pair(testing::_, node)));
    task = next.begin()->first;
  }
}

TEST(Conductor, HoldsAKindToItsLimitAndToTheNodesThatAcceptIt) {
  Dag dag = independent(5, {.kind = 1, .is_guess = true});
  dag.limits = {0, 2};
  Conductor conductor(dag);
  conductor.offer(0, {.cores = 8, .accepts = {true, false}});
  EXPECT_THAT(send(conductor), IsEmpty());
  EXPECT_THAT(conductor.wanted_kinds(), ElementsAre(1));
  conductor.offer(1, {.cores = 8});
  EXPECT_EQ(send(conductor), (Placements{{0, 1}, {1, 1}}));
  conductor.done(0, 1, 1);
  EXPECT_EQ(send(conductor, 1), (Placements{{2, 1}}));
}

TEST(Conductor, PassesABarrierOnlyWhenAllBeforeItAreDone) {
  Conductor conductor =
      on_nodes({.tasks = {guess, guess, {.cores = 0, .needs = {0, 1}}, {.needs = {2}}}}, 1, 4);
  EXPECT_THAT(send(conductor), SizeIs(2));
  conductor.done(0, 0, 1);
  EXPECT_THAT(send(conductor, 1), IsEmpty());
  conductor.done(1, 0, 1);
  EXPECT_EQ(send(conductor, 1), (Placements{{3, 0}}));
}

TEST(Conductor, StopsOnlyTheDependentsOfAFailure) {
  Dag dag = chain(2);
  dag.tasks.insert(dag.tasks.end(), {{.cores = 0, .needs = {1}}, {.needs = {2}}, guess});
  Conductor conductor = on_nodes(dag, 1);
  EXPECT_THAT(conductor.failed(0), UnorderedElementsAre(1, 3));
  EXPECT_EQ(send(conductor), (Placements{{4, 0}}));
}

TEST(Conductor, ResumesAndRemakesOnlyTheLostFilesThatAreNeeded) {
  Conductor conductor = on_nodes(chain(5), 2);
  for (TaskIndex task = 0; task < 4; ++task) conductor.already_done(task);
  conductor.copy_gained(1, 1);
  const Orders orders = conductor.dispatch(0);
  EXPECT_THAT(orders.reopened, UnorderedElementsAre(2, 3));
  ASSERT_THAT(orders.batches, SizeIs(1));
  EXPECT_EQ(orders.batches[0].node, 1);
  EXPECT_THAT(orders.batches[0].tasks, ElementsAre(2));
}

TEST(Conductor, DispatchesWhileALargePlanIsMadeInSlices) {
  Conductor conductor =
      sim::conductor_on(sim::default_platform(), sim::make_dag(sim::Shape::mesh, 40'000, 1e6, 1));
  conductor.plan();
  EXPECT_TRUE(conductor.is_planning());
  EXPECT_THAT(conductor.dispatch(0).batches, SizeIs(16));
}

/// A workflow whose tasks end in a random order, while nodes are lost and come back empty.
class Storm {
 public:
  explicit Storm(std::uint64_t seed)
      : random_(seed), dag_(dag_for(seed)), graph_(dag_), conductor_(sim::conductor_on(platform_, dag_)) {
    conductor_.offer(0, {});
    copies_.emplace(graph_.files() - 1, 0);
  }

  void run() {
    for (Seconds now = 0; done_.size() < graph_.tasks() && !testing::Test::HasFailure(); now += 0.001) {
      ASSERT_LT(now, 5) << "it has stalled";
      conductor_.plan(300);
      obey(conductor_.dispatch(now));
      if (now < 0.3 && random_.chance(0.05)) replace(1 + random_.below(platform_.nodes.size() - 1));
      if (!out_.empty()) end(*std::next(out_.begin(), random_.below(out_.size())));
    }
    EXPECT_LE(conductor_.plans_made(), 17);
  }
  std::size_t reopened() const { return reopened_; }

 private:
  static constexpr std::uint32_t limit = 3;

  static Dag dag_for(std::uint64_t seed) {
    Dag dag = sim::make_dag(static_cast<sim::Shape>(seed % sim::shape_names.size()), 60, 1e4, seed);
    for (TaskIndex task = 0; task < dag.tasks.size(); ++task) {
      dag.tasks[task] = {.seconds = 0.01,
                         .cores = 1 + task % 7 / 6,
                         .kind = task % 2,
                         .step = task / 10,
                         .is_guess = seed % 2 == 0};
      if (task % 9 == 8) dag.tasks[task].needs = {task - 5};
    }
    dag.limits = {0, limit};
    return dag;
  }

  void obey(const Orders& orders) {
    for (const TaskIndex task : orders.reopened) EXPECT_EQ(done_.erase(task), 1);
    reopened_ += orders.reopened.size();
    for (const Batch& batch : orders.batches) {
      EXPECT_NE(batch.node, 0);
      for (const TaskIndex task : batch.tasks) {
        EXPECT_TRUE(!done_.contains(task) && out_.emplace(task, batch.node).second) << task << " runs twice";
        for (const TaskIndex need : graph_.task(task).needs) EXPECT_TRUE(ever_done_.contains(need));
        for (const FileIndex input : graph_.inputs(task)) fetch(input, batch.node);
      }
    }
    EXPECT_LE(std::ranges::count_if(out_, [](const auto& out) { return out.first % 2 == 1; }), limit);
  }

  void fetch(FileIndex file, NodeIndex node) {
    const std::vector<NodeIndex> sources = conductor_.sources(file, node);
    ASSERT_TRUE(!sources.empty() && copies_.contains({file, sources.front()}));
    copies_.emplace(file, node);
    conductor_.copy_gained(file, node);
  }

  void end(std::pair<TaskIndex, NodeIndex> out) {
    out_.erase(out.first);
    if (random_.chance(0.1)) return conductor_.handed_back(out.first);
    done_.insert(out.first);
    ever_done_.insert(out.first);
    copies_.emplace(out.first, out.second);
    conductor_.done(out.first, out.second, 0.03 * random_.fraction());
  }

  void replace(NodeIndex node) {
    conductor_.node_lost(node);
    std::erase_if(copies_, [&](const auto& copy) { return copy.second == node; });
    for (const auto& [task, where] : out_)
      if (where == node) conductor_.handed_back(task);
    std::erase_if(out_, [&](const auto& out) { return out.second == node; });
    conductor_.offer(node, {.cores = 1 + static_cast<std::uint32_t>(random_.below(3))});
  }

  sim::Random random_;
  sim::Platform platform_ = sim::default_platform(2);
  Dag dag_;
  Graph graph_;
  Conductor conductor_;
  Placements out_;
  std::set<TaskIndex> done_;
  std::set<TaskIndex> ever_done_;
  std::set<std::pair<FileIndex, NodeIndex>> copies_;
  std::size_t reopened_ = 0;
};

TEST(Conductor, RunsEachTaskOnceAfterItsDependenciesThroughRandomLosses) {
  std::size_t reopened = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Storm storm(seed);
    storm.run();
    reopened += storm.reopened();
  }
  EXPECT_GT(reopened, 0);
}

}  // namespace
}  // namespace souk::planning
