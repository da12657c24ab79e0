#include "tools/client/job_handle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "agents/protocol/node_protocol.hpp"
#include "platform/container/container_protocol.hpp"
#include "tools/client/job_search.hpp"
#include "tools/client/passes.hpp"

namespace souk {
namespace {

constexpr Duration first_timeout = 500ms;
constexpr Duration longest_timeout = 32s;
constexpr Duration census_timeout = 2500ms;

/// No name holds a slash, so what follows one is a node's id, which outlasts its name.
NodeId origin_named(Connection& connection, const std::string& text) {
  std::uint64_t id = 0;
  if (text.starts_with('/')) std::from_chars(text.data() + 1, text.data() + text.size(), id, 16);
  return connection.roster().find(NodeId{id}) != nullptr ? NodeId{id} : connection.node_named(text);
}

}  // namespace

std::string job_label(Connection& connection, const JobId& job) {
  if (job.origin == connection.self()) return std::to_string(job.serial);
  return fmt::format("{}@{}", job.serial, connection.name_of(job.origin));
}

JobHandle JobHandle::named(Connection& connection, const std::string& text) {
  if (text == "last") return {connection, last_job(connection)};
  const char* const end = text.data() + std::min(text.find('@'), text.size());
  std::uint64_t number = 0;
  const auto [stop, failure] = std::from_chars(text.data(), end, number);
  if (failure != std::errc() || stop != end) {
    throw Error(Fault::input,
                fmt::format("'{}' is not a job; give a number such as 42, 42@NODE or last", text));
  }
  return {connection, job_id(*end == '@' ? origin_named(connection, end + 1) : connection.self(), number)};
}

JobHandle JobHandle::submit(Connection& connection, const Submit& submission) {
  const std::vector<Step> no_steps;
  leave_passes(connection, submission.spec, submission.workflow ? submission.workflow->steps : no_steps);
  return {connection, connection.ask<Submitted>(kinds::desk, submission).job};
}

Error JobHandle::no_such_job() const {
  return {Fault::input, fmt::format("there is no job {}; `souk status` lists the jobs", label())};
}

/// The trail from where a job was submitted breaks when that node stops, so then every node is asked.
JobHandle::Whereabouts JobHandle::locate(std::vector<NodeId>& lost) {
  const auto census = connection_->exchange(
      make_envelope(address_at(this_node, kinds::census), {}, TakeCensus{}), census_timeout);
  if (!census) return Whereabouts::unknown;
  bool may_exist = false;
  for (const Census::Entry& entry : open_answer<Census>(*census).nodes) {
    may_exist |= entry.node == home() || entry.report.state == NodeState::lost;
    if (entry.report.state == NodeState::lost) {
      lost.push_back(entry.node);
      continue;
    }
    const Envelope question = make_envelope(address_at(entry.node, kinds::container), {}, ListAgents{id()});
    const std::optional<Envelope> answer = connection_->exchange(question, census_timeout);
    may_exist |= !answer;
    if (!answer || open_answer<AgentList>(*answer).agents.empty()) continue;
    address_.node = entry.node;
    return Whereabouts::found;
  }
  return may_exist ? Whereabouts::unknown : Whereabouts::gone;
}

/// If the node that was asked is up, it has passed the question on to one that is not.
std::string JobHandle::describe_outage(NodeId asked, const std::vector<NodeId>& lost) const {
  const bool has_moved = !lost.empty() && std::ranges::count(lost, asked) == 0;
  if (has_moved && lost.size() > 1)
    return fmt::format("job {} has moved to a node that does not answer", label());
  return fmt::format("the home of job {}, node {}, does not answer", label(),
                     connection_->name_of(has_moved ? lost.front() : asked));
}

Envelope JobHandle::reach(Envelope question, Duration patience) {
  // Fetched while the node is there to ask, so that the job can be followed after it has stopped.
  if (on_outage_) connection_->roster();
  bool has_warned = false;
  bool is_gone = false;
  int misses = 0;
  for (Duration timeout = first_timeout;;) {
    question.to = address_;
    if (std::optional<Envelope> answer = connection_->exchange(question, patience + timeout)) {
      address_.node = answer->from.node;
      return std::move(*answer);
    }
    const NodeId silent = home();
    std::vector<NodeId> lost;
    const Whereabouts whereabouts = locate(lost);
    const bool was_gone = std::exchange(is_gone, whereabouts == Whereabouts::gone);
    if (was_gone && is_gone) {
      throw Error(Fault::operation,
                  fmt::format("job {} is gone: node {} was removed, and no other is its home", label(),
                              connection_->name_of(silent)));
    }
    if (whereabouts == Whereabouts::found) {
      if (home() == silent) timeout *= 2;
      if (timeout <= longest_timeout) continue;
    }
    // A job that is on its way between two homes is at neither for a moment.
    if (++misses < 2 && timeout <= longest_timeout) continue;
    const std::string trouble = describe_outage(silent, lost);
    if (!on_outage_) throw Error(Fault::unreachable, trouble + "; the job goes on when that node is back");
    if (!std::exchange(has_warned, true)) on_outage_(trouble + "; waiting for it");
    timeout = first_timeout;
  }
}

}  // namespace souk
