// A gateway and its pilots as whole nodes in the virtual world, with a batch system that the test steers.
#include <gmock/gmock.h>

#include "agents/protocol/gateway_protocol.hpp"
#include "agents/protocol/job_protocol.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "agents/staff.hpp"
#include "platform/membership/pilot_register.hpp"
#include "platform/net/invitation.hpp"
#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::test {
namespace {

using testing::HasSubstr;

class VirtualGateway : public testing::Test, public Service {
 protected:
  struct Job {
    std::string invitation;
    BatchJob listed{BatchStage::queued};
    sim::VirtualHost* host = nullptr;
    Staff staff;
  };

  sim::VirtualHost& gateway() { return grid_.hosts.front(); }
  Address at_gateway(Kind kind) { return address_at(gateway().id(), kind); }
  sim::World& world() { return grid_.world; }

  void handle(const Envelope& envelope) override {
    const auto answer = [&](const auto& message) {
      gateway().mailbox().post(make_envelope(envelope.from, envelope.to, message));
    };
    dispatch<SurveyBatch>(envelope, [&](SurveyBatch) { answer(BatchSurveyed{"", 100, 40}); });
    dispatch<SubmitPilot>(envelope, [&](const SubmitPilot& order) {
      submitted_at_.push_back(world().now());
      answer(PilotSubmitted{order.number, refusal_});
      if (!refusal_.empty()) return;
      queue_[order.number] = {order.invitation};
      most_at_once_ = std::max(most_at_once_, queue_.size());
      world().after(queue_wait_, [this, number = order.number] { start_pilot(number); });
    });
    dispatch<TendPilots>(envelope, [&](const TendPilots& order) {
      std::erase_if(queue_, [&](const auto& entry) {
        const auto& [number, job] = entry;
        const bool is_over = !order.kept.contains(number) || (job.host != nullptr && job.staff.has_left());
        if (is_over && job.host != nullptr) world().after(0s, [host = job.host] { host->crash(); });
        return is_over;
      });
      PilotsTended tended;
      for (const std::uint64_t number : order.kept)
        tended.jobs[number] = queue_.contains(number) ? queue_.at(number).listed : BatchJob{.remark = "gone"};
      answer(tended);
    });
  }

  std::optional<Members> join(const std::string& invitation, const Member& member) {
    const KeyText key = key_pair_of(parse_invitation(invitation).secret_key).public_key;
    return gateway().client().ask_for<Members>(at_gateway(kinds::membership),
                                               Join{.member = member, .presented_key = key});
  }

  void start_pilot(std::uint64_t number) {
    if (!queue_.contains(number)) return;
    const std::string name = 'p' + std::to_string(number);
    const Member member{.contact = {.key = name}, .name = name, .is_transient = true};
    const KeyText key = key_pair_of(parse_invitation(queue_.at(number).invitation).secret_key).public_key;
    gateway().client().call(
        at_gateway(kinds::membership), Join{.member = member, .presented_key = key},
        [this, number, member](const Envelope& answer) {
          if (!answer.holds<Members>() || !queue_.contains(number)) return;
          NodeProfile profile{.capacity = pool().pilot, .lease = 5s, .floor_price = profile_.floor_price};
          profile.lifetime = pool().lifetime;
          profile.idle_exit = pool().idle_exit;
          if (!pilots_accept_) profile.only_accounts = {"nobody"};
          Job& job = queue_.at(number);
          job.listed = {BatchStage::running};
          job.host = &grid_.hosts.emplace_back(
              world(), grid_.network, gateway().roster().copy_for(sim::id_of(member)),
              [&job, profile](sim::VirtualHost& host) {
                job.staff = staff_node(host.container(), host.roster(), profile);
              });
          job.host->programs.behaviour = [this](const sim::RunFacts& facts) {
            ++runs_;
            return sim::Program{.run_time = facts.order.arguments.back() == endless_task_ ? 1h : run_time_};
          };
          job.host->boot();
        });
  }

  JobId submit(
      std::uint64_t tasks, const std::function<void(JobSpec&)>& change = [](JobSpec&) {}) {
    grid_.boot();
    JobSpec spec{.recipe = {.command = {"work", "%{task}"}}, .numbers = TaskNumbers::from_one_to(tasks)};
    change(spec);
    return gateway().client().ask_for<Submitted>(at_gateway(kinds::desk), Submit{spec}).value().job;
  }

