// What clients ask about jobs. Any of these may be answered by a Refusal.
#pragma once

#include "agents/job/expectation.hpp"
#include "agents/job/job_spec.hpp"
#include "agents/job/task_result.hpp"
#include "agents/job/workflow.hpp"
#include "agents/protocol/kinds.hpp"
#include "platform/content/manifest.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// To the desk. Answered by Submitted once the job is on disk.
struct Submit {
  JobSpec spec;
  /// One for each task if the spec has lines, each ended by a newline. In a workflow, the tasks of a step
  /// without lines have empty ones.
  Bytes lines;
  std::optional<Workflow> workflow;
  /// The files from the user's directory that any task reads. What an earlier task writes takes their place.
  Manifest inputs;
  SOUK_MESSAGE(Submit, spec, lines, workflow, inputs)
};

struct Submitted {
  JobId job;
  SOUK_MESSAGE(Submitted, job)
};

/// To the desk. Answered by Submitted: the newest job from this node that has not been forgotten.
struct FindLastJob {
  SOUK_MESSAGE(FindLastJob)
};

/// To a request agent, as are all that follow but ListJobs. Answered by JobStatus.
struct AskStatus {
  /// How long the answer may be held back in the hope that the job ends.
  Duration patience{};
  SOUK_MESSAGE(AskStatus, patience)
};

struct JobStatus {
  JobId job;
  std::string name;
  std::string account;
  NodeId home{};
  State state = State::queued;
  TaskCounts tasks;
  std::vector<FailureGroup> failures;
  WallTime submitted;
  /// Set once no task is left anywhere, which for a cancelled job is a little after the cancel.
  std::optional<WallTime> finished;
  std::optional<WallTime> expected_finish;
  /// These five are set only in the answer to AskStatus.
  bool home_is_full = false;
  /// It was restored from a backup, and may not act yet.
  bool is_reviving = false;
  std::optional<Credits> budget;
  std::optional<WallTime> deadline;
  /// The job that must succeed before it starts.
  std::optional<JobId> awaits;
  Credits spent;
  Funding funding = Funding::sound;
  std::optional<Expectation> expectation;
  /// How many of the running tasks.
  std::uint64_t paused = 0;
  SOUK_MESSAGE(JobStatus, job, name, account, home, state, tasks, failures, submitted, finished,
               expected_finish, home_is_full, is_reviving, budget, deadline, awaits, spent, funding,
               expectation, paused)
};

/// To the desk. Answered by JobList: a page of the jobs whose home this is, or once was.
struct ListJobs {
  std::optional<JobId> after;
  SOUK_MESSAGE(ListJobs, after)
};

struct JobList {
  std::vector<JobStatus> jobs;
  /// In the last page: the jobs submitted here that have moved away.
  std::vector<JobId> moved;
  bool more = false;
  SOUK_MESSAGE(JobList, jobs, moved, more)
};

/// Answered by TaskList.
struct ListTasks {
  TaskIndex from = 0;
  std::optional<State> only;
  SOUK_MESSAGE(ListTasks, from, only)
};

struct TaskList {
  /// By task number.
  std::vector<std::pair<std::uint64_t, TaskResult>> tasks;
  std::optional<TaskIndex> next;
  /// One for each of `tasks` if the job has lines or steps, and otherwise none.
  std::vector<TaskLabel> labels;
  SOUK_MESSAGE(TaskList, tasks, next, labels)
};

/// How far a reader of logs has got.
struct LogCursor {
  TaskIndex task = 0;
  /// The epoch in which the attempt being read began.
  Epoch attempt = 0;
  PerStream<std::uint64_t> offsets;
  SOUK_FIELDS(task, attempt, offsets)
  bool operator==(const LogCursor&) const = default;
};

/// Answered by LogPage.
struct ReadLogs {
  PerStream<bool> streams;
  /// A task number, for that task alone.
  std::optional<std::uint64_t> only;
  LogCursor cursor;
  /// Stays with a task until it has ended, where a plain read takes what there is and goes on.
  bool follow = false;
  Duration patience{};
  SOUK_MESSAGE(ReadLogs, streams, only, cursor, follow, patience)
};

struct LogPage {
  PerStream<Bytes> data;
  LogCursor cursor;
  bool at_end = false;
  /// The number of a task that was partly read and has started afresh; `data` begins with its new attempt.
  std::optional<std::uint64_t> restarted;
  bool home_is_full = false;
  SOUK_MESSAGE(LogPage, data, cursor, at_end, restarted, home_is_full)
};

/// Answered by Spec.
struct AskSpec {
  SOUK_MESSAGE(AskSpec)
};

struct Spec {
  JobSpec spec;
  /// The nodes that hold some of its tasks: how many run there, and how many wait.
  std::map<NodeId, std::pair<std::uint64_t, std::uint64_t>> placed;
  /// For a workflow: its steps, and how the tasks of each stand.
  std::vector<Step> steps;
  std::vector<TaskCounts> step_counts;
  SOUK_MESSAGE(Spec, spec, placed, steps, step_counts)
};

/// Answered by JobStatus.
struct Cancel {
  SOUK_MESSAGE(Cancel)
};

/// Reruns what did not succeed, under this spec. Answered by JobStatus.
struct Retry {
  JobSpec spec;
  /// For a workflow: its steps, of which only the specs may have changed, but not their tasks or files.
  std::vector<Step> steps;
  SOUK_MESSAGE(Retry, spec, steps)
};

/// Replaces these in an unfinished job's spec. Answered by JobStatus.
struct Rebid {
  std::optional<Rate> bid;
  std::optional<Credits> budget;
  std::optional<WallTime> deadline;
  SOUK_MESSAGE(Rebid, bid, budget, deadline)
};

/// Answered by Agreed.
struct Forget {
  SOUK_MESSAGE(Forget)
};

/// From the desk of a draining node, again and again until the job has gone. Best first.
struct MoveHome {
  std::vector<NodeId> candidates;
  SOUK_MESSAGE(MoveHome, candidates)
};

/// To that desk: none of them sees the directory that the job runs or writes its files in.
struct CannotMove {
  SOUK_MESSAGE(CannotMove)
};

}  // namespace souk
