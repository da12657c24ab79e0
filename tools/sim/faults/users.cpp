#include "tools/sim/faults/users.hpp"

#include "agents/job/limits.hpp"

namespace souk::sim {

Users::Users(Site& site, Mischief& mischief, std::deque<PlannedJob>& jobs, WorldTime until)
    : site_(site), mischief_(mischief), jobs_(jobs) {
  Random& random = site.random();
  for (std::uint64_t left = 1 + random.below(4); left > 0; --left) {
    PlannedJob& job = jobs.emplace_back(draw_job(random, jobs.size(), site.all_cpus(), site.has_floors()));
    const WorldTime submitted = random.between(0s, until * 2 / 3);
    site.world().at(submitted, [this, &job] { submit(job); });
    for (std::uint64_t acts = random.chance(0.3) ? 1 + random.below(4) : 0; acts > 0; --acts) {
      site.world().at(random.between(submitted, until), [this, &job] { meddle(job); });
    }
  }
}

void Users::submit(PlannedJob& job) {
  VirtualHost* host = &site_.any_host();
  while (!site_.node(host->id()).sees_shared_directory) host = &site_.any_host();
  if (!host->is_up()) return;
  set_directory(job, host->files().make_directory(Site::shared_directory));
  job.submitted_at = site_.world().now();
  if (job.deadline) job.submission.spec.deadline = host->clock().wall() + *job.deadline;
  const JobSpec& spec = job.spec();
  host->client().account = spec.account();
  site_.narrate("job {} is submitted at {}: {} tasks of {:.3f} s and {} cpus, {}{}{}{}", job.number,
                site_.node(host->id()).name, spec.numbers.size(), in_seconds(job.run_time),
                spec.recipe.needs.requirements.cpus, spec.recipe.runs_in_place() ? "in place" : "in scratch",
                spec.recipe.limits.checkpoints ? ", with checkpoints" : "",
                spec.bid ? fmt::format(", bidding {}", spec.bid->credits()) : "",
                spec.writes_files() ? ", writing files" : "");
  host->client().call(
      address_at(host->id(), kinds::desk), job.submission, [this, &job](const Envelope& answer) {
        dispatch<Submitted>(answer, [&](const Submitted& submitted) { job.id = submitted.job; });
        site_.world().tally(job.id ? "job acknowledged" : "job refused on a full disk");
      });
  mischief_.lie_in_wait();
}

void Users::meddle(PlannedJob& job) {
  if (!job.id) return;
  VirtualClient& client = site_.any_host().client();
  const Address address{job.id->origin, *job.id};
  client.account = job.spec().account();
  if (job.highest_budget && site_.random().chance(0.3)) {
    site_.narrate("job {} gets a higher budget", job.number);
    *job.highest_budget += *job.highest_budget;
    return client.call(address, Rebid{.budget = job.highest_budget, .deadline = job.spec().deadline});
  }
  const std::uint64_t choice = site_.random().below(7);
  site_.narrate("job {} is asked to {}", job.number,
                choice < 3   ? "cancel"
                : choice < 6 ? "retry"
                             : "be forgotten");
  if (choice < 3) {
    job.may_be_cancelled = true;
    client.call(address, Cancel{}, [&job](const Envelope& answer) {
      dispatch<JobStatus>(answer, [&](const JobStatus& status) {
        job.must_be_cancelled |= status.state == State::cancelled;
      });
    });
  } else if (choice < 6) {
    job.may_be_retried = true;
    client.call(address, Retry{job.spec(), job.submission.workflow.value_or(Workflow{}).steps});
  } else {
    job.may_be_forgotten = true;
    client.call(address, Forget{});
  }
  mischief_.lie_in_wait();
}

template <class Answer, class Question>
Answer Users::ask(const StoredJob& job, const Question& question) {
  VirtualClient& client = site_.any_host().client();
  client.account = job.state.account;
  std::optional<Answer> answer = client.ask_for<Answer>({job.id.origin, job.id}, question);
  if (!answer) throw BrokenPromise(fmt::format("job {} does not answer a client", job.plan->number));
  return std::move(*answer);
}

void Users::check_task(const StoredJob& job, std::uint64_t number, const TaskResult& task,
                       std::uint64_t starts) {
  const PlannedJob& plan = *job.plan;
  const auto expect = [&](bool holds, const char* complaint) {
    require(holds, "job {} task {} {}", plan.number, number, complaint);
  };
  if (task.cause.reason == Reason::dependency) {
    const auto has_other_cause = [](const FailureGroup& group) {
      return group.cause.reason != Reason::dependency;
    };
    return expect(std::ranges::any_of(job.state.failures, has_other_cause),
                  "has failed for a task that has not");
  }
  // A node whose disk is full fails a task while it prepares its directory.
  expect(task.attempts <= starts || plan.staged_bytes, "is charged with an attempt that never started");
  if (task.state == State::cancelled) return expect(plan.may_be_cancelled, "is cancelled unasked");
  if (task.cause.reason == Reason::node_lost)
    return expect(task.attempts >= limits::losses_of_task, "was given up too soon");
  expect(task.state == State::done || task.state == State::failed, "has no result in a finished job");
  expect(task.state == State::done ? !plan.fails(number) || plan.recovers : plan.fails(number),
         "has the wrong result");
  expect(task.state == State::done || plan.may_be_cancelled || task.attempts > plan.spec().retries,
         "was not retried");
  if (number % 8 != 1 && plan.spec().numbers.size() > 8) return;
  Bytes log;
  for (ReadLogs request{.streams = {.out = true}, .only = number};;) {
    const auto page = ask<LogPage>(job, request);
    log += page.data.out;
    if (page.at_end) break;
    request.cursor = page.cursor;
  }
  expect(is_whole_output(plan, number, log), "has a log that is not whole");
}

void Users::check_job(const StoredJob& job, const Auditor& auditor) {
  const PlannedJob& plan = *job.plan;
  const auto status = ask<JobStatus>(job, AskStatus{});
  require(!plan.must_be_cancelled || plan.may_be_retried || status.state == State::cancelled,
          "job {} forgot its cancel", plan.number);
  std::map<State, std::uint64_t> listed;
  for (const auto& [number, task] : ask<TaskList>(job, ListTasks{}).tasks) {
    ++listed[task.state];
    check_task(job, number, task, auditor.starts_of({plan.number, number}));
  }
  const TaskCounts& counts = status.tasks;
  require(listed[State::done] == counts.done && listed[State::failed] == counts.failed &&
              listed[State::cancelled] == counts.cancelled &&
              counts.done + counts.failed + counts.cancelled == plan.spec().numbers.size(),
          "job {} counts its tasks wrongly", plan.number);
}

void Users::check_results(Auditor& auditor) {
  const std::vector<StoredJob> stored = auditor.stored_jobs();
  for (const PlannedJob& job : jobs_) {
    const auto copies = std::ranges::count(stored, &job, &StoredJob::plan);
    require(copies == 1 || (copies == 0 && (!job.id || job.may_be_forgotten)), "job {} is stored {} times",
            job.number, copies);
  }
  for (const StoredJob& job : stored) check_job(job, auditor);
}

}  // namespace souk::sim
