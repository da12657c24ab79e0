#include <gmock/gmock.h>

#include <string>

#include "tests/support/failure.hpp"
#include "tools/sim/workflow/experiment.hpp"
#include "tools/sim/workflow/heft.hpp"
#include "tools/sim/workflow/shapes.hpp"
#include "tools/sim/workflow/wfformat.hpp"

namespace souk::sim {
namespace {

using namespace planning;
using planning::TaskIndex;

constexpr double crossing_speed = 50e6 / 8;

DagFile edge(TaskIndex from, TaskIndex to, std::uint64_t bytes) {
  return {.producer = from, .bytes = bytes, .consumers = {to}};
}

TEST(Heft, Gives80OnTheExampleOfItsPaper) {
  const Graph graph(
      {.tasks = std::vector<DagTask>(10),
       .files = {edge(0, 1, 18), edge(0, 2, 12), edge(0, 3, 9), edge(0, 4, 11), edge(0, 5, 14),
                 edge(1, 7, 19), edge(1, 8, 16), edge(2, 6, 23), edge(3, 7, 27), edge(3, 8, 23),
                 edge(4, 8, 13), edge(5, 7, 15), edge(6, 9, 17), edge(7, 9, 11), edge(8, 9, 13)}});
  const HeftProblem problem{.costs = {{14, 16, 9},
                                      {13, 19, 18},
                                      {11, 13, 19},
                                      {13, 8, 17},
                                      {12, 13, 10},
                                      {13, 16, 9},
                                      {7, 15, 11},
                                      {5, 11, 14},
                                      {18, 12, 20},
                                      {21, 7, 16}},
                            .rates = std::vector(3, std::vector(3, 1.0))};
  EXPECT_EQ(plan_heft(graph, problem).runs[9].finish, 80);
}

TEST(Heft, InsertsATaskIntoAnIdleSlot) {
  const Graph graph({.tasks = std::vector<DagTask>(3), .files = {edge(0, 1, 5)}});
  const HeftSchedule schedule = plan_heft(graph, {{{1, 99}, {99, 1}, {9, 2}}, {{1, 1}, {1, 1}}});
  EXPECT_EQ(schedule.runs[2].finish, 2);
  EXPECT_THAT(schedule.turns, testing::ElementsAre(0, 1, 0));
}

struct Bystander {
  Orders dispatch(Seconds /*now*/) { return {}; }
  void copy_gained(FileIndex /*file*/, NodeIndex /*node*/) {}
  void done(TaskIndex /*task*/, NodeIndex /*node*/, Seconds /*took*/) {}
};

TEST(Testbed, SharesALinkBetweenTransfersAndFetchesAFileOnceForANode) {
  const Graph graph({.tasks = std::vector<DagTask>(3),
                     .files = {{.holder = 0, .bytes = 6'250'000, .consumers = {0, 1}},
                               {.holder = 1, .bytes = 18'750'000, .consumers = {2}}}});
  Scene scene(graph);
  scene.fleet = {std::vector(8, Worker({.cores = 1})), std::make_shared<Clusters>(default_platform(2).links)};
  Testbed testbed(scene);
  for (const TaskIndex task : {0, 1, 2}) testbed.grant(task, 4 + task / 2);
  for (Bystander bystander; testbed.step(bystander);) continue;
  EXPECT_DOUBLE_EQ(testbed.outcome().runs[0].start, 2);
  EXPECT_DOUBLE_EQ(testbed.outcome().runs[1].start, 3);
  EXPECT_DOUBLE_EQ(testbed.outcome().runs[2].start, 4);
  EXPECT_EQ(testbed.outcome().bytes_between_clusters, 25e6);
}

void expect_valid(const Dag& dag, const Outcome& outcome) {
  const std::vector<planning::Run>& runs = outcome.runs;
  ASSERT_EQ(outcome.tasks_by_start().size(), dag.tasks.size());
  std::vector<Seconds> free_at(16);
  for (const TaskIndex task : outcome.tasks_by_start()) {
    EXPECT_GE(runs[task].start, std::exchange(free_at[runs[task].node], runs[task].finish));
    EXPECT_NEAR(runs[task].finish - runs[task].start,
                dag.tasks[task].seconds / (1 + runs[task].node % 4 / 3.0), 1e-6);
  }
  for (const DagFile& file : dag.files) {
    const planning::Run made = file.producer == none ? planning::Run{.node = 0} : runs[file.producer];
    for (const TaskIndex reader : file.consumers) {
      const double speed = runs[reader].node / 4 == made.node / 4 ? 20 * crossing_speed : crossing_speed;
      EXPECT_GE(runs[reader].start + 1e-6,
                made.finish + (runs[reader].node == made.node ? 0 : file.bytes / speed));
    }
  }
}

TEST(WorkflowExperiment, PartitioningBeatsHeftWhereFilesAreLargeAndBothSchedulesAreValid) {
  for (const Shape shape : {Shape::pipelines, Shape::mesh}) {
    Dag dag = make_dag(shape, 80, 1e5, 1);
    // A short workflow gets a short search.
    for (TaskIndex task = 0; task < dag.tasks.size(); ++task)
      dag.tasks[task].seconds *= task % 10 == 0 ? 0 : 0.004;
    const Outcome heft = run_heft(dag, default_platform());
    const Outcome partitioned = run_partitioned(dag, default_platform());
    expect_valid(dag, heft);
    expect_valid(dag, partitioned);
    EXPECT_LT(partitioned.makespan, 0.9 * heft.makespan);
    EXPECT_LT(partitioned.bytes_between_clusters, 0.5 * heft.bytes_between_clusters);
  }
}

TEST(WorkflowExperiment, ASharedInputCrossesOnceForEachCluster) {
  Dag dag{.tasks = std::vector(16, DagTask{.seconds = 100, .is_guess = true}),
          .files = {{.holder = 0, .bytes = 10'000'000}}};
  for (TaskIndex task = 0; task < 16; ++task) dag.files[0].consumers.push_back(task);
  EXPECT_EQ(run_partitioned(dag, default_platform()).bytes_between_clusters, 30e6);
}

Instance instance_of(const std::string& tasks, const std::string& seconds = "0") {
  return parse_wfformat(
      "w.json",
      R"({"workflow": {"specification": {"files": [{"id": "f", "sizeInBytes": 7}], "tasks": [)" + tasks +
          R"(]}, "execution": {"tasks": [{"id": "a", "runtimeInSeconds": 2.5}, {"id": "b", "runtimeInSeconds": )" +
          seconds + "}]}}}");
}

TEST(WfFormat, JoinsTasksByTheirFilesAndRelatives) {
  const Instance instance = instance_of(
      R"({"id": "b", "inputFiles": ["f"]}, {"id": "a", "outputFiles": ["f"], "children": ["b"]})");
  EXPECT_THAT(instance.ids, testing::ElementsAre("b", "a"));
  EXPECT_EQ(instance.dag.tasks[1].seconds, 2.5);
  EXPECT_THAT(instance.dag.tasks[0].needs, testing::ElementsAre(1));
  EXPECT_THAT(instance.dag.files,
              testing::ElementsAre(testing::FieldsAre(1, none, 7, testing::ElementsAre(0))));
}

TEST(WfFormat, NamesWhatIsWrong) {
  const auto expect_refusal = [](const std::string& tasks, const std::string& seconds, const char* cause) {
    EXPECT_THAT(test::failure_of([&] { instance_of(tasks, seconds); }), testing::HasSubstr(cause));
  };
  const std::string both = R"({"id": "a"}, {"id": "b"})";
  expect_refusal("\n,", "1", "w.json: line 2 is not valid JSON");
  expect_refusal(both, "-1", R"(runtimeInSeconds of task "b")");
  expect_refusal(both + R"(, {"id": "c"})", "1", R"("c" has no run time)");
  expect_refusal(both + R"(, {"id": "a"})", "1", R"("a" is listed twice)");
  expect_refusal(R"({"id": "a", "inputFiles": ["g"]})", "1", R"(file "g" is named but not listed)");
  expect_refusal(R"({"id": "a", "parents": ["b"]}, {"id": "b", "parents": ["a"]})", "1", "cycle");
}

}  // namespace
}  // namespace souk::sim
