#include "agents/planning/node_health.hpp"

#include <algorithm>

namespace souk {
namespace {

constexpr std::uint32_t failures_that_undo_trust = 5;
constexpr Duration first_rest = 2s;
constexpr std::uint32_t most_doublings = 8;

}  // namespace

void NodeHealth::note(NodeId node, const Conduct& conduct, Instant now) {
  Record& record = records_[node];
  if (conduct.succeeded) record = {.has_succeeded = true};
  record.failures += conduct.failures;
  // A task that ran to its end, however badly, shows that the node's own fault is over.
  record.faulted = conduct.faulted || (record.faulted && conduct.failures == 0);
  if ((conduct.failures > 0 || conduct.faulted) && is_suspect(node) && now >= record.rest_end) {
    record.rest_end = now + first_rest * (1 << std::min(record.rests++, most_doublings));
  }
}

void NodeHealth::absolve_if_all_fail(std::span<const NodeId> nodes) {
  if (!std::ranges::all_of(nodes, [&](NodeId node) { return is_suspect(node); })) return;
  for (const NodeId node : nodes) absolve(node);
}

void NodeHealth::absolve(NodeId node) {
  if (!records_[node].faulted) records_[node] = {.has_succeeded = true};
}

bool NodeHealth::is_suspect(NodeId node) const {
  const auto found = records_.find(node);
  if (found == records_.end()) return false;
  const Record& record = found->second;
  return record.faulted || record.failures >= (record.has_succeeded ? failures_that_undo_trust : 1);
}

Instant NodeHealth::rest_end(NodeId node) const {
  const auto found = records_.find(node);
  return found == records_.end() ? Instant() : found->second.rest_end;
}

}  // namespace souk
