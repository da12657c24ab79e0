// `souk deploy`: its options, and the threads that work on its hosts.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <sstream>
#include <thread>

#include "tools/cli/commands.hpp"
#include "tools/cli/deploy/rollout.hpp"
#include "tools/cli/node_commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/quantities.hpp"
#include "tools/client/user_files.hpp"

namespace souk {
namespace {

constexpr std::size_t max_host_file_bytes = 1 << 20;
/// Each takes about ten descriptors, of a usual limit of 1024.
constexpr std::uint64_t max_parallel_hosts = 64;

std::vector<Option> rollout_options() {
  return {{"hosts", "FILE", "Also the hosts in this file, where # begins a comment; - is standard input"},
          {"restart", "", "Restart a node that runs with other options or another build"},
          {"remote-dir", "DIR", "Keep each host's state in DIR/HOSTNAME (default: the usual place)"},
          {"ssh-config", "FILE", "Read this in place of ~/.ssh/config"},
          {"ssh-option", "KEY=VALUE", "An option for ssh, such as Port=2222", true},
          {"parallel", "N", "Work on N hosts at once (default 16)"},
          {"timeout", "D", "Give up on a host after this long (default 5m)"},
          {"here", "", ""}};
}

std::vector<Option> remote_node_options() {
  std::vector<Option> options = up_command().options;
  std::erase_if(options, [](const Option& option) { return option.name == "join"; });
  return options;
}

void add_hosts_in(const std::string& file, std::vector<std::string>& hosts) {
  std::istringstream lines(decode_text(file, read_user_file(file, max_host_file_bytes)));
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    std::istringstream words(line.substr(0, line.find('#')));
    try {
      for (std::string host; words >> host;) require_host_name(hosts.emplace_back(host));
    } catch (const Error& error) {
      throw Error(Fault::input, fmt::format("{}:{}: {}", file, number, error.what()));
    }
  }
}

std::vector<std::string> hosts_named(const Arguments& arguments) {
  std::vector<std::string> hosts = arguments.operands;
  std::ranges::for_each(hosts, require_host_name);
  if (const auto file = arguments.value("hosts")) add_hosts_in(*file, hosts);
  if (hosts.empty()) throw Error(Fault::input, "deploy needs a HOST; see `souk deploy --help`");
  std::set<std::string> seen;
  std::erase_if(hosts, [&](const std::string& host) { return !seen.insert(host).second; });
  return hosts;
}

HostOrder order_from(const Arguments& arguments, std::size_t hosts) {
  Arguments for_nodes = arguments;
  for (const Option& option : rollout_options()) for_nodes.options.erase(option.name);
  const Settings settings = settings_from(for_nodes);
  if (interpret(settings).name && hosts > 1)
    throw Error(Fault::input, "a name suits one host only; without it, each node takes its host's name");
  HostOrder order{.directory = arguments.value("remote-dir"),
                  .may_restart = arguments.has("restart"),
                  .forgets_options = arguments.has("reset")};
  for (const Setting& setting : settings) {
    if (setting.key != "join") order.settings.emplace_back(setting.key, setting.value);
  }
  return order;
}

std::vector<std::string> options_for_ssh(const Arguments& arguments) {
  std::vector<std::string> options;
  if (const auto file = arguments.value("ssh-config")) options = {"-F", *file};
  for (const std::string& option : arguments.values("ssh-option"))
    options.insert(options.end(), {"-o", option});
  return options;
}

/// Says what became of it, and returns whether its node is up.
bool deploy_and_report(Rollout& rollout, const SshHost& host) try {
  print(printable(fmt::format("{}: {}", host.name, rollout.deploy_to(host))) + '\n');
  return true;
} catch (const std::exception& error) {
  notice(fmt::format("{}: {}", host.name, error.what()));
  return false;
}

int deploy(const Arguments& arguments) {
  if (arguments.has("here")) return obey_host_order();
  const std::vector<std::string> hosts = hosts_named(arguments);
  const auto parallel =
      parse_count("--parallel", arguments.value("parallel").value_or("16"), 1, max_parallel_hosts);
  const Duration timeout = parse_positive_duration("--timeout", arguments.value("timeout").value_or("5m"));
  const std::vector<std::string> options = options_for_ssh(arguments);
  Rollout rollout(directory_of(arguments), order_from(arguments, hosts.size()));

  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> up = 0;
  std::vector<std::jthread> workers(std::min<std::size_t>(parallel, hosts.size()));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t index = next++; index < hosts.size(); index = next++)
        up += deploy_and_report(rollout, {hosts[index], options, HostClock().now() + timeout}) ? 1 : 0;
    });
  }
  workers.clear();
  if (up == hosts.size()) return 0;
  if (hosts.size() > 1) {
    notice(fmt::format("{} of {} failed; the same command may safely be run again", hosts.size() - up,
                       count_of(hosts.size(), "host")));
  }
  return static_cast<int>(Fault::operation);
}

}  // namespace

Command deploy_command() {
  std::vector<Option> options = rollout_options();
  for (const Option& option : remote_node_options()) options.push_back(option);
  return {
      .name = "deploy",
      .summary = "Start nodes on other hosts over ssh, and join them to this grid",
      .operands = Operands::any,
      .operand_name = "HOST",
      .options = options,
      .footer =
          "A HOST is whatever ssh takes, and must let you in without a prompt. One that lacks this release\n"
          "gets a copy, in ~/.local. Nodes that are up already are left alone, so it is safe to run "
          "again.\n\n"
          "Example:\n  souk up --listen 0.0.0.0:7700\n  souk deploy --listen 0.0.0.0:7700 birch cedar "
          "alice@elm",
      .run = deploy};
}

}  // namespace souk
