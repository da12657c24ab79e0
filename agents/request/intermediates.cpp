#include "agents/request/intermediates.hpp"

namespace souk {
namespace {

constexpr std::size_t holders_named = 4;
constexpr Duration patience_with_makers = 30s;

}  // namespace

std::vector<planning::FileSize> Intermediates::add(TaskIndex producer, const ResultRecord& record) {
  const auto made = graph_.made.find(producer);
  if (made == graph_.made.end()) return {};
  products_[producer] = {record.intermediates, record.result.node.value_or(NodeId{})};
  std::vector<planning::FileSize> sizes;
  for (const planning::FileIndex file : made->second)
    sizes.push_back({file, size_of(graph_.bundles[file].within(record.intermediates))});
  return sizes;
}

/// Only its maker has pinned it, so that one is always among them while it counts as a holder.
std::vector<NodeId> Intermediates::holders_of(planning::FileIndex file, NodeId nearest_to) {
  const NodeId maker = products_.at(graph_.bundles[file].producer).maker;
  std::vector<NodeId> holders;
  for (const planning::NodeIndex index : conductor_.sources(file, nodes_.index_of(nearest_to))) {
    if (holders.size() < holders_named || nodes_.id_of(index) == maker)
      holders.push_back(nodes_.id_of(index));
  }
  return holders;
}

TaskInputs Intermediates::inputs_of(TaskIndex task, NodeId node) {
  TaskInputs inputs;
  if (const auto loaded = graph_.loaded.find(task); loaded != graph_.loaded.end()) {
    for (const planning::FileIndex file : loaded->second) {
      const std::vector<planning::NodeIndex> holders = conductor_.sources(file, nodes_.index_of(node));
      const bool is_nearer_than_home =
          !holders.empty() && holders.front() != 0 && nodes_.id_of(holders.front()) != node;
      if (is_nearer_than_home)
        inputs.shortcuts.push_back({graph_.large_inputs.at(file), {nodes_.id_of(holders.front())}});
    }
  }
  const auto read = graph_.read.find(task);
  if (read == graph_.read.end()) return inputs;
  std::vector<ManifestEntry> offered;
  std::map<Blob, planning::FileIndex> bundle_of;
  for (const planning::FileIndex file : read->second) {
    for (ManifestEntry& entry :
         graph_.bundles[file].within(products_.at(graph_.bundles[file].producer).files)) {
      bundle_of[entry.blob] = file;
      offered.push_back(std::move(entry));
    }
  }
  inputs.files = make_manifest(std::move(offered));
  std::map<std::vector<NodeId>, std::vector<Blob>> by_holders;
  for (const Blob& blob : blobs_of(inputs.files))
    by_holders[holders_of(bundle_of.at(blob), node)].push_back(blob);
  for (auto& [holders, blobs] : by_holders) inputs.sources.push_back({std::move(blobs), holders});
  return inputs;
}

void Intermediates::on_supplied(TaskIndex task, NodeId node) {
  for (const auto* files : {&graph_.read, &graph_.loaded}) {
    if (!files->contains(task)) continue;
    for (const planning::FileIndex file : files->at(task))
      conductor_.copy_gained(file, nodes_.index_of(node));
  }
}

void Intermediates::on_shortfall(Context& context, TaskIndex task, const std::vector<Shortfall>& missing,
                                 Duration lease) {
  const auto read = graph_.read.find(task);
  if (read == graph_.read.end()) return;
  std::set<Blob> lacked;
  for (const Shortfall& shortfall : missing) lacked.insert(shortfall.blob);
  for (const planning::FileIndex file : read->second) {
    const auto product = products_.find(graph_.bundles[file].producer);
    if (product == products_.end() || rescues_.contains(file)) continue;
    Sourced wanted{blobs_of(graph_.bundles[file].within(product->second.files)),
                   holders_of(file, context.node())};
    if (wanted.holders.empty() ||
        std::ranges::none_of(wanted.blobs, [&](const Blob& blob) { return lacked.contains(blob); }))
      continue;
    rescue(context, file, std::move(wanted), lease);
  }
}

void Intermediates::bring_home(Context& context, TaskIndex producer) {
  const auto made = graph_.made.find(producer);
  if (made == graph_.made.end()) return;
  const Product& product = products_.at(producer);
  for (const planning::FileIndex file : made->second) {
    if (!rescues_.contains(file))
      rescue(context, file, {blobs_of(graph_.bundles[file].within(product.files)), {product.maker}},
             patience_with_makers);
  }
}

void Intermediates::rescue(Context& context, planning::FileIndex file, Sourced wanted, Duration lease) {
  rescues_[file] = {wanted.holders, lease};
  silent_since_.try_emplace(file, context.now());
  context.notify(context.local(kinds::content),
                 Obtain{first_rescue_token + file, account_, {std::move(wanted)}, Pin{context.self().agent}});
}

bool Intermediates::on(Context& context, const Obtained& answer) {
  if (answer.token < first_rescue_token || answer.token >= gathering_token) return false;
  const auto file = static_cast<planning::FileIndex>(answer.token - first_rescue_token);
  const auto asked = rescues_.extract(file);
  if (!asked || !answer.supply.problem.empty()) return true;
  std::set<NodeId> silent;
  for (const Shortfall& shortfall : answer.supply.missing)
    silent.insert(shortfall.silent.begin(), shortfall.silent.end());
  const bool is_here = answer.supply.succeeded();
  if (is_here) {
    context.tally("intermediate file relayed by home");
    conductor_.copy_gained(file, nodes_.index_of(context.node()));
  }
  const Instant since = silent_since_.at(file);
  const bool has_lapsed = context.now() >= since + asked.mapped().lease;
  for (const NodeId holder : asked.mapped().holders) {
    const bool lacks_it = is_here ? holder != context.node() : !silent.contains(holder);
    if (lacks_it) conductor_.copy_lost(file, nodes_.index_of(holder));
    if (has_lapsed && silent.contains(holder)) conductor_.node_lost(nodes_.index_of(holder));
  }
  if (silent.empty() || has_lapsed) silent_since_.erase(file);
  return true;
}

}  // namespace souk
