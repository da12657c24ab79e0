#include "tools/sim/faults/auditor.hpp"

#include <algorithm>
#include <array>

#include "agents/desk/job_register.hpp"
#include "platform/codec/digest.hpp"
#include "tools/sim/faults/pipeline.hpp"
#include "tools/sim/faults/treasury.hpp"

namespace souk::sim {
namespace {

/// Covers a periodic checkpoint's way home and back, and a recall, on the slowest network.
constexpr Duration longest_idleness = 3s;

std::optional<JobState> state_on(VirtualHost& host, const JobId& id) {
  const std::optional<PackedAgent> packed = Records(host.disk(), id).packed_agent();
  return packed ? std::optional(unarchive<JobState>(packed->state)) : std::nullopt;
}

Bytes stored_output(const Records& records, TaskIndex index, const Output& output) {
  Bytes bytes;
  for (const Segment& segment : output.segments) {
    read_output(records, index, segment.epoch, Stream::out, {0, segment.sizes.out}, segment.sizes.out * 2,
                bytes);
  }
  return bytes + output.tails.out;
}

}  // namespace

Auditor::Auditor(Site& site, const std::deque<PlannedJob>& jobs) : site_(site), jobs_(jobs) {
  for (VirtualHost& host : site.hosts()) {
    host.programs = {[this](const RunFacts& facts) {
                       return program_for(jobs_.at(name_of(facts.order).job), facts, ++serial_);
                     },
                     [this](const RunFacts& facts, RunEvent event) { observe(facts, event); },
                     [this](const StartProcess& order) { ++starts_[name_of(order)]; }};
    host.disk().on_commit = [this, &host](const std::vector<Write>& batch) { check_commit(host, batch); };
  }
}

std::vector<StoredJob> Auditor::stored_jobs() {
  std::vector<StoredJob> found;
  for (VirtualHost& host : site_.hosts()) {
    for (const JobId& id : jobs_at_home(host.disk())) {
      JobState state = state_on(host, id).value_or(JobState{});
      const PlannedJob* plan = &jobs_.at(std::stoul(state.name));
      found.push_back({id, std::move(state), &host, plan});
    }
  }
  return found;
}

void Auditor::observe(const RunFacts& facts, RunEvent event) {
  constexpr std::array verbs{"starts", "pauses", "resumes", "ends"};
  const RunKey key{facts.owner, facts.order.run};
  if (event == RunEvent::started) runs_[key] = {name_of(facts.order), facts.owner.node, serial_};
  Run& run = runs_.at(key);
  site_.narrate("  job {} task {} {} on {} (run {}, epoch {})", run.task.job, run.task.task,
                verbs.at(static_cast<std::size_t>(event)), site_.node(run.node).name, run.serial,
                facts.owner.agent.child % 1000);
  run.paused = event == RunEvent::paused;
  if (event == RunEvent::started) check_start(facts, run);
  if (event == RunEvent::started || event == RunEvent::resumed) check_alone(run);
  if (event == RunEvent::ended) runs_.erase(key);
}

void Auditor::check_start(const RunFacts& facts, const Run& run) {
  latest_run_[run.task] = run.serial;
  if (!facts.checkpoint.empty()) site_.world().tally("task resumed from a checkpoint");
  const Site::Node& node = site_.node(run.node);
  std::uint64_t memory = 0;
  for (const auto& [key, other] : runs_) {
    if (other.node == run.node) memory += jobs_.at(other.task.job).spec().recipe.limits.memory;
  }
  require(memory <= node.profile.capacity.memory, "{} has sold more memory than it has", node.name);
  const PlannedJob& job = jobs_.at(run.task.job);
  if (!job.spec().recipe.runs_in_place()) return;
  const auto running = std::ranges::count_if(
      runs_, [&](const auto& entry) { return entry.second.task.job == job.number && !entry.second.paused; });
  require(!job.spec().max_running || std::cmp_less_equal(running, *job.spec().max_running),
          "job {} runs more tasks at once than it may", job.number);
  require(node.sees_shared_directory, "job {} runs in the wrong directory, on {}", job.number, node.name);
  const TaskIndex index = job.spec().numbers.index_of(run.task.task).value_or(0);
  const bool is_granted = std::ranges::any_of(site_.hosts(), [&](VirtualHost& host) {
    const auto posting = Records(host.disk(), job_of(facts.owner.agent))
                             .get<Posting>(job_tables::postings, {facts.owner.agent.child});
    return posting && posting->node == run.node && posting->tasks.contains(index);
  });
  require(is_granted || job.may_be_forgotten,
          "job {} task {} started on {} with no grant for that node on disk", job.number, run.task.task,
          node.name);
}

void Auditor::check_alone(const Run& run) const {
  if (!jobs_.at(run.task.job).spec().recipe.runs_in_place()) return;
  require(latest_run_.at(run.task) == run.serial, "job {} task {} resumed after it had been replaced",
          run.task.job, run.task.task);
  for (const auto& [key, other] : runs_) {
    require(&other == &run || other.task != run.task || other.paused,
            "job {} task {} runs in place twice at once", run.task.job, run.task.task);
  }
}

void Auditor::check_commit(VirtualHost& host, const std::vector<Write>& batch) {
  for (const Write& write : batch) {
    const auto table = static_cast<Table>(write.key.front());
    if (!write.erase_until.empty() || (table != tables::states && table != job_tables::results)) continue;
    const AgentId owner = owner_of_key(write.key);
    if (owner.kind == kinds::bank && table == tables::states) check_bank(site_, host, owner);
    if (owner.kind != kinds::request) continue;
    if (table == job_tables::results) {
      check_result(host, owner, parts_of_key(write.key).front(), write.value);
      continue;
    }
    const auto homes = std::ranges::count_if(
        site_.hosts(), [&](VirtualHost& other) { return other.disk().get(write.key).has_value(); });
    require(homes <= 1, "a job has two homes");
    if (const auto state = state_on(host, owner))
      check_spending(site_, jobs_.at(std::stoul(state->name)), *state);
  }
}

void Auditor::check_result(VirtualHost& host, const JobId& id, TaskIndex index, const Bytes& stored) {
  const auto record = unpack<ResultRecord>(stored);
  // Without the job's state, this is a copy on its way to a new home.
  const std::optional<JobState> state = state_on(host, id);
  if (record.exporting || !state) return;
  const PlannedJob& job = jobs_.at(std::stoul(state->name));
  const TaskName name{job.number, job.spec().numbers.number_of(index)};
  const bool is_first = accepted_.emplace(std::pair(name, record.round), digest(stored)).second;
  // A task whose intermediate files are lost runs again.
  const bool is_read = job.submission.workflow && index < job.submission.workflow->steps.back().first;
  require(is_read || (is_first && !succeeded_.contains(name)),
          "job {} task {} has had a second result accepted", name.job, name.task);
  if (record.result.state != State::done) return;
  succeeded_.insert(name);
  const Bytes output = stored_output(Records(host.disk(), id), index, record.output);
  require(is_whole_output(job, name.task, output), "job {} task {} is done without its whole output on disk",
          name.job, name.task);
  if (job.staged_bytes && !is_read) check_delivery(job, name.task, record);
  if (!job.spec().writes_files()) return;
  const auto file = site_.shared_files().files.find(output_file(name));
  require(file != site_.shared_files().files.end() && file->second == output,
          "job {} task {} is done without its file", name.job, name.task);
}

void Auditor::check_delivery(const PlannedJob& job, std::uint64_t task, const ResultRecord& record) {
  for (const auto& [path, file] : expected_outputs_of(job, task)) {
    require(record.files.size() == 1 && record.files.front().path == path,
            "job {} task {} is done without its staged output", job.number, task);
    if (!record.is_delivered) return site_.world().tally("staged output kept for a client");
    site_.world().tally("staged output delivered");
    const auto found = site_.shared_files().files.find(fmt::format("{}/{}", Site::shared_directory, path));
    require(found != site_.shared_files().files.end() && found->second == file.content,
            "job {} task {} has delivered the wrong bytes", job.number, task);
  }
}

bool Auditor::has_waiting_task(const StoredJob& job) const {
  std::set<std::uint64_t> live;
  for (const auto& [key, run] : runs_) {
    if (run.task.job == job.plan->number) live.insert(run.task.task);
  }
  const JobState& state = job.state;
  return !state.cancelled && !job.plan->submission.workflow && !job.plan->spec().max_running &&
         job.plan->spec().recipe.needs.reservation.empty() &&
         state.done + state.failed + state.exporting.size() + state.held_back.size() + live.size() <
             state.total;
}

void Auditor::check_for_idle_cores() {
  std::vector<StoredJob> jobs = stored_jobs();
  // Cores may stand idle for a task that gathers them or their memory, and on a node that rests after
  // failures.
  const bool is_excused =
      site_.world().count_of("keepers killed") > 0 || std::ranges::any_of(jobs, [](const StoredJob& job) {
        const Requirements& task = job.plan->spec().recipe.needs.requirements;
        return job.plan->fails_every > 0 || (!job.state.finished && (task.cpus > 1 || task.memory > 0));
      });
  if (is_excused) return idle_since_.clear();
  std::erase_if(jobs, [&](const StoredJob& job) { return !has_waiting_task(job); });
  if (!jobs.empty()) site_.world().tally("checks for idle cores while tasks wait");
  for (VirtualHost& host : site_.hosts()) {
    const Site::Node& node = site_.node(host.id());
    const auto busy = std::ranges::count_if(
        runs_, [&](const auto& entry) { return entry.second.node == host.id() && !entry.second.paused; });
    const auto waiting = std::ranges::find_if(jobs, [&](const StoredJob& job) {
      return job.plan->run_time > 100ms &&
             (node.sees_shared_directory || !job.plan->spec().recipe.runs_in_place());
    });
    if (busy >= node.profile.capacity.cpus || node.profile.floor_price > 0 || waiting == jobs.end()) {
      idle_since_.erase(host.id());
      continue;
    }
    const WorldTime since = idle_since_.try_emplace(host.id(), site_.world().now()).first->second;
    require(site_.world().now() - since <= longest_idleness, "a core of {} idles while job {} waits",
            node.name, waiting->plan->number);
  }
}

}  // namespace souk::sim
