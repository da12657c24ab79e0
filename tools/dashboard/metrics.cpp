#include "tools/dashboard/metrics.hpp"

#include <prometheus/text_serializer.h>

#include <algorithm>

namespace souk::dashboard {
namespace {

using MetricLabels = std::vector<prometheus::ClientMetric::Label>;

class Exposition {
 public:
  /// By Prometheus's rule, a name that ends in _total is a counter's.
  void add(const std::string& name, const char* help, MetricLabels labels, double value) {
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      const auto type =
          name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
      family = families_.insert(family, {name, help, type});
    }
    family->metric.push_back({.label = std::move(labels), .counter = {value}, .gauge = {value}});
  }
  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void add_nodes(Exposition& metrics, const GridView& grid) {
  std::map<std::string, double> by_state{
      {"up", 0}, {"paused", 0}, {"draining", 0}, {"drained", 0}, {"lost", 0}};
  for (const auto& [name, node] : grid.nodes()) {
    ++by_state[node.state];
    const MetricLabels labels{{"node", name}, {"cluster", node.cluster}};
    metrics.add("souk_node_up", "Whether the node answers.", labels, node.is_lost() ? 0 : 1);
    if (node.is_lost()) continue;
    metrics.add("souk_node_cores", "The cores that the node sells.", labels, node.cpus);
    metrics.add("souk_node_busy_cores", "The cores that tasks use.", labels, node.trade.busy);
    metrics.add("souk_node_bidders", "Those who bid for the node's cores.", labels, node.trade.bidders);
    metrics.add("souk_node_gpus", "The GPUs that the node sells.", labels, node.gpus);
    metrics.add("souk_node_busy_gpus", "The GPUs that tasks hold.", labels, node.busy_gpus);
    metrics.add("souk_node_price", "The price, in credits a core-hour.", labels, node.trade.price);
  }
  for (const auto& [state, count] : by_state)
    metrics.add("souk_nodes", "Nodes, by state.", {{"state", state}}, count);
}

void add_jobs(Exposition& metrics, const JobIndex::Totals& jobs) {
  for (const auto& [state, count] : jobs.jobs_by_state)
    metrics.add("souk_jobs", "The account's jobs, by state.", {{"state", state}}, count);
  for (const auto& [state, count] : {std::pair("queued", jobs.queued_tasks), {"running", jobs.running_tasks}})
    metrics.add("souk_tasks", "The unfinished tasks of the account's jobs, by state.", {{"state", state}},
                count);
}

void add_accounts(Exposition& metrics, const Json& listing) {
  for (const Json& account : listing.at("accounts")) {
    const MetricLabels labels{{"account", account.at("name")}};
    metrics.add("souk_account_balance_credits", "The credits that the account may spend.", labels,
                Credits{account.at("balance")}.whole());
    metrics.add("souk_account_held_credits", "The credits that are set aside for its open jobs.", labels,
                Credits{account.at("held")}.whole());
  }
}

}  // namespace

std::string format_metrics(const LiveGrid::Snapshot& live, const std::optional<JobIndex::Totals>& jobs,
                           const std::optional<Json>& accounts) {
  Exposition metrics;
  metrics.add("souk_up", "Whether the dashboard hears from the grid.", {}, live.is_connected ? 1 : 0);
  if (live.is_connected) add_nodes(metrics, live.grid);
  std::map<std::string, std::uint64_t> moves = live.moves_by_kind;
  for (const char* kind : {"task", "request", "user", "bank"})
    metrics.add("souk_agent_moves_total", "Agents' moves since the dashboard started.", {{"kind", kind}},
                moves[kind]);
  if (jobs) add_jobs(metrics, *jobs);
  if (accounts) add_accounts(metrics, *accounts);
  return metrics.text();
}

}  // namespace souk::dashboard
