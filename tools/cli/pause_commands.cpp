// The commands with which an owner takes a machine back and returns it: pause and resume.
#include <fmt/format.h>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "platform/net/listen_address.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr Duration pause_timeout = 10s;

/// The one named, or else those that `souk up` has started here. To a login, such as that of someone at a
/// desktop whose node is a system service, this machine's node is the one with the host's name.
std::vector<NodeId> nodes_meant(Connection& connection, const Arguments& arguments) {
  if (!arguments.operands.empty()) return {connection.node_named(arguments.operands.front())};
  if (connection.login() != nullptr) {
    if (connection.roster().find(host_name()) != nullptr) return {connection.node_named(host_name())};
    throw Error(
        Fault::input,
        fmt::format("no node is named {} after this machine; name one from `souk nodes`", host_name()));
  }
  std::vector<NodeId> nodes{connection.self()};
  for (const StateDirectory& sibling : connection.directory().existing_siblings()) {
    if (sibling.running_node()) nodes.push_back(Connection(sibling).self());
  }
  return nodes;
}

int pause_nodes(const Arguments& arguments) {
  SetPause order{true};
  if (const auto text = arguments.value("for")) order.length = parse_positive_duration("--for", *text);
  Connection connection(directory_of(arguments));
  for (const NodeId node : nodes_meant(connection, arguments)) {
    connection.ask<Agreed>(address_at(node, kinds::resource), order, pause_timeout);
    notice(fmt::format("{} is paused {}", connection.name_of(node),
                       order.length ? "for " + format_duration(*order.length) : "until `souk resume`"));
  }
  return 0;
}

int resume_nodes(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  for (const NodeId node : nodes_meant(connection, arguments)) {
    const Address agent = address_at(node, kinds::resource);
    connection.ask<Agreed>(agent, SetPause{}, pause_timeout);
    connection.ask<Agreed>(agent, SetDrain{}, pause_timeout);
    const std::string pause = connection.ask<NodeReport>(agent, Inquiry{}, pause_timeout).pause;
    notice(fmt::format("{} is on sale again{}", connection.name_of(node),
                       pause.empty() ? "" : ", but " + pause));
  }
  return 0;
}

}  // namespace

Command pause_command() {
  return {
      .name = "pause",
      .summary = "Take this machine back: its tasks stop at once, and it takes no more",
      .operands = Operands::at_most_one,
      .operand_name = "NODE",
      .options = {{"for", "D", "Resume after this long, such as 2h (default: at `souk resume`)"}},
      .footer =
          "Paused tasks keep their memory and GPUs. If another node has room, those with --checkpoint move\n"
          "there, and others start again there after a minute, or as long as they had run.\n"
          "`souk drain NODE --now` empties the machine at once.",
      .run = pause_nodes};
}

Command resume_command() {
  return {.name = "resume",
          .summary = "Put a paused or drained node back on sale (default: this machine's)",
          .operands = Operands::at_most_one,
          .operand_name = "NODE",
          .run = resume_nodes};
}

}  // namespace souk
