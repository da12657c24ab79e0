#include "tools/daemon/background.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "platform/membership/membership_protocol.hpp"
#include "platform/net/invitation.hpp"
#include "platform/net/listen_address.hpp"
#include "tools/client/environment.hpp"
#include "tools/client/private_file.hpp"
#include "tools/client/spawn.hpp"
#include "tools/daemon/config_file.hpp"
#include "tools/daemon/node_share.hpp"

namespace souk {
namespace {

/// After this long, tasks that are still saving their checkpoints are given up.
constexpr Duration orderly_stop_time = 2min;

void start_node(const StateDirectory& directory, const NodeOptions& options,
                const std::string& default_name) {
  directory.create();
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  Spawn node{program, {program, "node", "--dir", directory.path(), "--background=" + default_name}};
  for (const Setting& setting : settings_of(options)) {
    if (!setting.value.empty()) node.arguments.push_back(fmt::format("--{}={}", setting.key, setting.value));
  }
  Environment environment = own_environment();
  environment["SOUK_JOIN"] = options.invitation;
  node.environment = assignments_of(environment);
  const std::string log_path = directory.file(StateDirectory::log_name);
  std::ignore = rename(log_path.c_str(), directory.file(StateDirectory::previous_log_name).c_str());
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor log(open(log_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!log) throw_errno("cannot open " + log_path);
  auto [report, reporter] = make_pipe();
  node.descriptors = {nothing.get(), log.get(), log.get(), reporter.get()};
  node.detached = true;
  const pid_t process = spawn(node);
  reporter.reset();
  // The node's keepers hold the pipe open, so its end never comes.
  std::array<char, 4096> buffer{};
  const std::string said(buffer.data(),
                         std::max<ssize_t>(0, read(report.get(), buffer.data(), buffer.size())));
  if (said == ready_word) return;
  int status = 0;
  waitpid(process, &status, 0);
  if (said.empty() || !WIFEXITED(status))
    throw Error(Fault::operation, "the node died as it started; see " + log_path);
  throw Error(static_cast<Fault>(WEXITSTATUS(status)), said);
}

std::uint32_t stop_nodes(const std::vector<StateDirectory>& directories) {
  const auto signal_all = [&](int signal) {
    std::uint32_t running = 0;
    for (const StateDirectory& directory : directories) {
      const std::optional<pid_t> process = directory.running_node();
      if (process && (*process <= 0 || (kill(*process, signal) != 0 && errno == EPERM))) {
        throw Error(Fault::operation,
                    fmt::format("the node in {} is out of this user's reach; stop it where it was started",
                                directory.path().string()));
      }
      running += process ? 1 : 0;
    }
    return running;
  };
  const std::uint32_t running = signal_all(SIGTERM);
  signal_all(SIGCONT);
  const HostClock clock;
  const Instant deadline = clock.now() + orderly_stop_time;
  while (signal_all(clock.now() < deadline ? 0 : SIGKILL) > 0) std::this_thread::sleep_for(2ms);
  return running;
}

/// What one of several nodes on a host is given.
NodeOptions options_for(const NodeOptions& all, unsigned number, bool renames_first) {
  NodeOptions own = all;
  if (all.nodes == 1) return own;
  divide_host(own, number);
  own.nodes = 1;
  if (all.name) own.name = fmt::format("{}{}", *all.name, number);
  if (!all.name && number == 1 && renames_first) own.name = "n1";
  if (number > 1) own.listen.clear();
  return own;
}

/// Someone who may not invite needs an invitation with a use for each node.
std::string invitation_for_sibling(const StateDirectory& directory, const NodeOptions& options) {
  Connection first(directory);
  if (!options.invitation.empty() && !first.is_admin()) return options.invitation;
  return format_invitation(make_invitation(first, {.valid_for = 1min}));
}

}  // namespace

Invitation make_invitation(Connection& connection, Invite terms) {
  const KeyPair keys = generate_key_pair();
  terms.key = keys.public_key;
  const auto inviter = connection.ask<Members>(kinds::membership, terms);
  return {inviter.members.at(0).contact, keys.secret_key,
          terms.account ? *terms.account : connection.account()};
}

void check_not_logged_in(const StateDirectory& directory, const NodeOptions& options) {
  if (!options.invitation.empty() || !directory.uses_login()) return;
  throw Error(Fault::input,
              "you are logged in to a grid, which a new one here would hide; add this machine to it "
              "with --join INVITATION, or give another --dir");
}

Started bring_up(const StateDirectory& directory, const Settings& settings, Remembered remembered) {
  const std::string memory_file = directory.file(StateDirectory::remembered_options);
  Settings all = access(memory_file.c_str(), F_OK) == 0 ? read_config(memory_file) : Settings();
  const std::string before = format_config(settings_of(interpret(all)));
  if (remembered == Remembered::forget) all.clear();
  all.insert(all.end(), settings.begin(), settings.end());
  const NodeOptions options = interpret(all);
  check_not_logged_in(directory, options);
  const std::string after = format_config(settings_of(options));
  if (directory.running_node() && (after != before || !options.invitation.empty())) {
    throw Error(Fault::operation,
                fmt::format("a node is already running in {} with other options; `souk down` first",
                            directory.path().string()));
  }
  // A lone node that gains siblings gives up its host's name for the first of theirs.
  const bool renames_first =
      directory.holds_node() && options.invitation.empty() && directory.existing_siblings().empty();
  std::vector<StateDirectory> started;
  try {
    for (unsigned number = 1; number <= options.nodes; ++number) {
      const StateDirectory own = number == 1 ? directory : directory.sibling(number);
      if (own.running_node()) continue;
      NodeOptions own_options = options_for(options, number, renames_first);
      if (number > 1)
        own_options.invitation = own.holds_node() ? "" : invitation_for_sibling(directory, options);
      start_node(own, own_options, options.nodes == 1 ? host_name() : fmt::format("n{}", number));
      started.push_back(own);
    }
    if (after == format_config(settings_of(interpret({})))) {
      unlink(memory_file.c_str());
    } else if (after != before) {
      write_private_file(memory_file, after);
    }
  } catch (const Error&) {
    stop_nodes(started);
    throw;
  }
  return {options.nodes, static_cast<std::uint32_t>(started.size())};
}

std::uint32_t bring_down(const StateDirectory& directory) {
  // The first node is the usual home, and must be there to take back the others' tasks. It is told to take no
  // work itself meanwhile, or they would be started there only to be stopped again.
  const std::vector<StateDirectory> siblings = directory.existing_siblings();
  if (!siblings.empty() && directory.running_node()) {
    Connection(directory).exchange(make_envelope(address_at(this_node, kinds::resource), {}, ShutDown{}), 1s);
  }
  const std::uint32_t stopped = stop_nodes(siblings);
  return stopped + stop_nodes({directory});
}

}  // namespace souk
