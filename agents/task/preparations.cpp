#include "agents/task/preparations.hpp"

#include <fmt/format.h>
#include <set>

#include "agents/protocol/guest_protocol.hpp"

namespace souk {
namespace {

/// Each workspace has copies of its own, so few of the large ones are made ahead.
constexpr std::uint64_t large_workspace = 64 << 20;
constexpr Duration retry_delay = 500ms;
/// A job's new home may still be fetching what its last one had.
constexpr std::uint32_t refusals_tolerated = 20;
/// A smaller transfer says more about delay than about speed.
constexpr std::uint64_t telling_transfer = 4 << 20;

}  // namespace

bool Preparations::are_needed() const {
  const Recipe& recipe = grant_.recipe;
  if (runs_agent(recipe) && !is_for_guest_processes_)
    return !recipe.outputs.empty() || !grant_.inputs.empty();
  return !recipe.inputs.empty() || !recipe.outputs.empty();
}

const TaskInputs* Preparations::own_inputs(TaskIndex task) const {
  const auto found = is_for_guest_processes_ ? grant_.inputs.begin() : grant_.inputs.find(task);
  return found == grant_.inputs.end() ? nullptr : &found->second;
}

void Preparations::prepare(Context& context, TaskIndex task, Entry& entry) {
  PrepareWorkspace order{++last_number_, grant_.recipe.needs.account};
  // An agent reads these in its guest process's directory, and thousands of agents may be waiting.
  if (!runs_agent(grant_.recipe) || is_for_guest_processes_) order.files = grant_.shared_inputs;
  if (const TaskInputs* own = own_inputs(task)) {
    order.files.insert(order.files.end(), own->files.begin(), own->files.end());
    order.files = make_manifest(std::move(order.files));
    order.sources = own->sources;
    order.sources.insert(order.sources.end(), own->shortcuts.begin(), own->shortcuts.end());
  }
  std::set<Blob> sourced;
  for (Sourced& source : order.sources) {
    sourced.insert(source.blobs.begin(), source.blobs.end());
    if (std::ranges::count(source.holders, grant_.home) == 0) source.holders.push_back(grant_.home);
  }
  Sourced from_home{blobs_of(order.files), {grant_.home}};
  std::erase_if(from_home.blobs, [&](const Blob& blob) { return sourced.contains(blob); });
  order.sources.push_back(std::move(from_home));
  last_size_ = size_of(order.files);
  entry.workspace = {order.workspace};
  entry.retry_at = never;
  context.notify(context.local(kinds::content), order);
}

void Preparations::settle(Context& context, const RangeSet& waiting, std::size_t started) {
  if (!are_needed()) return;
  for (auto entry = prepared_.begin(); entry != prepared_.end();) {
    if (waiting.contains(entry->first)) {
      if (context.now() >= entry->second.retry_at) prepare(context, entry->first, entry->second);
      context.wake_at(entry++->second.retry_at);
      continue;
    }
    context.notify(context.local(kinds::content), DiscardWorkspace{entry->second.workspace.number});
    ready_.erase(entry->first);
    entry = prepared_.erase(entry);
  }
  const std::size_t slots = std::max(grant_.slots, 1U);
  RangeSet(waiting).take_lowest(slots).for_each([&](TaskIndex task) {
    const std::size_t ahead = last_size_ < large_workspace ? slots : slots - std::min(started, slots - 1);
    if (prepared_.size() < ahead && !prepared_.contains(task)) prepare(context, task, prepared_[task]);
  });
}

bool Preparations::is_from_home(TaskIndex task, const Blob& blob) const {
  const TaskInputs* own = own_inputs(task);
  return own == nullptr || std::ranges::none_of(own->sources, [&](const Sourced& source) {
           return std::ranges::binary_search(source.blobs, blob);
         });
}

std::optional<Preparations::Failure> Preparations::on(Context& context, const WorkspaceReady& answer) {
  const auto found = std::ranges::find(prepared_, answer.workspace,
                                       [](const auto& entry) { return entry.second.workspace.number; });
  if (found == prepared_.end()) return std::nullopt;
  const TaskIndex task = found->first;
  const Supply& supply = answer.supply;
  std::ranges::copy_if(supply.inflows, std::back_inserter(shipping_.inflows),
                       [](const Inflow& inflow) { return inflow.bytes >= telling_transfer; });
  if (supply.succeeded()) {
    found->second.workspace.directory = answer.directory;
    ready_.insert(task);
    if (!shipping_.inflows.empty()) shipping_.supplied.insert(task);
    return std::nullopt;
  }
  context.notify(context.local(kinds::content), DiscardWorkspace{answer.workspace});
  if (!supply.problem.empty()) return Failure{task, supply.problem};
  std::vector<Shortfall> intermediates = supply.missing;
  std::erase_if(intermediates,
                [&](const Shortfall& shortfall) { return is_from_home(task, shortfall.blob); });
  if (!intermediates.empty()) {
    shipping_.shortfalls[task] = std::move(intermediates);
    return Failure{task};
  }
  if (supply.missing.front().silent.empty() && ++found->second.refusals > refusals_tolerated) {
    return Failure{
        task, "",
        fmt::format("one of its inputs is no longer on node {}, the job's home; submit the job again",
                    context.roster().name_of(grant_.home))};
  }
  context.tally("input asked for again");
  found->second.retry_at = context.now() + retry_delay;
  return std::nullopt;
}

Preparations::Workspace Preparations::take(TaskIndex task) {
  ready_.erase(task);
  auto entry = prepared_.extract(task);
  return entry ? std::move(entry.mapped().workspace) : Workspace{};
}

}  // namespace souk
