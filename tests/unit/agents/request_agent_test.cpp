#include "agents/request/request_agent.hpp"

#include <gtest/gtest.h>

#include "tools/sim/virtual/memory_store.hpp"
#include "tools/sim/virtual/virtual_clock.hpp"

namespace souk::test {
namespace {

constexpr NodeId home{1};
constexpr NodeId worker{2};

/// Runs a job's handlers one by one, on records that the test lays out.
class StoredJob : public testing::Test {
 protected:
  void handle(const std::function<void(Context&)>& handler) {
    Context context(surroundings_, job_, 0, clock_.now());
    handler(context);
    disk_.apply(context.effects().writes);
  }

  void report_success(RequestAgent& agent, Epoch epoch, TaskIndex task) {
    const Report report{.outcomes = {{task, {.ending = Ending::exited, .exit_code = 0}}}};
    const Envelope envelope = make_envelope({home, job_}, {worker, task_agent_id(job_, epoch)}, report);
    handle([&](Context& context) { agent.receive(context, envelope); });
  }

 private:
  JobId job_ = job_id(home, 1);
  sim::World world_{1};
  sim::VirtualClock clock_{world_};
  sim::VirtualDisk disk_;
  sim::MemoryStore store_{world_, disk_, [] {}};
  Roster roster_{home};
  Surroundings surroundings_{clock_, store_, roster_, [] { return 1; }, [](std::string_view /*event*/) {}};
};

TEST_F(StoredJob, AContestedTaskCountsOnceThoughItsResultsAreTheFirstMailAfterALoad) {
  handle([](Context& context) {
    context.put(job_tables::spec, {}, JobSpec{.numbers = TaskNumbers::from_one_to(2)});
    context.put(job_tables::postings, {1},
                Posting{.epoch = 1, .node = worker, .contested = RangeSet({0, 1})});
    context.put(job_tables::postings, {2}, Posting{.epoch = 2, .node = worker, .tasks = RangeSet({0, 1})});
  });
  RequestAgent agent(JobState{.home = home, .total = 2, .frontier = 1});
  handle([&](Context& context) { agent.start(context); });
  report_success(agent, 2, 0);
  report_success(agent, 1, 0);
  EXPECT_EQ(unarchive<JobState>(agent.state()).done, 1);
}

}  // namespace
}  // namespace souk::test
