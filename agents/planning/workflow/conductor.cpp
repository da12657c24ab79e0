#include "agents/planning/workflow/conductor.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "agents/planning/workflow/search.hpp"

namespace souk::planning {
namespace {

/// For the first search. Later ones get an eighth.
constexpr std::uint64_t search_steps = 16'000'000;
/// Plans that may be made at once, and those that are earned bit by bit as the tasks end.
constexpr double first_plans = 4;
constexpr double earned_plans = 12;
/// A smaller change in what is offered is left to the dispatcher.
constexpr double notable_change = 1.2;

}  // namespace

struct Conductor::State {
  explicit State(Dag dag) : graph(std::move(dag)), dispatcher(graph) {
    for (FileIndex file = 0; file < graph.files(); ++file)
      if (graph.file(file).holder != none) note_copy(file, graph.file(file).holder);
  }

  const Scene& scene() const { return dispatcher.scene(); }

  void note_copy(FileIndex file, NodeIndex node) {
    if (node >= files_at.size()) files_at.resize(node + 1);
    files_at[node].push_back(file);
  }

  void set_worker(NodeIndex node, const Worker& worker) {
    const Worker old = node < scene().fleet.size() ? scene().fleet[node] : Worker();
    if (worker == old) return;
    capacity += worker.capacity() - old.capacity();
    cores += worker.cores - old.cores;
    dispatcher.set_worker(node, worker);
    is_in_doubt |= worker.cores == 0 || capacity > planned_capacity * notable_change ||
                   capacity * notable_change < planned_capacity ||
                   (old.cores > 0 && worker.accepts != old.accepts);
  }

  /// Growth by a fifth can happen only so often, so such plans need no rationing.
  bool has_outgrown_all_plans() const { return capacity > most_planned_capacity * notable_change; }

  bool needs_plan() const {
    if (!is_in_doubt || cores == 0 || scene().progress.open_tasks() == 0) return false;
    const double share_ended = 1 - static_cast<double>(scene().progress.open_tasks()) / graph.tasks();
    return has_outgrown_all_plans() || rationed_plans < first_plans + earned_plans * share_ended;
  }

  void begin_plan() {
    if (!has_outgrown_all_plans()) ++rationed_plans;
    is_in_doubt = false;
    planned_capacity = capacity;
    most_planned_capacity = std::max(most_planned_capacity, capacity);
    if (Search::suits(scene())) {
      search.emplace(dispatcher, plans_made == 0 ? search_steps : search_steps / 8);
    } else {
      partitioner.emplace(dispatcher, Recipe());
    }
  }

  /// Returns the steps taken.
  std::uint64_t go_on_planning() {
    if (search && !search->is_finished()) return search->step();
    if (partitioner && !partitioner->is_finished()) return partitioner->step();
    dispatcher.follow(search ? search->best() : std::make_shared<Plan>(partitioner->take_plan()));
    search.reset();
    partitioner.reset();
    ++plans_made;
    return slice;
  }

  Graph graph;
  Dispatcher dispatcher;
  Links links;
  /// By node: the files that it has held.
  std::vector<std::vector<FileIndex>> files_at;
  std::optional<Partitioner> partitioner;
  std::optional<Search> search;
  bool is_in_doubt = true;
  bool has_sent = false;
  std::size_t plans_made = 0;
  std::uint32_t rationed_plans = 0;
  std::uint32_t cores = 0;
  double capacity = 0;
  double planned_capacity = 0;
  double most_planned_capacity = 0;
};

Conductor::Conductor(Dag dag) : state_(std::make_unique<State>(std::move(dag))) {}
Conductor::Conductor(Conductor&&) noexcept = default;
Conductor& Conductor::operator=(Conductor&&) noexcept = default;
Conductor::~Conductor() = default;

void Conductor::offer(NodeIndex node, const NodeOffer& offer) { state_->set_worker(node, Worker(offer)); }

void Conductor::node_lost(NodeIndex node) {
  state_->set_worker(node, Worker());
  if (node >= state_->files_at.size()) return;
  for (const FileIndex file : std::exchange(state_->files_at[node], {})) copy_lost(file, node);
}

void Conductor::set_links(const Links& links) {
  if (links == state_->links) return;
  state_->links = links;
  Clusters clusters(links);
  const Fleet& fleet = state_->scene().fleet;
  for (NodeIndex node = 0; node < fleet.size(); ++node)
    state_->is_in_doubt |= clusters.of(node) != fleet.cluster(node);
  state_->dispatcher.set_clusters(std::move(clusters));
}

void Conductor::done(TaskIndex task, NodeIndex node, Seconds took, std::span<const FileSize> outputs) {
  if (!state_->scene().progress.is_open(task)) return;
  for (const FileIndex file : state_->graph.inputs(task)) copy_gained(file, node);
  for (const FileIndex file : state_->graph.outputs(task)) copy_gained(file, node);
  state_->is_in_doubt |= state_->dispatcher.done(task, node, took, outputs);
}

std::vector<TaskIndex> Conductor::failed(TaskIndex task) { return state_->dispatcher.failed(task); }
void Conductor::handed_back(TaskIndex task) { state_->dispatcher.handed_back(task); }
void Conductor::run_again(TaskIndex task) { state_->dispatcher.run_again(task); }

void Conductor::copy_gained(FileIndex file, NodeIndex node) {
  if (state_->scene().copies.is_at(file, node)) return;
  state_->note_copy(file, node);
  state_->dispatcher.copy_gained(file, node);
}

void Conductor::copy_lost(FileIndex file, NodeIndex node) { state_->dispatcher.copy_lost(file, node); }
void Conductor::already_done(TaskIndex task) { state_->dispatcher.already_done(task); }
void Conductor::already_out(TaskIndex task, NodeIndex node) { state_->dispatcher.already_out(task, node); }

bool Conductor::is_planning() const { return state_->search || state_->partitioner || state_->needs_plan(); }

void Conductor::plan(std::uint64_t steps) {
  for (std::uint64_t spent = 0; spent < steps && is_planning();) {
    if (!state_->search && !state_->partitioner) state_->begin_plan();
    spent += state_->go_on_planning();
  }
}

Orders Conductor::dispatch(Seconds now) {
  // A search rehearses the workflow from its beginning, so the beginning waits for it.
  if (state_->search && !state_->has_sent && state_->plans_made == 0) return {.review_at = now};
  Orders orders = state_->dispatcher.dispatch(now);
  state_->has_sent |= !orders.batches.empty();
  return orders;
}

std::vector<std::uint32_t> Conductor::wanted_kinds() const { return state_->dispatcher.wanted_kinds(); }

std::uint64_t Conductor::tasks_wanting(std::uint32_t kind) const {
  return state_->dispatcher.tasks_wanting(kind);
}

bool Conductor::is_ready(TaskIndex task) const {
  return state_->scene().progress.can_run(task) && state_->dispatcher.node_of(task) == none;
}

std::vector<NodeIndex> Conductor::sources(FileIndex file, NodeIndex node) const {
  const Clusters& clusters = *state_->scene().fleet.clusters;
  std::vector<NodeIndex> holders;
  for (const Copy& copy : state_->scene().copies.of(file))
    if (copy.is_there) holders.push_back(copy.node);
  std::ranges::stable_sort(holders, {}, [&](NodeIndex holder) {
    return std::tuple(holder != node, clusters.of(holder) != clusters.of(node),
                      -clusters.speed(clusters.of(holder), clusters.of(node)));
  });
  return holders;
}

std::size_t Conductor::plans_made() const { return state_->plans_made; }

}  // namespace souk::planning
