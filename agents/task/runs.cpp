#include "agents/task/runs.hpp"

#include <algorithm>

#include "agents/protocol/guest_protocol.hpp"
#include "agents/task/process_order.hpp"

namespace souk {
namespace {

Duration time_left(const Recipe& recipe, const TaskPast& past) {
  return recipe.limits.time > 0s ? std::max(recipe.limits.time - past.run_time, Duration(1)) : 0s;
}

}  // namespace

Address Runs::runner(const Context& context) const {
  return runs_agent(grant_.recipe) ? guest_host_at(context.node(), context.self().agent)
                                   : context.local(kinds::processes);
}

TaskPast Runs::past_of(TaskIndex task) const {
  const auto found = grant_.pasts.find(task);
  return found == grant_.pasts.end() ? TaskPast{} : found->second;
}

FilledTask Runs::filled(TaskIndex task) const {
  const auto line = grant_.lines.find(task);
  return fill_task(grant_.recipe, grant_.numbers.number_of(task),
                   line == grant_.lines.end() ? "" : line->second);
}

StartProcess Runs::order_for(const Context& context, TaskIndex task, const TaskPast& past) const {
  const Recipe& recipe = grant_.recipe;
  const std::uint64_t number = grant_.numbers.number_of(task);
  const auto line = grant_.lines.find(task);
  const bool has_line = line != grant_.lines.end();
  StartProcess order = process_order(context, recipe, last_run_);
  order.lease_end = lease_end_;
  order.checkpoint_size = past.checkpoint.size();
  order.arguments = filled(task).command;
  order.limits.time = time_left(recipe, past);
  std::vector<Bytes>& environment = order.environment;
  environment.push_back("SOUK_TASK=" + std::to_string(number));
  environment.push_back("SOUK_ATTEMPT=" + std::to_string(past.attempts + 1));
  if (has_line && recipe.columns.empty()) environment.push_back("SOUK_LINE=" + line->second);
  return order;
}

void Runs::start(Context& context, TaskIndex task, Preparations::Workspace workspace) {
  const TaskPast past = past_of(task);
  const Run& run = runs_[++last_run_] = {.task = task,
                                         .started = context.wall(),
                                         .missing = past.checkpoint,
                                         .progress = past.run_time,
                                         .paced_at = context.now(),
                                         .workspace = workspace.number};
  if (runs_agent(grant_.recipe)) {
    const std::vector<Bytes> command = filled(task).command;
    context.notify(runner(context), StartGuest{last_run_,
                                               grant_.numbers.number_of(task),
                                               past.attempts + 1,
                                               {command.begin() + 2, command.end()},
                                               time_left(grant_.recipe, past),
                                               past.checkpoint.size()});
  } else {
    StartProcess order = order_for(context, task, past);
    order.workspace = std::move(workspace.directory);
    context.notify(runner(context), order);
  }
  fetch(context, run);
}

void Runs::fetch(Context& context, const Run& run) const {
  if (run.missing.size() == 0 || run.result) return;
  context.notify({grant_.home, job_of(context.self().agent)}, FetchCheckpoint{run.task, run.missing});
}

void Runs::fetch_checkpoints(Context& context, bool only_if_stalled) {
  for (auto& [number, run] : runs_) {
    if (!std::exchange(run.fetch_progressed, false) || !only_if_stalled) fetch(context, run);
  }
}

void Runs::on(Context& context, CheckpointData piece) {
  for (auto& [number, run] : runs_) {
    if (run.task != piece.task || run.missing.bytes != piece.place.bytes || piece.data.empty()) continue;
    run.missing.bytes.begin += std::min<std::uint64_t>(piece.data.size(), run.missing.size());
    run.fetch_progressed = true;
    context.notify(runner(context), CheckpointPiece{number, std::move(piece.data)});
    return fetch(context, run);
  }
}

void Runs::set_pace(Context& context, std::uint64_t number, Run& run, Pace pace) const {
  run.progress = run.progress_at(context.now());
  run.paced_at = context.now();
  run.pace = pace;
  run.paused_at = pace == Pace::running ? never : std::min(run.paused_at, context.now());
  context.notify(runner(context), SteerProcess{number, pace != Pace::running, lease_end_});
}

std::uint32_t Runs::run_at_most(Context& context, std::uint32_t wanted) {
  // The oldest keep running, since they are nearest their end.
  for (const Pace pace : {Pace::running, Pace::paused}) {
    for (auto& [number, run] : runs_) {
      if (run.pace != pace || run.result) continue;
      const Pace next = wanted > 0 ? Pace::running : Pace::paused;
      wanted -= wanted > 0 ? 1 : 0;
      if (next != pace) set_pace(context, number, run, next);
    }
  }
  return wanted;
}

void Runs::extend_lease(Context& context, Instant lease_end) {
  if (lease_end <= lease_end_) return;
  lease_end_ = lease_end;
  for (auto& [number, run] : runs_) {
    if (run.result || run.abandoned) continue;
    if (run.pace == Pace::stranded) context.tally("paused task kept after a lapse");
    set_pace(context, number, run, run.pace == Pace::stranded ? Pace::paused : run.pace);
  }
}

void Runs::strand_all(Context& context) {
  for (auto& [number, run] : runs_) {
    if (run.result || run.pace == Pace::stranded) continue;
    context.tally("task paused without a lease");
    set_pace(context, number, run, Pace::stranded);
  }
}

void Runs::stop(Context& context, std::uint64_t number, Run& run) const {
  if (!std::exchange(run.stopping, true) && !run.result) {
    context.notify(runner(context), StopProcess{number});
  }
}

void Runs::stop_all(Context& context) {
  for (auto& [number, run] : runs_) stop(context, number, run);
}

void Runs::evict_one(Context& context, std::uint32_t spared) {
  std::vector<std::uint64_t> running;
  std::vector<std::uint64_t> paused;
  for (const auto& [number, run] : runs_) {
    if (!run.stopping && !run.result) (run.pace == Pace::running ? running : paused).push_back(number);
  }
  if (paused.empty() && running.size() <= spared) return;
  context.tally(paused.empty() ? "running task evicted" : "paused task evicted");
  const std::uint64_t newest = (paused.empty() ? running : paused).back();
  stop(context, newest, runs_.at(newest));
}

void Runs::abandon_if(Context& context, const std::function<bool(TaskIndex)>& unwanted) {
  for (auto& [number, run] : runs_) {
    if (run.abandoned || !unwanted(run.task)) continue;
    context.tally("superseded attempt killed");
    run.abandoned = run.stopping = true;
    context.notify(runner(context), StopProcess{number, true});
  }
}

void Runs::add_piece(Run& run, Stream stream, Bytes data, std::optional<std::uint64_t> number) {
  const std::uint64_t offset = past_of(run.task).sent[stream] + run.received[stream];
  run.received[stream] += data.size();
  if (!run.abandoned && !data.empty()) outbox_.add({run.task, stream, offset, std::move(data)}, number);
}

void Runs::on(Context& context, ProcessOutput output) {
  const auto entry = runs_.find(output.run);
  if (entry == runs_.end()) return;
  add_piece(entry->second, output.stream, std::move(output.data), output.run);
  outbox_.schedule(context.now());
  finish_if_whole(context, entry);
}

void Runs::on(Context& context, ProcessEnded ended) {
  const auto entry = runs_.find(ended.run);
  if (entry == runs_.end()) return;
  entry->second.result = std::move(ended.result);
  finish_if_whole(context, entry);
}

void Runs::on(Context& /*context*/, GuestLegacy legacy) {
  const auto entry = runs_.find(legacy.run);
  if (entry == runs_.end()) return;
  entry->second.roaming = legacy.roaming;
  entry->second.written = std::move(legacy.files);
}

bool Runs::leave_workspace(Context& context, Run& run) const {
  if (run.workspace == 0) return true;
  const Address content = context.local(kinds::content);
  const bool is_harvested = run.harvest.workspace == run.workspace;
  if (is_harvested || run.abandoned || !run.result->succeeded() || grant_.recipe.outputs.empty()) {
    context.notify(content, DiscardWorkspace{std::exchange(run.workspace, 0)});
  } else if (!std::exchange(run.is_harvesting, true)) {
    context.notify(content, HarvestWorkspace{run.workspace,
                                             filled(run.task).outputs,
                                             {job_of(context.self().agent), output_pin_lifetime},
                                             std::move(run.written)});
  }
  return run.workspace == 0;
}

void Runs::on(Context& context, Harvested harvest) {
  const auto entry =
      std::ranges::find(runs_, harvest.workspace, [](const auto& run) { return run.second.workspace; });
  if (entry == runs_.end()) return;
  Run& run = entry->second;
  if (!harvest.problem.empty()) {
    run.result->ending = Ending::node_fault;
    run.result->detail = harvest.problem;
  }
  run.harvest = std::move(harvest);
  finish_if_whole(context, entry);
}

void Runs::finish_if_whole(Context& context, Entry entry) {
  Run& run = entry->second;
  if (!run.result || !leave_workspace(context, run)) return;
  ProcessResult& result = *run.result;
  for (const Stream stream : all_streams) {
    if (run.received[stream] + result.tails[stream].size() < result.sizes[stream]) return;
  }
  const bool goes_on = result.ending == Ending::checkpointed && !run.abandoned;
  TaskPast past = past_of(run.task);
  for (const Stream stream : all_streams) {
    // More output will follow a checkpoint, so this is not the tail.
    if (goes_on) add_piece(run, stream, std::exchange(result.tails[stream], {}), std::nullopt);
    past.sent[stream] += run.received[stream];
  }
  if (goes_on) {
    past.checkpoint = {context.self().agent.child,
                       {past.sent.checkpoint - run.received.checkpoint, past.sent.checkpoint}};
    past.run_time += result.run_time;
    grant_.pasts[run.task] = past;
    checkpointed_.insert(run.task);
  }
  if (!result.succeeded() || !run.harvest.missing.empty()) run.harvest.files.clear();
  if (!run.abandoned)
    outbox_.add(Outcome{run.task, std::move(result), past.sent, std::move(run.harvest.files),
                        std::move(run.harvest.missing), run.roaming});
  runs_.erase(entry);
}

void Runs::count_into(Claim& claim) const {
  for (const auto& [number, run] : runs_) {
    if (run.result) continue;
    ++(run.pace == Pace::running ? claim.running : run.pace == Pace::paused ? claim.paused : claim.stranded);
  }
}

std::map<TaskIndex, WallTime> Runs::started() const {
  std::map<TaskIndex, WallTime> tasks;
  for (const auto& [number, run] : runs_) tasks[run.task] = run.started;
  return tasks;
}

RangeSet Runs::paused_since(Instant time) const {
  RangeSet tasks;
  for (const auto& [number, run] : runs_) {
    if (run.paused_at <= time && !run.stopping && !run.result) tasks.insert(run.task);
  }
  return tasks;
}

bool Runs::have_all_waited_more_than_run(Instant now, Duration least) const {
  return std::ranges::all_of(runs_, [&](const auto& entry) {
    return entry.second.paused_at < now - std::max(entry.second.progress, least);
  });
}

Duration Runs::least_progress(Instant now) const {
  Duration least = runs_.empty() ? 0s : Duration::max();
  for (const auto& [number, run] : runs_) least = std::min(least, run.progress_at(now));
  return least;
}

bool Runs::are_all_ending() const {
  return std::ranges::all_of(runs_, [](const auto& entry) { return entry.second.stopping; });
}

std::size_t Runs::draining() const {
  return std::ranges::count_if(runs_, [](const auto& entry) { return entry.second.result.has_value(); });
}

}  // namespace souk
