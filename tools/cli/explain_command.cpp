// Why a job waits, node by node.
#include <fmt/format.h>

#include "agents/protocol/placement_protocol.hpp"
#include "tools/cli/batch_advice.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/listings.hpp"
#include "tools/cli/money_advice.hpp"
#include "tools/cli/obstacles.hpp"
#include "tools/client/quantities.hpp"
#include "tools/client/reservations.hpp"

namespace souk {
namespace {

struct Finding {
  std::string node;
  bool fits = false;
  std::string why;
  std::string remedy;
};

Stay stay_of(const Spec& job, const RestingNodes& learnt) {
  const Stay stated = Stay::of(job.spec.recipe.limits, {});
  return stated.is_stated ? stated : learnt.stay;
}

Finding judge_pilots(const Census::Entry& node, const Spec& job, const RestingNodes& learnt) {
  const JobSpec& spec = job.spec;
  const BatchState& batch = *node.report.batch;
  const Requirements& task = spec.recipe.needs.requirements;
  const Obstacle obstacle = obstacle_to_pilots(node, spec.recipe.needs, stay_of(job, learnt));
  if (obstacle.sort != Obstacle::Sort::none) return {node.member.name, false, obstacle.why, obstacle.remedy};
  if (spec.budget || spec.deadline || batch.is_paid_by(task, spec.bid))
    return {node.member.name, true, describe(batch)};
  return {node.member.name, false,
          fmt::format("starts pilots for {:.3g} credits an hour for a task, and the job bids {:.3g}",
                      batch.floor_for(task), spec.bid.value_or(batch.default_bid).credits()),
          "a higher --bid, a --budget or a --deadline"};
}

Finding judge(const Census::Entry& node, const Spec& job, const RestingNodes& resting, bool has_queued) {
  const NodeReport& report = node.report;
  const Obstacle obstacle = obstacle_at(node, job.spec.recipe.needs, stay_of(job, resting));
  Finding finding{node.member.name, obstacle.sort == Obstacle::Sort::none, obstacle.why, obstacle.remedy};
  const auto placed = job.placed.find(node.node);
  const std::uint64_t running = placed == job.placed.end() ? 0 : placed->second.first;
  if (std::string floor = describe_floor(report, job.spec); finding.fits && !floor.empty()) {
    finding = {node.member.name, job.spec.bid != Rate{}, std::move(floor),
               "a higher --bid, a --budget or a --deadline"};
  } else if (const auto rest = resting.nodes.find(node.node); finding.fits && rest != resting.nodes.end()) {
    finding.why = fmt::format("rests for {}, after failing tasks", format_duration(rest->second));
    finding.remedy = "see `souk tasks --state failed`, and mend the node";
  } else if (finding.fits) {
    const Requirements& task = job.spec.recipe.needs.requirements;
    const double free = std::max(0.0, report.capacity.cpus - report.yielded - report.trade.busy);
    const bool is_full = free + weight_rounding < report.capacity.weight_of(task.cpus, task.memory);
    finding.why = is_full ? fmt::format("is busy: {:.3g} of {} cpus in use, {} at price {:.3g}",
                                        report.trade.busy, report.capacity.cpus,
                                        count_of(report.trade.bidders, "bidder"), report.trade.price)
                          : fmt::format("has room: {:.3g} of {} cpus free", free, report.capacity.cpus);
    if (report.yielded > 0)
      finding.why += fmt::format("; leaves {} to its owner", count_of(report.yielded, "core"));
    if (report.busy_gpus + task.gpus > report.capacity.gpus) {
      finding.why =
          fmt::format("is busy: {} of {} in use", report.busy_gpus, count_of(report.capacity.gpus, "GPU"));
      if (has_queued) finding.remedy = "wait, or add a node with GPUs";
    } else if (is_full && has_queued) {
      finding.remedy = "wait, add a node, or pay for speed with --deadline, --budget or --bid";
    }
  }
  if (running > 0) finding.why += fmt::format("; holds {}", count_of(running, "started task"));
  return finding;
}

/// In a workflow, the first step with a task that waits. Its needs come before the later steps' do.
const Step* waiting_step(const Spec& job) {
  const auto counts =
      std::ranges::find_if(job.step_counts, [](const TaskCounts& tasks) { return tasks.queued > 0; });
  return counts == job.step_counts.end() ? nullptr : &job.steps.at(counts - job.step_counts.begin());
}

/// What holds it back whatever the nodes offer; empty if nothing does.
std::string own_restraint(Connection& connection, const JobStatus& status, const Spec& job) {
  if (status.awaits) return fmt::format("waits for job {} to succeed", job_label(connection, *status.awaits));
  if (status.tasks.queued > 0 && job.spec.max_running && status.tasks.running >= *job.spec.max_running) {
    return fmt::format("runs as many tasks as its --max-running {} allows", *job.spec.max_running);
  }
  const Step* step = waiting_step(job);
  const std::string& reservation = (step == nullptr ? job.spec : step->spec).recipe.needs.reservation;
  if (status.tasks.queued > 0 && !reservation.empty()) {
    if (const auto booking = locate_booking(connection, reservation).booking; booking.is_open()) {
      return fmt::format("waits for the cores of reservation {}, which starts at {}",
                         label_of(connection, booking), format_time(booking.slot().start));
    }
  }
  if (step == nullptr) return "";
  RangeSet earlier = step->needs;
  earlier.insert(step->sources);
  std::vector<std::string> awaited;
  earlier.for_each([&](std::uint64_t position) {
    if (job.step_counts.at(position).running > 0) awaited.push_back(printable(job.steps.at(position).name));
  });
  return awaited.empty() ? ""
                         : fmt::format("has {} waiting for {}", printable(step->name), list_some(awaited));
}

std::string conclusion(const JobStatus& status, const std::string& restraint,
                       const std::vector<Finding>& findings) {
  if (status.finished)
    return fmt::format("has ended, {}: {}", name_of(status.state), summarize(status.tasks));
  if (status.state == State::cancelled) return "is cancelled, and its last tasks are being stopped";
  if (status.is_reviving) return "was restored, and waits up to a lease for other nodes and its former tasks";
  if (status.home_is_full) return fmt::format("is held up: {}", full_home_advice);
  if (!restraint.empty()) return restraint;
  if (status.funding != Funding::sound) return describe_funding(status);
  if (status.tasks.queued == 0 && status.paused > 0)
    return fmt::format("has {} paused", count_of(status.paused, "task"));
  if (status.tasks.queued == 0) return "has no task waiting: " + summarize(status.tasks);
  const bool some_fit = std::ranges::any_of(findings, &Finding::fits);
  return fmt::format("has {} waiting, {}", count_of(status.tasks.queued, "task"),
                     some_fit ? "for cores" : "since no node fits it now");
}

int explain(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  JobHandle job = JobHandle::named(connection, arguments.operands.front());
  const Json explanation = fetch_explanation(connection, job);
  if (arguments.has("json")) {
    print(dump(explanation) + '\n');
    return 0;
  }
  print(printable(explanation["summary"].get<std::string>()) + '\n');
  TextTable table({"NODE", "WHY", "WHAT WOULD HELP"});
  for (const Json& node : explanation["nodes"]) table.add({node["node"], node["why"], node["remedy"]});
  if (!explanation["nodes"].empty()) table.flush();
  return 0;
}

}  // namespace

Json fetch_explanation(Connection& connection, JobHandle& job) {
  const JobStatus status = job.status();
  std::vector<Finding> findings;
  std::string restraint;
  if (!status.finished) {
    auto spec = job.ask<Spec>(AskSpec{});
    restraint = own_restraint(connection, status, spec);
    if (const Step* step = waiting_step(spec)) spec.spec.recipe = step->spec.recipe;
    // Asked of the job's home, since it is what the home can reach that counts.
    const auto census =
        connection.ask<Census>(address_at(job.home(), kinds::census), TakeCensus{spec.spec.recipe.needs});
    const auto resting =
        connection.ask<RestingNodes>(address_at(job.home(), kinds::broker), AskResting{job.id()});
    for (const Census::Entry& node : census.nodes) {
      if (node.report.batch) findings.push_back(judge_pilots(node, spec, resting));
      if (node.report.batch && node.report.capacity.cpus == 0) continue;
      findings.push_back(judge(node, spec, resting, status.tasks.queued > 0 && restraint.empty()));
    }
  }
  Json nodes = Json::array();
  for (const Finding& finding : findings) {
    nodes.push_back(
        {{"node", finding.node}, {"fits", finding.fits}, {"why", finding.why}, {"remedy", finding.remedy}});
  }
  return {{"id", json_of(connection, job.id())},
          {"state", name_of(status.state)},
          {"summary", fmt::format("job {} {}", job.label(), conclusion(status, restraint, findings))},
          {"nodes", nodes}};
}

Command explain_command() {
  return {.name = "explain",
          .summary = "Say why a job waits, node by node, and what would change that",
          .operands = Operands::one,
          .operand_name = "JOB",
          .options = {json_option()},
          .run = explain};
}

}  // namespace souk