  std::uint64_t done_after(Duration time, const JobId& job) {
    world().run_for(time);
    return gateway().client().ask_for<JobStatus>({gateway().id(), job}, AskStatus{}).value().tasks.done;
  }

  NodeReport report(const Needs& needs = {}) {
    return gateway().client().ask_for<NodeReport>(at_gateway(kinds::resource), Inquiry{0, needs}).value();
  }

  BatchPool& pool() { return *profile_.batch; }

  NodeProfile profile_{.batch = BatchPool{"slurm", 3, {2, 1 << 30}, {}, 100s, 5s}};
  Duration queue_wait_ = 2s;
  Duration run_time_ = 20s;
  std::string endless_task_;
  std::string refusal_;
  bool pilots_accept_ = true;

  std::map<std::uint64_t, Job> queue_;
  std::vector<sim::WorldTime> submitted_at_;
  std::size_t most_at_once_ = 0;
  std::uint64_t runs_ = 0;
  Staff staff_;
  sim::VirtualGrid grid_{1, sim::make_members(1), [this](sim::VirtualHost& host) {
                           host.container().attach(kinds::batch, *this);
                           staff_ = staff_node(host.container(), host.roster(), profile_);
                         }};
};

TEST_F(VirtualGateway, StartsAsManyPilotsAsTheTasksFillAndRemovesThemWhenIdle) {
  EXPECT_EQ(done_after(45s, submit(3)), 3);
  EXPECT_EQ(submitted_at_.size(), 2);
  EXPECT_TRUE(queue_.empty());
  EXPECT_EQ(gateway().roster().current().size(), 1);
  EXPECT_TRUE(gateway().roster().invitations().empty());
  const BatchState state = report().batch.value();
  EXPECT_EQ(state.free_cores, 40);
  EXPECT_NEAR(in_seconds(state.wait), 2, 0.1);
  EXPECT_EQ(state.error, "");
}

TEST_F(VirtualGateway, KeepsToItsLimitAndStartsNoTaskThatAPilotWouldNotOutlast) {
  run_time_ = 35s;
  EXPECT_EQ(done_after(5min, submit(24)), 24);
  EXPECT_EQ(most_at_once_, 3);
  EXPECT_EQ(runs_, 24);
}

TEST_F(VirtualGateway, StartsNoMorePilotsThanABidPaysFor) {
  profile_.floor_price = 2;
  submit(50, [](JobSpec& spec) { spec.bid = Rate::of_credits(1); });
  world().run_for(10s);
  EXPECT_TRUE(submitted_at_.empty());
  submit(50, [](JobSpec& spec) { spec.bid = Rate::of_credits(4); });
  world().run_for(15s);
  EXPECT_EQ(submitted_at_.size(), 1);
}

TEST_F(VirtualGateway, StartsNoMorePilotsThanAJobsLimitOnRunningTasksFills) {
  EXPECT_GE(done_after(70s, submit(50, [](JobSpec& spec) { spec.max_running = 2; })), 6);
  EXPECT_EQ(submitted_at_.size(), 1);
}

TEST_F(VirtualGateway, StartsNoPilotForTasksThatNoneCouldRun) {
  submit(1, [](JobSpec& spec) { spec.recipe.limits.time = 95s; });
  submit(1, [](JobSpec& spec) { spec.recipe.needs.requirements.cpus = 3; });
  gateway().roster().merge(Person{.name = "alice"});
  gateway().client().account = "alice";
  submit(1);
  world().run_for(20s);
  EXPECT_TRUE(submitted_at_.empty());
  EXPECT_THAT(report({.account = "alice"}).batch.value().problem, HasSubstr("only for"));
}

TEST_F(VirtualGateway, GivesUpATaskThatOutlastsItsPilotsAndRunsTheOthers) {
  pool().limit = pool().pilot.cpus = 1;
  endless_task_ = "1";
  EXPECT_EQ(done_after(10min, submit(3)), 2);
  EXPECT_LE(runs_, 5);
  EXPECT_TRUE(queue_.empty());
}

TEST_F(VirtualGateway, WaitsTwiceAsLongAfterEachFailureAndRecovers) {
  refusal_ = "no such partition";
  const JobId job = submit(6);
  world().run_for(70s);
  ASSERT_EQ(submitted_at_.size(), 6);
  EXPECT_NEAR(in_seconds(submitted_at_[5] - submitted_at_[4]), 32, 0.1);
  EXPECT_THAT(report().batch.value().error, HasSubstr(refusal_));
  refusal_.clear();
  EXPECT_EQ(done_after(2min, job), 6);
  EXPECT_EQ(report().batch.value().error, "");
}

TEST_F(VirtualGateway, BacksOffFromPilotsThatTurnTheTasksAway) {
  pilots_accept_ = false;
  submit(1);
  world().run_for(3min);
  EXPECT_LE(submitted_at_.size(), 7);
  EXPECT_THAT(report().batch.value().error, HasSubstr("without running a task, since it takes only"));
}

TEST_F(VirtualGateway, RemovesAPilotThatDiesAndRunsItsTaskOnAnother) {
  const JobId job = submit(1);
  ASSERT_TRUE(world().run_until([&] { return runs_ == 1; }, 1min));
  queue_.extract(1).mapped().host->crash();
  EXPECT_EQ(done_after(1min, job), 1);
  EXPECT_EQ(gateway().roster().current().size(), 1);
}

TEST_F(VirtualGateway, KeepsAQueuedPilotAcrossARestartAndCancelsItWhenTheJobGoes) {
  queue_wait_ = 1h;
  const JobId job = submit(1);
  world().run_for(5s);
  gateway().restart();
  world().run_for(1min);
  ASSERT_EQ(submitted_at_.size(), 1);
  const std::string invitation = queue_.at(1).invitation;
  gateway().client().ask({gateway().id(), job}, Cancel{});
  world().run_for(15s);
  EXPECT_TRUE(queue_.empty());
  EXPECT_FALSE(join(invitation, {.contact = {.key = "late"}, .name = "late"}));
}

TEST_F(VirtualGateway, DrainsOnlyOnceItsPilotsHaveFinishedTheirTasksAndGone) {
  const JobId job = submit(8);
  ASSERT_TRUE(world().run_until([&] { return runs_ == 6; }, 1min));
  gateway().client().ask(at_gateway(kinds::resource), SetDrain{true});
  world().run_for(5s);
  EXPECT_EQ(report().state, NodeState::draining);
  EXPECT_EQ(done_after(30s, job), 6);
  EXPECT_EQ(report().state, NodeState::drained);
  EXPECT_TRUE(queue_.empty());
  EXPECT_EQ(report().homes, 1) << "a pilot must not become a home";
  gateway().client().ask(at_gateway(kinds::resource), SetDrain{false});
  EXPECT_EQ(done_after(30s, job), 8);
}

TEST_F(VirtualGateway, KeepsItsRosterBoundedThroughManyPilots) {
  profile_.batch.reset();
  grid_.boot();
  for (std::uint64_t number = 1; number <= 400; ++number) {
    const std::string name = std::to_string(number);
    gateway().client().call(at_gateway(kinds::membership), InvitePilot{name, number});
    gateway().client().call(at_gateway(kinds::membership),
                            Join{.member = {.contact = {.key = name}, .name = name}, .presented_key = name});
    gateway().client().call(at_gateway(kinds::membership), KeepPilots{{}, number + 1});
  }
  world().run_for(1s);
  EXPECT_EQ(gateway().roster().members().size(), 1 + 400 - 127);
  EXPECT_GT(gateway().roster().find("400")->seniority, gateway().roster().find("399")->seniority);
  const std::uint64_t digest = gateway().roster().digest();
  gateway().restart();
  EXPECT_EQ(gateway().roster().digest(), digest);
}

TEST(PilotRegister, RostersDropOldPilotsWhateverOrderEntriesComeIn) {
  std::vector<Member> entries = sim::make_members(3);
  const Member before = entries[0];
  entries[0].pilots_forgotten = pilots_to_forget({.kept = {990}, .next_number = 1000});
  ++entries[0].revision;
  entries[1].pilot = {sim::id_of(before), 5};
  entries[2].pilot = {sim::id_of(before), 900};
  entries.push_back(before);
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  do {
    Roster roster(sim::id_of(before));
    for (const std::size_t index : order) roster.merge(entries[index]);
    ASSERT_EQ(roster.members().size(), 2);
    ASSERT_EQ(roster.digest(), sim::make_roster({entries[0], entries[2]}).digest());
  } while (std::next_permutation(order.begin(), order.end()));
  EXPECT_LE(pilots_to_forget({.kept = {5}, .next_number = 1000}), 5);
}

}  // namespace
}  // namespace souk::test
