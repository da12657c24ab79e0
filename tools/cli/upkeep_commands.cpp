// The commands that take any node out of service: drain and remove.
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "agents/protocol/desk_protocol.hpp"
#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "platform/membership/membership_protocol.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"

namespace souk {
namespace {

constexpr Duration remote_timeout = 10s;
constexpr Duration drain_poll_interval = 50ms;
/// Each wait is twice the last, so that an answer gets through however slow the node or lossy the link.
constexpr Duration first_wait_for_jobs = 1s;
constexpr Duration last_wait_for_jobs = 8s;

int drain(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  Connection connection(directory_of(arguments));
  const NodeId node = connection.node_named(name);
  connection.ask<Agreed>(address_at(node, kinds::resource), SetDrain{true, arguments.has("now")},
                         remote_timeout);
  if (!arguments.has("wait")) {
    notice(fmt::format("{} is draining; `souk nodes` shows when it is drained", name));
    return 0;
  }
  NodeReport report;
  for (; report.state != NodeState::drained; std::this_thread::sleep_for(drain_poll_interval)) {
    report = connection.ask<NodeReport>(address_at(node, kinds::resource), Inquiry{}, remote_timeout);
    if (report.state == NodeState::up)
      throw Error(Fault::operation, name + " was resumed before it had drained");
  }
  if (report.homes == 0 && report.bookings == 0) notice(name + " is drained, and can be switched off");
  if (report.bookings > 0) {
    notice(
        fmt::format("{} runs no task, but is still the home of {}: no other node is up, or the bank's is not",
                    name, count_of(report.bookings, "reservation")));
  }
  if (report.homes > 0) {
    notice(fmt::format(
        "{} runs no task, but is still the home of {}: no other node is up, or none sees their output "
        "directory",
        name, count_of(report.homes, "job")));
  }
  return 0;
}

bool is_lost(Connection& connection, NodeId node) {
  return std::ranges::none_of(connection.ask<Census>(kinds::census, TakeCensus{}).nodes,
                              [&](const Census::Entry& entry) {
                                return entry.node == node && entry.report.state != NodeState::lost;
                              });
}

/// Nothing if the node is lost.
std::optional<HasJobs> ask_what_it_keeps(Connection& connection, NodeId node) {
  const Envelope question = make_envelope(address_at(node, kinds::desk), {}, AskForJobs{});
  for (Duration wait = first_wait_for_jobs;; wait *= 2) {
    if (const auto answer = connection.exchange(question, wait)) return open_answer<HasJobs>(*answer);
    if (wait >= last_wait_for_jobs && is_lost(connection, node)) return std::nullopt;
    if (wait == first_wait_for_jobs) {
      notice(fmt::format("waiting for {} to say whether it is the home of jobs; --force skips that",
                         connection.name_of(node)));
    }
  }
}

int remove(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  Connection connection(directory_of(arguments));
  const NodeId node = connection.node_named(name);
  if (connection.roster().is_removed(node)) {
    notice(name + " had been removed already");
    return 0;
  }
  std::optional<HasJobs> kept;
  if (node != connection.entrance() && !arguments.has("force")) {
    kept = ask_what_it_keeps(connection, node);
    if (kept && (kept->any || kept->has_bookings)) {
      throw Error(Fault::operation, fmt::format("{0} is the home of {1}, which would be lost; move them with "
                                                "`souk drain {0} --wait`, or give --force",
                                                name, kept->any ? "jobs" : "reservations"));
    }
  }
  connection.ask<Agreed>(kinds::membership, RemoveMember{node});
  notice(fmt::format("{} is removed{}", name, kept ? "" : "; any jobs whose home it was go with it"));
  return 0;
}

}  // namespace

Command drain_command() {
  return {.name = "drain",
          .summary = "Move tasks, jobs and reservations off a node, and take it off sale",
          .operands = Operands::one,
          .operand_name = "NODE",
          .options = {{"wait", "", "Return when the node is drained"},
                      {"now", "", "Also stop tasks that cannot checkpoint; they start again elsewhere"}},
          .footer = "Tasks with --checkpoint move at once. Others finish first, unless --now is given.",
          .run = drain};
}

Command remove_command() {
  return {.name = "remove",
          .summary = "Withdraw a node's key for good",
          .operands = Operands::one,
          .operand_name = "NODE",
          .options = {{"force", "", "Even if it is the home of jobs or reservations"}},
          .run = remove};
}

}  // namespace souk
