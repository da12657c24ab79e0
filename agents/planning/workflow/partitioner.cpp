#include "agents/planning/workflow/partitioner.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

namespace souk::planning {
namespace {

/// Up to this many nodes are all tried for each task.
constexpr std::uint32_t few_nodes = 16;
/// An edge is heavy if it takes this share of its consumer's run time to cross between clusters.
constexpr double heavy = 0.02;
/// Any fetch costs a little, so that a chain stays on its node when nothing is gained elsewhere.
constexpr Seconds fetch_delay = 0.002;
/// Keeps the step short that places a task with very many inputs.
constexpr std::size_t most_inputs_weighed = 1024;

}  // namespace

Partitioner::Partitioner(const Dispatcher& workflow, const Recipe& recipe)
    : workflow_(workflow),
      graph_(*workflow.scene().graph),
      estimates_(workflow.scene().estimates),
      fleet_(workflow.scene().fleet),
      recipe_(recipe),
      random_(recipe.stagger_seed),
      tasks_(graph_.tasks()),
      bound_(graph_.tasks()),
      groups_(graph_.tasks()),
      sites_(fleet_.clusters->count()),
      copies_(graph_.files()),
      plan_{std::vector<NodeIndex>(graph_.tasks(), none), std::vector<double>(graph_.tasks()), recipe.toll} {
  for (NodeIndex node = 0; node < fleet_.size(); ++node) {
    const Worker& worker = fleet_[node];
    timetables_.emplace_back(worker.cores);
    if (worker.cores == 0) continue;
    Site& site = sites_[fleet_.cluster(node)];
    site.capacity += worker.capacity();
    capacity_ += worker.capacity();
    cores_ += worker.cores;
    largest_site_ = std::max(largest_site_, site.capacity);
    for (NodeIndex* fastest : {&site.fastest, &fastest_})
      if (*fastest == none || worker.speed > fleet_[*fastest].speed) *fastest = node;
    if (fleet_.size() > few_nodes) by_first_free_.set(node, fleet_.cluster(node), 0);
  }
  if (cores_ == 0) phase_ = Phase::finished;
}

std::uint64_t Partitioner::step() {
  if (!is_finished() && !do_next()) {
    phase_ = static_cast<Phase>(static_cast<int>(phase_) + 1);
    cursor_ = 0;
    if (phase_ == Phase::place) choose_clusters();
  }
  return 1 + std::exchange(effort_, 0);
}

/// False when the phase is over.
bool Partitioner::do_next() {
  const auto unless = [](bool is_over, auto work) {
    if (!is_over) work();
    return !is_over;
  };
  switch (phase_) {
    case Phase::survey_tasks:
      return unless(cursor_ == graph_.tasks(), [&] { survey_task(cursor_++); });
    case Phase::survey_files:
      return unless(cursor_ == graph_.files(), [&] { survey_file(cursor_++); });
    case Phase::count:
      return unless(cursor_ == graph_.tasks(), [&] { count_edges(cursor_++); });
    case Phase::rank:
      return unless(rankable_.empty(), [&] { rank_next(); });
    case Phase::bind:
      return bind_next();
    default:
      return unless(placeable_.empty(), [&] { place_next(); });
  }
}

void Partitioner::survey_task(TaskIndex task) {
  if (!workflow_.scene().progress.is_open(task)) return;
  tasks_[task].is_open = true;
  groups_[task].work = estimates_.work(task);
  work_ += groups_[task].work;
  const NodeIndex node = workflow_.node_of(task);
  if (node < fleet_.size() && fleet_[node].cores > 0) tasks_[task].ready_at = book(task, node, 0);
}

void Partitioner::survey_file(FileIndex file) {
  for (const Copy& copy : workflow_.scene().copies.of(file)) {
    copies_.gain(file, copy.node);
    sites_[fleet_.cluster(copy.node)].bytes_held += estimates_.bytes(file);
    ++effort_;
  }
}

void Partitioner::count_edges(TaskIndex task) {
  if (!tasks_[task].is_open) return;
  const auto count_in = [&](std::uint32_t& count) {
    return [this, &count](TaskIndex other, FileIndex /*file*/) {
      count += tasks_[other].is_open ? 1 : 0;
      ++effort_;
    };
  };
  graph_.each_before(task, count_in(tasks_[task].before));
  graph_.each_after(task, count_in(tasks_[task].after));
  if (tasks_[task].after == 0) rankable_.push_back(task);
}

Seconds Partitioner::crossing_time(FileIndex file) const {
  return file == none ? 0 : estimates_.bytes(file) / fleet_.clusters->crossing_speed();
}

void Partitioner::rank_next() {
  const TaskIndex task = rankable_.back();
  rankable_.pop_back();
  const Seconds run_time = estimates_.seconds(task) * cores_ / capacity_;
  const bool is_staggered = recipe_.stagger_seed != 0 && graph_.inputs(task).size() > 1;
  const double head_start = is_staggered ? 0.01 * (random_() % 100) * run_time : 0;
  const double rank = plan_.urgency[task] += run_time;
  const bool has_parts = largest_site_ < capacity_;
  graph_.each_before(task, [&](TaskIndex earlier, FileIndex file) {
    ++effort_;
    if (!tasks_[earlier].is_open) return;
    // Most heavy edges will not cross, so they count for less than a crossing.
    plan_.urgency[earlier] = std::max(plan_.urgency[earlier], rank + head_start + crossing_time(file) / 4);
    if (--tasks_[earlier].after == 0) rankable_.push_back(earlier);
    if (!has_parts || crossing_time(file) <= heavy * run_time) return;
    // A file crosses once for all of its readers.
    const double bytes = estimates_.bytes(file) / graph_.file(file).consumers.size();
    const std::size_t weight = std::bit_width(static_cast<std::uint64_t>(bytes));
    edges_.resize(std::max(edges_.size(), weight + 1));
    edges_[weight].push_back({file, task});
  });
  if (tasks_[task].before == 0) placeable_.push({rank, task});
}

bool Partitioner::bind_next() {
  while (!edges_.empty() && edges_.back().empty()) edges_.pop_back();
  if (edges_.empty()) return false;
  const Edge edge = edges_.back().back();
  edges_.back().pop_back();
  const TaskIndex producer = graph_.file(edge.file).producer;
  const TaskIndex one = bound_.root(producer);
  const TaskIndex other = bound_.root(edge.consumer);
  if (one != other) {
    if (groups_[one].work + groups_[other].work > recipe_.group_share * work_ * largest_site_ / capacity_)
      return true;
    bound_.join(one, other);
    groups_[one].work += groups_[other].work;
  }
  const Seconds bond = crossing_time(edge.file) / graph_.file(edge.file).consumers.size();
  tasks_[producer].bond = std::max(tasks_[producer].bond, bond);
  return true;
}

void Partitioner::choose_clusters() {
  if (recipe_.clusters >= sites_.size()) return;
  std::vector<Site*> order;
  for (Site& site : sites_)
    if (site.capacity > 0) order.push_back(&site);
  std::ranges::stable_sort(order, std::greater(),
                           [](const Site* site) { return std::pair(site->bytes_held, site->capacity); });
  for (std::size_t place = recipe_.clusters; place < order.size(); ++place) order[place]->is_used = false;
}

void Partitioner::place_next() {
  const TaskIndex task = placeable_.top().task;
  placeable_.pop();
  effort_ += 4 + 2 * graph_.inputs(task).size();
  Seconds finish = tasks_[task].ready_at;
  if (plan_.nodes[task] == none && !graph_.is_barrier(task)) {
    if (const Choice choice = choose_node(task); choice.node != none) {
      copies_.book({graph_.inputs(task), choice.node, tasks_[task].ready_at}, *fleet_.clusters, estimates_);
      finish = book(task, choice.node, choice.fetched_at);
    }
  }
  if (const NodeIndex node = plan_.nodes[task]; node != none) {
    Group& group = groups_[bound_.root(task)];
    if (group.cluster == none) sites_[group.cluster = fleet_.cluster(node)].promised += group.work;
    sites_[group.cluster].promised -= estimates_.work(task);
    if (recipe_.keeps_order) plan_.urgency[task] = estimates_.seconds(task) / fleet_[node].speed - finish;
  }
  graph_.each_after(task, [&](TaskIndex later, FileIndex /*file*/) {
    ++effort_;
    if (!tasks_[later].is_open) return;
    if (plan_.nodes[later] == none) tasks_[later].ready_at = std::max(tasks_[later].ready_at, finish);
    if (--tasks_[later].before == 0) placeable_.push({plan_.urgency[later], later});
  });
}

Partitioner::Choice Partitioner::choose_node(TaskIndex task) {
  Choice best;
  const auto try_node = [&](NodeIndex node) {
    return (node != none && node == best.node) || consider(task, node, best);
  };
  if (fleet_.size() <= few_nodes) {
    for (NodeIndex node = 0; node < fleet_.size(); ++node) try_node(node);
    return best;
  }
  const auto inputs = graph_.inputs(task);
  const auto largest = std::ranges::max_element(inputs, {}, [&](FileIndex file) {
    return estimates_.bytes(file) / graph_.file(file).consumers.size();
  });
  const NodeIndex holder = largest == inputs.end() ? none : copies_.holder(*largest);
  try_node(holder);
  const ClusterIndex of_group = groups_[bound_.root(task)].cluster;
  const ClusterIndex of_holder =
      holder == none || fleet_.cluster(holder) == of_group ? none : fleet_.cluster(holder);
  for (const ClusterIndex cluster : {of_group, of_holder}) {
    if (cluster == none) continue;
    try_node(sites_[cluster].fastest);
    by_first_free_.visit(cluster, 1, try_node);
  }
  try_node(fastest_);
  by_first_free_.visit(Ranking::anywhere, 1, try_node);
  return best;
}

/// False if the node cannot have the task.
bool Partitioner::consider(TaskIndex task, NodeIndex node, Choice& best) {
  const DagTask& given = graph_.task(task);
  if (node >= fleet_.size() || !fleet_[node].takes(given.kind)) return false;
  const ClusterIndex cluster = fleet_.cluster(node);
  if (!sites_[cluster].is_used) return false;
  const Seconds run_time = estimates_.seconds(task) / fleet_[node].speed;
  const auto finish_after = [&](Seconds ready) {
    return timetables_[node].earliest_start(ready, run_time, fleet_[node].cores_for(given)) + run_time;
  };
  Seconds tolls = 0;
  if (const Group& group = groups_[bound_.root(task)]; group.cluster == none) {
    // A group that is only beginning will have to share the cluster with those that are bound to it.
    const double rest = group.work - estimates_.work(task);
    if (rest > 0) tolls = std::min(sites_[cluster].promised, 4 * rest) / sites_[cluster].capacity;
  } else if (group.cluster != cluster) {
    tolls = (1 + recipe_.toll) * tasks_[task].bond;
  }
  if (finish_after(tasks_[task].ready_at) + tolls >= best.cost) return true;

  const auto inputs = graph_.inputs(task).first(std::min(graph_.inputs(task).size(), most_inputs_weighed));
  effort_ += 1 + inputs.size();
  const Fetch fetch = copies_.estimate({inputs, node, tasks_[task].ready_at}, *fleet_.clusters, estimates_);
  tolls += recipe_.toll * fetch.crossing;
  // A gain that rests on a guess is no reason to leave the inputs.
  if (fetch.is_needed) tolls += estimates_.is_guess(task) ? run_time : fetch_delay;
  if (const Seconds cost = finish_after(fetch.ends) + tolls; cost < best.cost)
    best = {node, cost, fetch.ends};
  return true;
}

/// Returns the finish.
Seconds Partitioner::book(TaskIndex task, NodeIndex node, Seconds ready) {
  const Seconds run_time = estimates_.seconds(task) / fleet_[node].speed;
  const Seconds start = timetables_[node].book(ready, run_time, fleet_[node].cores_for(graph_.task(task)));
  if (fleet_.size() > few_nodes)
    by_first_free_.set(node, fleet_.cluster(node), timetables_[node].first_free());
  for (const FileIndex output : graph_.outputs(task)) copies_.gain(output, node);
  effort_ += 2 + graph_.outputs(task).size();
  plan_.nodes[task] = node;
  return start + run_time;
}

}  // namespace souk::planning
