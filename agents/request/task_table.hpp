// The fate of each task of a job: queued, tried again, or given its one result.
#pragma once

#include "agents/request/exporter.hpp"

namespace souk {

class TaskTable {
 public:
  TaskTable(JobState& state, const JobSpec& spec) : state_(state), spec_(spec), exporter_(spec) {}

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
  void on(Context& context, const FilesExported& answer);
  bool is_backed_up() const { return exporter_.is_backed_up(); }

  void begin_new_round(Context& context);

 private:
  History history_of(TaskIndex task) const;
  void remember(Context& context, TaskIndex task, History history);
  void keep_checkpoint(Context& context, Epoch epoch, const Outcome& outcome);
  void conclude(Context& context, TaskIndex task, ResultRecord record);
  void count(Context& context, TaskIndex task, const ResultRecord& record);
  void queue_unsuccessful(Context& context);
  void release_held_back();

  JobState& state_;
  const JobSpec& spec_;
  Exporter exporter_;
  std::map<TaskIndex, History> histories_;
};

}  // namespace souk
