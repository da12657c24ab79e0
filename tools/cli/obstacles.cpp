#include "tools/cli/obstacles.hpp"

#include <fmt/format.h>

#include "platform/files/pass.hpp"
#include "platform/process/lodging.hpp"
#include "tools/cli/batch_advice.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr Duration advice_timeout = 3s;

}  // namespace

Obstacle obstacle_at(const Census::Entry& node, const Needs& needs, const Stay& stay) {
  const NodeReport& report = node.report;
  if (const Duration time = stay.at_speed(report.capacity.speed);
      report.problem.empty() && report.time_left && time > *report.time_left) {
    return {Obstacle::Sort::unfit,
            fmt::format("leaves in {}, and a task may take {}", format_duration(*report.time_left),
                        format_duration(time)),
            "a --time-limit that fits, or --checkpoint"};
  }
  if (report.problem.empty()) return {};
  if (report.state == NodeState::lost)
    return {Obstacle::Sort::lost, report.problem, "start it again, or check the network"};
  if (report.capacity.cpus == 0)
    return {Obstacle::Sort::unfit, report.problem, "start it with more --cpus, if it is to run tasks"};
  const Labels& wanted = needs.requirements.labels;
  if (wanted.contains(architecture_label) && report.labels.contains(architecture_label) &&
      wanted.at(architecture_label) != report.labels.at(architecture_label)) {
    return {Obstacle::Sort::architecture, report.problem,
            fmt::format("submit a build for {} to use it", report.labels.at(architecture_label))};
  }
  Labels labels = report.labels;
  labels[name_label] = node.member.name;
  if (!misfit(needs.requirements, report.capacity, labels).empty()) {
    return {Obstacle::Sort::unfit, report.problem,
            "add a node that fits, or cancel and `souk retry` with other options"};
  }
  if (report.state != NodeState::up) {
    return {Obstacle::Sort::closed, report.state == NodeState::draining ? "is draining" : report.problem,
            fmt::format("`souk resume {}`", node.member.name)};
  }
  if (report.problem == report.pause)
    return {Obstacle::Sort::closed, report.problem, "wait for its owner, or add a node"};
  if (report.problem.starts_with(cannot_isolate)) {
    return {Obstacle::Sort::unfit, report.problem,
            "its owner can install bubblewrap, or run it as root if the account has a Unix login"};
  }
  if (report.problem.starts_with(lacks_pass)) {
    return {
        Obstacle::Sort::files, report.problem,
        "use --scratch, submit on that host from a project directory that you own, or ask for --share-path"};
  }
  if (report.problem.find('/') == std::string::npos)
    return {Obstacle::Sort::closed, report.problem, "wait for it"};
  return {Obstacle::Sort::files, report.problem,
          report.problem.starts_with("lacks") ? "install that path there, or submit without it"
                                              : "share the directory, or use --scratch"};
}

void advise_on_placement(Connection& connection, const JobHandle& job, const Needs& needs, bool at_submission,
                         const Stay& stay) {
  const Envelope question =
      make_envelope(address_at(this_node, kinds::census), {}, TakeCensus{needs, at_submission});
  const std::optional<Envelope> answer = connection.exchange(question, advice_timeout);
  if (!answer || !answer->holds<Census>()) return;
  bool some_node_fits = false;
  std::vector<std::string> all;
  std::vector<std::string> left_out;
  std::string remedy;
  for (const Census::Entry& node : unpack<Census>(answer->body).nodes) {
    const bool sells_only_pilots = node.report.batch && !node.report.problem.empty();
    const Obstacle obstacle =
        sells_only_pilots ? obstacle_to_pilots(node, needs, stay) : obstacle_at(node, needs, stay);
    some_node_fits |= obstacle.sort == Obstacle::Sort::none;
    all.push_back(node.member.name + ' ' + obstacle.why);
    if (obstacle.sort != Obstacle::Sort::files && obstacle.sort != Obstacle::Sort::architecture) continue;
    left_out.push_back(all.back());
    remedy = obstacle.remedy;
  }
  if (!some_node_fits) {
    notice(fmt::format("job {0} waits, since no node fits it now: {1}; see `souk explain {0}`", job.label(),
                       list_some(all, "; ")));
  } else if (at_submission && !left_out.empty()) {
    notice(fmt::format("job {} leaves out {}: {}; {}", job.label(), count_of(left_out.size(), "node"),
                       list_some(left_out, "; "), remedy));
  }
}

}  // namespace souk
