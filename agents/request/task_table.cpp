#include "agents/request/task_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/job/limits.hpp"

namespace souk {
namespace {

constexpr std::size_t max_failure_groups = 32;
constexpr std::size_t retry_page = 4096;

Cause cause_of(const ProcessResult& result) {
  Cause cause{Reason::none, result.exit_code, result.signal, result.detail};
  if (result.ending == Ending::exited && !result.succeeded()) cause.reason = Reason::exit;
  if (result.ending == Ending::signalled) cause.reason = Reason::signal;
  if (result.ending == Ending::cannot_start) cause.reason = Reason::cannot_start;
  if (result.ending == Ending::time_limit) cause.reason = Reason::time_limit;
  if (result.ending == Ending::out_of_memory) cause.reason = Reason::out_of_memory;
  return cause;
}

Usage plus(const Usage& before, const ProcessResult& result) {
  return {before.started.value_or(result.started), before.run_time + result.run_time,
          before.cpu_time + result.cpu_time, std::max(before.max_rss, result.max_rss)};
}

/// Erases the task's checkpoints, and the output of every attempt but the one that counts.
void erase_leftovers(Context& context, TaskIndex task, const Output& kept) {
  const Records records = context.records();
  KeyRange rest = keys_under(records.key(job_tables::output, {task}));
  for (const Segment& segment : kept.segments) {
    context.erase({rest.begin, records.key(job_tables::output, {task, segment.epoch})});
    rest.begin = records.key(job_tables::output,
                             {task, segment.epoch, static_cast<std::uint64_t>(Stream::checkpoint)});
  }
  context.erase(rest);
}

}  // namespace

void TaskTable::load(const Records& records) {
  records.store().for_each(keys_under(records.key(job_tables::histories)), [&](const Row& row) {
    histories_[parts_of_key(row.key).front()] = unpack<History>(row.value);
  });
  state_.exporting.for_each([&](TaskIndex task) {
    auto record = records.get<ResultRecord>(job_tables::results, {task});
    if (!record) return;
    !record->files.empty() ? homecoming_.add(task, std::move(*record), NodeProfile().lease)
                           : exporter_.add(task, std::move(*record));
  });
}

void TaskTable::settle(Context& context) {
  homecoming_.settle(context);
  exporter_.flush(context);
  if (state_.cancelled) return;
  if (!state_.held_back.empty()) release_held_back();
  if (state_.round > 0 && state_.frontier < state_.total && state_.requeued.size() < retry_page) {
    queue_unsuccessful(context);
    context.wake_at(context.now());
  }
}

void TaskTable::release_held_back() {
  const bool one_is_out = std::ranges::any_of(histories_, [&](const auto& entry) {
    return entry.second.losses + 1 >= limits::losses_of_task && !state_.held_back.contains(entry.first);
  });
  if (!one_is_out) state_.requeued.insert(state_.held_back.take_lowest(1));
}

/// A page at a time, since the results are the only record of which tasks succeeded.
void TaskTable::queue_unsuccessful(Context& context) {
  const Records records = context.records();
  const auto rows = records.store().scan(
      {records.key(job_tables::results, {state_.frontier}), records.key(job_tables::results, {state_.total})},
      {.rows = retry_page});
  for (const Row& row : rows) {
    const TaskIndex task = parts_of_key(row.key).front();
    const TaskResult result = unpack<ResultRecord>(row.value).result;
    const bool reruns = result.state != State::done;
    state_.requeued.insert(Range{state_.frontier, reruns ? task + 1 : task});
    state_.frontier = task + 1;
    if (reruns) carry_over(context, task, result.attempts);
  }
  if (rows.empty()) state_.requeued.insert(Range{std::exchange(state_.frontier, state_.total), state_.total});
  context.save();
}

void TaskTable::carry_over(Context& context, TaskIndex task, std::uint32_t attempts) {
  if (!histories_.contains(task)) remember(context, task, {.attempts = attempts});
}

void TaskTable::begin_new_round(Context& context) {
  ++state_.round;
  state_.cancelled = false;
  state_.finished.reset();
  state_.failed = 0;
  state_.frontier = steps_.is_workflow() ? state_.total : 0;
  state_.doom.clear();
  state_.requeued = state_.held_back = {};
  state_.failures.clear();
  for (auto& [task, history] : histories_) {
    history.failures = history.losses = 0;
    context.put(job_tables::histories, {task}, history);
  }
}

std::uint64_t TaskTable::queued() const {
  return state_.requeued.size() + (state_.round == 0 ? state_.total - state_.frontier : 0);
}

RangeSet TaskTable::take(std::uint64_t count) {
  if (sent_last_.empty()) return take_in_order(count);
  std::erase_if(sent_last_, [&](TaskIndex task) { return !state_.requeued.contains(task); });
  for (const TaskIndex task : sent_last_) state_.requeued.erase(task);
  RangeSet tasks = take_in_order(count);
  for (; !sent_last_.empty() && tasks.size() < count; sent_last_.pop_front())
    tasks.insert(sent_last_.front());
  for (const TaskIndex task : sent_last_) state_.requeued.insert(task);
  return tasks;
}

RangeSet TaskTable::take_in_order(std::uint64_t count) {
  RangeSet tasks = state_.requeued.take_lowest(count);
  if (state_.round > 0) return tasks;
  const TaskIndex end = std::min(state_.total, state_.frontier + count - tasks.size());
  tasks.insert(Range{std::exchange(state_.frontier, end), end});
  return tasks;
}

void TaskTable::unqueue(TaskIndex task) {
  state_.requeued.erase(task);
  state_.held_back.erase(task);
}

std::map<TaskIndex, TaskPast> TaskTable::pasts_of(const RangeSet& tasks) const {
  std::map<TaskIndex, TaskPast> pasts;
  for (const Range& range : tasks.ranges()) {
    for (auto entry = histories_.lower_bound(range.begin); entry != histories_.lower_bound(range.end);
         ++entry) {
      const History& history = entry->second;
      pasts[entry->first] = {history.attempts, history.checkpoint, history.usage.run_time};
    }
  }
  return pasts;
}

History TaskTable::history_of(TaskIndex task) const {
  const auto found = histories_.find(task);
  return found == histories_.end() ? History{} : found->second;
}

void TaskTable::remember(Context& context, TaskIndex task, History history) {
  context.put(job_tables::histories, {task}, history);
  histories_[task] = std::move(history);
}

void TaskTable::evict(Context& context, TaskIndex task) {
  History history = history_of(task);
  ++history.attempts;
  remember(context, task, std::move(history));
  state_.requeued.insert(task);
}

bool TaskTable::lose(Context& context, TaskIndex task, NodeId node, const std::string& how) {
  History history = history_of(task);
  ++history.attempts;
  if (++history.losses < limits::losses_of_task) {
    (history.losses + 1 < limits::losses_of_task ? state_.requeued : state_.held_back).insert(task);
    remember(context, task, std::move(history));
    return true;
  }
  context.tally("task failed for too many losses");
  const std::string detail = fmt::format("it was lost {} times, last when {}", history.losses, how);
  conclude(context, task,
           {{State::failed,
             node,
             history.attempts,
             {.reason = Reason::node_lost, .detail = detail},
             history.usage,
             context.wall()},
            history.output});
  return false;
}

void TaskTable::keep_checkpoint(Context& context, Epoch epoch, const Outcome& outcome) {
  context.tally("checkpoint stored");
  History history = history_of(outcome.task);
  const CheckpointPlace& old = history.checkpoint;
  if (old.size() > 0)
    context.erase(output_keys(context.records(), outcome.task, old.epoch, Stream::checkpoint, old.bytes));
  history.checkpoint = {epoch,
                        {outcome.sent.checkpoint - outcome.result.sizes.checkpoint, outcome.sent.checkpoint}};
  history.output.extend({epoch, outcome.sent});
  history.usage = plus(history.usage, outcome.result);
  history.losses = 0;
  remember(context, outcome.task, std::move(history));
}

void TaskTable::accept(Context& context, const Posting& posting, Outcome outcome, bool was_lost) {
  const TaskIndex task = outcome.task;
  ProcessResult& result = outcome.result;
  if (result.ending == Ending::checkpointed) return keep_checkpoint(context, posting.epoch, outcome);
  if (result.ending == Ending::node_fault) {
    const std::string node = context.roster().name_of(posting.node);
    lose(context, task, posting.node, fmt::format("node {} failed it: {}", node, result.detail));
    return;
  }
  History history = history_of(task);
  if (!was_lost || history.attempts <= history.failures) ++history.attempts;
  const bool was_stopped = result.ending == Ending::stopped;
  const Member* node = was_stopped ? context.roster().find(posting.node) : nullptr;
  if (node != nullptr && node->is_transient && !steps_.is_workflow()) sent_last_.push_back(task);
  // Even in a cancelled job a checkpoint is kept, for `souk retry` to go on from.
  if (was_stopped && (!state_.cancelled || history.checkpoint.size() > 0)) return evict(context, task);
  if (!was_stopped) {
    const Duration took = std::max(
        from_seconds(in_seconds(result.run_time + history.usage.run_time) * posting.speed), Duration(1));
    if (outcome.succeeded()) state_.run_times.add(took);
    state_.mean_run_time = state_.mean_run_time == 0s ? took : (7 * state_.mean_run_time + took) / 8;
  }
  if (!outcome.succeeded() && !state_.cancelled && history.failures < steps_.spec_of(task).retries) {
    context.tally("failed task retried");
    erase_leftovers(context, task, {});
    remember(context, task, {.attempts = history.attempts, .failures = history.failures + 1});
    return state_.requeued.insert(task);
  }
  history.output.extend({posting.epoch, outcome.sent});
  history.output.tails = std::move(result.tails);
  const State state = was_stopped ? State::cancelled : result.succeeded() ? State::done : State::failed;
  ResultRecord record{
      {state, posting.node, history.attempts, cause_of(result), plus(history.usage, result), result.finished},
      std::move(history.output)};
  if (!outcome.missing_output.empty()) record.result.fail_for_output(outcome.missing_output);
  record.result.roaming = outcome.roaming;
  record.files = std::move(outcome.files);
  if (steps_.is_workflow()) set_intermediates_aside(task, record);
  conclude(context, task, std::move(record), posting.lease);
}

void TaskTable::set_intermediates_aside(TaskIndex task, ResultRecord& record) const {
  // In the moment before the flow has been made, all of them are taken to be both.
  record.intermediates = read_part ? read_part(task, record.files) : record.files;
  if (!read_part || steps_.all()[steps_.position_of(task)].keep) return;
  std::erase_if(record.files, [&](const ManifestEntry& entry) {
    return std::ranges::binary_search(record.intermediates, entry.path, {}, &ManifestEntry::path);
  });
}

void TaskTable::conclude(Context& context, TaskIndex task, ResultRecord record, Duration lease) {
  if (histories_.erase(task) > 0) {
    context.erase(job_tables::histories, {task});
    erase_leftovers(context, task, record.output);
  }
  record.round = state_.round;
  if (record.files.empty() && !steps_.spec_of(task).writes_files()) return count(context, task, record);
  record.exporting = true;
  context.put(job_tables::results, {task}, record);
  state_.exporting.insert(task);
  !record.files.empty() ? homecoming_.add(task, std::move(record), lease)
                        : exporter_.add(task, std::move(record));
}

void TaskTable::withdraw_result(Context& context, TaskIndex task, std::uint32_t attempts) {
  context.erase(job_tables::results, {task});
  erase_leftovers(context, task, {});
  remember(context, task, {.attempts = attempts});
  context.save();
}

void TaskTable::reopen(Context& context, TaskIndex task) {
  const auto record = context.records().get<ResultRecord>(job_tables::results, {task});
  withdraw_result(context, task, record ? record->result.attempts : 1);
  --state_.done;
}

void TaskTable::on_arrival(Context& context, Homecoming::Arrival arrival) {
  const TaskIndex task = arrival.task;
  if (!arrival.is_lost && steps_.spec_of(task).writes_files())
    return exporter_.add(task, std::move(arrival.record));
  if (!arrival.is_lost) return count(context, task, arrival.record);
  context.tally("outputs lost on their way home");
  state_.exporting.erase(task);
  const TaskResult& result = arrival.record.result;
  const NodeId node = result.node.value_or(context.node());
  withdraw_result(context, task, result.attempts - 1);
  lose(context, task, node,
       fmt::format("its outputs went down with node {}", context.roster().name_of(node)));
}

bool TaskTable::receive(Context& context, const Envelope& envelope) {
  if (envelope.from.node != context.node()) return false;
  const auto on_content = [&](const auto& answer) {
    if (auto arrival = homecoming_.on(context, answer)) on_arrival(context, std::move(*arrival));
  };
  const auto on_files = [&](const FilesExported& answer) {
    for (auto& [task, record] : exporter_.take(context, answer)) count(context, task, std::move(record));
  };
  const bool is_own =
      dispatch<Obtained, Delivered>(envelope, on_content) || dispatch<FilesExported>(envelope, on_files);
  if (is_own) context.save();
  return is_own;
}

void TaskTable::count(Context& context, TaskIndex task, ResultRecord record) {
  if (std::exchange(record.exporting, false)) state_.exporting.erase(task);
  context.put(job_tables::results, {task}, record);
  if (record.result.state == State::done) ++state_.done;
  if (record.result.state == State::failed) add_failures(record.result.cause, 1, task);
  if (steps_.is_workflow() && record.result.cause.reason != Reason::dependency)
    results_.emplace_back(task, std::move(record));
}

void TaskTable::fail_unstarted(Context& context, TaskIndex task, const Cause& cause) {
  const std::uint32_t attempts = history_of(task).attempts;
  if (histories_.erase(task) > 0) context.erase(job_tables::histories, {task});
  unqueue(task);
  count(context, task, {{State::failed, {}, attempts, cause}, {}, state_.round});
  context.save();
}

void TaskTable::fail_all(const std::string& why) {
  state_.doom = why;
  add_failures({.reason = Reason::dependency, .detail = why}, state_.total - state_.done - state_.failed, 0);
}

void TaskTable::add_failures(const Cause& cause, std::uint64_t tasks, TaskIndex example) {
  state_.failed += tasks;
  std::vector<FailureGroup>& groups = state_.failures;
  const auto group = std::ranges::find_if(groups, [&](const FailureGroup& other) {
    const bool same_code = other.cause.exit_code == cause.exit_code && other.cause.signal == cause.signal;
    return other.cause.reason == cause.reason && (same_code || groups.size() >= max_failure_groups);
  });
  if (group == groups.end()) return groups.push_back({cause, tasks, steps_.job().numbers.number_of(example)});
  group->count += tasks;
}

}  // namespace souk
