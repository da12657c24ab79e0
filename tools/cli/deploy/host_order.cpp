#include "tools/cli/deploy/host_order.hpp"

#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "platform/codec/pack.hpp"
#include "platform/net/listen_address.hpp"
#include "tools/cli/deploy/program_copy.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/user_files.hpp"
#include "tools/daemon/background.hpp"
#include "tools/daemon/config_file.hpp"

namespace souk {
namespace {

constexpr std::size_t max_order_bytes = 16 << 20;

std::optional<NodeId> node_kept_in(const StateDirectory& directory) {
  KeyText secret;
  if (!(std::ifstream(directory.key_file()) >> secret)) return std::nullopt;
  return node_id_of(key_pair_of(secret).public_key);
}

bool would_change(const StateDirectory& directory, const Settings& settings, Remembered remembered) {
  const std::string file = directory.file(StateDirectory::remembered_options);
  Settings all = std::filesystem::exists(file) ? read_config(file) : Settings();
  const NodeOptions before = interpret(all);
  if (remembered == Remembered::forget) all.clear();
  all.insert(all.end(), settings.begin(), settings.end());
  return interpret(all) != before;
}

bool runs_this_program(pid_t node) {
  std::error_code hidden;
  return std::filesystem::equivalent(fmt::format("/proc/{}/exe", node), "/proc/self/exe", hidden);
}

bool was_started_by_up(pid_t node) {
  return read_user_file(fmt::format("/proc/{}/cmdline", node), max_order_bytes).find("--background=") !=
         Bytes::npos;
}

/// Returns what was done, as does the next.
std::string update_running_node(const StateDirectory& directory, pid_t node, const Settings& settings,
                                Remembered remembered, bool may_restart) {
  if (!was_started_by_up(node)) return "was up already, under `souk node`, and is left as it is";
  const bool has_other_options = would_change(directory, settings, remembered);
  if (!has_other_options && (runs_this_program(node) || !may_restart)) {
    // Further nodes of --nodes may have stopped.
    bring_up(directory, {});
    return runs_this_program(node) ? "was up already"
                                   : "was up already, on another build; --restart changes that";
  }
  if (!may_restart) throw Error(Fault::operation, "its node runs with other options; give --restart");
  bring_down(directory);
  try {
    bring_up(directory, settings, remembered);
  } catch (const Error& error) {
    bring_up(directory, {});
    throw Error(error.fault(),
                fmt::format("{}; its node runs again with the options that it had", error.what()));
  }
  return "has been restarted";
}

std::string carry_out(const HostOrder& order, const StateDirectory& directory) {
  const std::optional<NodeId> node = node_kept_in(directory);
  const std::optional<pid_t> process = directory.running_node();
  if (node == order.sender) return "is the one that deploys, and is left as it is";
  if (node && std::ranges::count(order.removed, *node) > 0) {
    throw Error(Fault::operation,
                fmt::format("its node was removed from the grid; delete {} there, or give --remote-dir",
                            directory.path().string()));
  }
  // It may have joined since the order was written.
  const bool is_member = (node && std::ranges::count(order.members, *node) > 0) ||
                         (process && Connection(directory).roster().find(order.sender) != nullptr);
  if (process && !is_member) {
    throw Error(Fault::operation,
                fmt::format("a node of another grid runs in {}; `souk down` there, or give --remote-dir",
                            directory.path().string()));
  }
  Settings settings;
  for (const auto& [key, value] : order.settings) settings.push_back({key, value, "--" + key});
  const Remembered remembered = order.forgets_options ? Remembered::forget : Remembered::keep;
  if (process) return update_running_node(directory, *process, settings, remembered, order.may_restart);
  if (!is_member) settings.push_back({"join", order.invitation, "the invitation"});
  bring_up(directory, settings, remembered);
  return is_member ? "has been started" : "has joined";
}

}  // namespace

int obey_host_order() try {
  const auto order = unpack<HostOrder>(read_user_file("-", max_order_bytes));
  // Hosts may share the disk that it is on.
  const StateDirectory directory = order.directory
                                       ? StateDirectory(std::filesystem::path(*order.directory) / host_name())
                                       : StateDirectory::chosen({});
  directory.create();
  // One host may have been named in two ways.
  const Descriptor turn(open(directory.path().c_str(), O_RDONLY | O_CLOEXEC));
  flock(turn.get(), LOCK_EX);
  const std::string deed = carry_out(order, directory);
  link_to_own_copy();
  print(fmt::format("\n{}{} {}\n", node_marker, static_cast<std::uint64_t>(node_kept_in(directory).value()),
                    deed));
  return 0;
} catch (const std::exception& error) {
  print(fmt::format("\n{}{}\n", failure_marker, printable(error.what())));
  return static_cast<int>(Fault::operation);
}

}  // namespace souk
