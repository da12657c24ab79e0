// The fate of each task of a job: queued, tried again, or given its one result.
#pragma once

#include <deque>
#include "agents/request/exporter.hpp"
#include "agents/request/homecoming.hpp"

namespace souk {

class TaskTable {
 public:
  TaskTable(JobState& state, const Steps& steps, const JobFiles& files)
      : state_(state), steps_(steps), homecoming_(state, steps, files), exporter_(steps) {}

  void load(const Records& records);
  /// Queues more tasks where that takes some work, and orders output files.
  void settle(Context& context);

  std::uint64_t queued() const;
  RangeSet take(std::uint64_t count);
  std::map<TaskIndex, TaskPast> pasts_of(const RangeSet& tasks) const;
  /// For a task that a task agent presumed lost has finished after all.
  void unqueue(TaskIndex task);

  /// These three take tasks that no posting holds any more.
  void give_back(const RangeSet& unstarted) { state_.requeued.insert(unstarted); }
  /// It had started, and was stopped through no fault of its own or its node's.
  void evict(Context& context, TaskIndex task);
  /// Returns false if that was its last chance.
  bool lose(Context& context, TaskIndex task, NodeId node, const std::string& how);

  /// A task that ends with a checkpoint stays with its posting; any other leaves it.
  /// `was_lost` is for an attempt that was counted already, when its agent fell silent.
  void accept(Context& context, const Posting& posting, Outcome outcome, bool was_lost);
  /// Returns true for word of finished tasks' files.
  bool receive(Context& context, const Envelope& envelope);
  bool is_backed_up() const { return exporter_.size() + homecoming_.size() >= max_exporting; }

  void begin_new_round(Context& context);
  /// For a job that can never start.
  void fail_all(const std::string& why);

  /// The rest is for workflows. These are the results that have been counted since the last call.
  Exporter::Finished take_results() { return std::exchange(results_, {}); }
  bool has_results() const { return !results_.empty(); }
  void fail_unstarted(Context& context, TaskIndex task, const Cause& cause);
  /// Takes back a success whose files have been lost.
  void reopen(Context& context, TaskIndex task);
  /// Those of a task's outputs that other tasks read.
  std::function<Manifest(TaskIndex, const Manifest&)> read_part;
  /// Remembers the attempts of an earlier round.
  void carry_over(Context& context, TaskIndex task, std::uint32_t attempts);

 private:
  static constexpr std::size_t max_exporting = 4096;

  History history_of(TaskIndex task) const;

  void set_intermediates_aside(TaskIndex task, ResultRecord& record) const;
  void on_arrival(Context& context, Homecoming::Arrival arrival);
  void withdraw_result(Context& context, TaskIndex task, std::uint32_t attempts);
  void add_failures(const Cause& cause, std::uint64_t tasks, TaskIndex example);
  void remember(Context& context, TaskIndex task, History history);
  void keep_checkpoint(Context& context, Epoch epoch, const Outcome& outcome);
  void conclude(Context& context, TaskIndex task, ResultRecord record, Duration lease = {});
  void count(Context& context, TaskIndex task, ResultRecord record);
  void queue_unsuccessful(Context& context);
  void release_held_back();
  RangeSet take_in_order(std::uint64_t count);

  JobState& state_;
  /// Evicted by nodes that were leaving. They may outlast the next such node too, so they go after all
  /// others.
  std::deque<TaskIndex> sent_last_;
  const Steps& steps_;
  Homecoming homecoming_;
  Exporter exporter_;
  Exporter::Finished results_;
  std::map<TaskIndex, History> histories_;
};

}  // namespace souk
