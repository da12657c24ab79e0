#include "agents/planning/workflow/progress.hpp"

#include <algorithm>

namespace souk::planning {

Progress::Progress(const Graph& graph)
    : graph_(&graph), tasks_(graph.tasks()), is_available_(graph.files()), open_tasks_(graph.tasks()) {
  for (TaskIndex task = 0; task < graph.tasks(); ++task) {
    tasks_[task].missing = graph.task(task).needs.size() + graph.inputs(task).size();
    if (tasks_[task].missing == 0) freed_.push_back(task);
  }
}

void Progress::supply(TaskIndex task) {
  if (--tasks_[task].missing == 0 && is_open(task)) freed_.push_back(task);
}

void Progress::finish(TaskIndex task) {
  if (!is_open(task)) return;
  tasks_[task].stage = Stage::done;
  --open_tasks_;
  for (const FileIndex output : graph_->outputs(task))
    if (!is_available_[output]) maybe_lost_.push_back(output);
  if (std::exchange(tasks_[task].was_done, true)) return;
  for (const TaskIndex follower : graph_->followers(task)) supply(follower);
}

void Progress::reopen(TaskIndex task) {
  if (tasks_[task].stage != Stage::done) return;
  tasks_[task].stage = Stage::open;
  ++open_tasks_;
  freed_.push_back(task);
  for (const FileIndex input : graph_->inputs(task))
    if (!is_available_[input]) maybe_lost_.push_back(input);
}

std::vector<TaskIndex> Progress::give_up(TaskIndex task) {
  std::vector<TaskIndex> ended;
  const auto end = [&](TaskIndex doomed) {
    if (!is_open(doomed)) return;
    tasks_[doomed].stage = Stage::given_up;
    --open_tasks_;
    ended.push_back(doomed);
  };
  end(task);
  // The list grows as it is read.
  for (std::size_t read = 0; read < ended.size();) {
    const TaskIndex cause = ended[read++];
    graph_->each_after(cause, [&](TaskIndex dependent, FileIndex file) {
      if (file != none || !tasks_[cause].was_done) end(dependent);
    });
  }
  if (!ended.empty()) ended.erase(ended.begin());
  return ended;
}

void Progress::set_available(FileIndex file, bool is_available) {
  if (is_available_[file] == is_available) return;
  is_available_[file] = is_available;
  if (!is_available) maybe_lost_.push_back(file);
  for (const TaskIndex consumer : graph_->file(file).consumers) {
    if (is_available) {
      supply(consumer);
    } else if (tasks_[consumer].missing++ == 0) {
      blocked_.push_back(consumer);
    }
  }
}

bool Progress::is_wanted(FileIndex file) const {
  return std::ranges::any_of(graph_->file(file).consumers, [&](TaskIndex task) { return is_open(task); });
}

std::vector<TaskIndex> Progress::reopen_for_lost_files() {
  std::vector<TaskIndex> reopened;
  while (!maybe_lost_.empty()) {
    const FileIndex file = maybe_lost_.back();
    maybe_lost_.pop_back();
    const TaskIndex producer = graph_->file(file).producer;
    if (is_available_[file] || producer == none || tasks_[producer].stage != Stage::done || !is_wanted(file))
      continue;
    reopen(producer);
    reopened.push_back(producer);
  }
  return reopened;
}

TaskIndex Progress::take_freed() {
  if (next_freed_ < freed_.size()) return freed_[next_freed_++];
  freed_.clear();
  next_freed_ = 0;
  return none;
}

}  // namespace souk::planning
