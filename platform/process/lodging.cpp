#include "platform/process/lodging.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <linux/keyctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "platform/process/channel.hpp"
#include "platform/process/keeper.hpp"
#include "platform/process/launch.hpp"
#include "platform/process/mounts.hpp"
#include "platform/process/priority.hpp"
#include "platform/process/process_tree.hpp"
#include "platform/process/sandbox.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view lodged_flag = "--lodged-keeper";
/// Until it is ready, the keeper's errors go to the socket as well. No error starts with this.
constexpr char ready = '\0';

/// Abstract sockets belong to the network, which the sandbox shares. Linux 6.12 and later can fence them off.
void fence_off_abstract_sockets() {
  struct {
    std::uint64_t files = 0, network = 0, scopes = 1;
  } const rules;
  const Descriptor fence(static_cast<int>(syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0)));
  if (fence && syscall(SYS_landlock_restrict_self, fence.get(), 0) != 0)
    throw_errno("cannot fence off sockets");
}

void give_up_rights(uid_t user) {
  // Root stays the real user, so that tasks can neither signal this process nor set its limits.
  if (seteuid(user) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0) throw_errno("cannot change user");
  syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr);
  if (getpid() == 1) fence_off_abstract_sockets();
}

void make_directory_for(const UnixUser& user, const std::string& path) {
  if (mkdir(path.c_str(), 0700) != 0 || chown(path.c_str(), user.id, user.group) != 0)
    throw_errno("cannot make " + path);
}

/// Any process may continue another in its session, whatever their users. A sandbox cannot name one outside
/// itself, so it stays in the nursery's, which has no terminal and has its priority already.
void part_from_other_tasks(bool is_sandboxed) {
  if (is_sandboxed) {
    setpgid(0, 0);
  } else if (setsid() > 0 && has_low_priority()) {
    lower_session(getpid());
  }
}

/// Tells the lodging's maker who is to blame, and why.
[[noreturn]] void give_up(Fault fault, const std::string& reason) {
  std::ignore = write_all(STDERR_FILENO, static_cast<char>(fault) + reason);
  _exit(1);
}

void await_readiness(const Descriptor& socket) {
  char first = 0;
  const bool has_answered = read(socket.get(), &first, 1) == 1;
  if (has_answered && first == ready) return;
  // What bubblewrap says has no fault in front.
  std::string reason(has_answered && first > static_cast<char>(Fault::input) ? 1 : 0, first);
  for (char next = 0; read(socket.get(), &next, 1) == 1 && next != '\n';) reason += next;
  ProcessTree().kill_and_reap();
  if (first == static_cast<char>(Fault::input)) throw Error(Fault::input, reason);
  throw Error(Fault::operation, fmt::format("{} ({})", cannot_isolate, reason));
}

}  // namespace

void serve_if_lodged(int count, char** words) try {
  if (count != 3 || words[1] != lodged_flag) return;
  close_range(3, ~0U, 0);
  give_up_rights(static_cast<uid_t>(std::strtoul(words[2], nullptr, 10)));
  Descriptor socket(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  detach_from_node();
  dup2(STDOUT_FILENO, STDERR_FILENO);
  if (write_all(socket.get(), {&ready, 1})) serve_as_keeper(std::move(socket), guest_files, nullptr);
  _exit(0);
} catch (const Error& error) {
  give_up(Fault::operation, error.what());
}

Bytes lodging_key(const StartProcess& order) {
  if (!order.persona.is_guest) return {};
  // Its tasks inherit a standing with the kernel that depends on whether they have a memory limit.
  return pack(StartProcess{.directory = order.directory,
                           .limits = {.memory = order.limits.memory > 0 ? 1U : 0U},
                           .persona = order.persona,
                           .paths = order.paths,
                           .devices = order.devices});
}

Lodging::Lodging(const StartProcess& order, const std::string& scratch_root, const Privacy& privacy)
    : box_(scratch_root) {
  Descriptor other_end;
  std::tie(socket_, other_end) = make_socket_pair();
  const pid_t child = fork();
  if (child < 0) throw_errno("cannot make a process");
  if (child == 0) {
    dup2(other_end.get(), STDIN_FILENO);
    dup2(other_end.get(), STDERR_FILENO);
    become_keeper(order, privacy);
  }
  other_end.reset();
  await_readiness(socket_);
}

Lodging::~Lodging() { ProcessTree().kill_and_reap(); }

void Lodging::become_keeper(const StartProcess& order, const Privacy& privacy) const try {
  if (geteuid() == 0) keep_mounts_private();
  const std::optional<UnixUser> mapped = mapped_user(order.persona);
  part_from_other_tasks(!mapped);
  std::optional<Sandbox> sandbox;
  const UnixUser& user = mapped ? *mapped : sandbox.emplace(order, privacy).user();
  for (const char* name : {"/files", "/tmp"}) make_directory_for(user, box_.path() + name);
  if (mapped) mount_at(box_.path() + "/files", guest_files);

  std::vector<std::string> command;
  if (sandbox) command = sandbox->prepare_command(box_.path());
  // By descriptor, since the program's file may lie out of sight, or have been replaced by a newer one.
  command.insert(command.end(), {fmt::format("/proc/self/fd/{}", open("/proc/self/exe", O_PATH)),
                                 std::string(lodged_flag), std::to_string(user.id)});
  const std::vector<std::string> environment{"HOME=" + user.home, "USER=" + user.name, "LOGNAME=" + user.name,
                                             "SHELL=" + user.shell, "PATH=/usr/local/bin:/usr/bin:/bin"};
  if (geteuid() == 0 && (setgroups(user.groups.size(), user.groups.data()) != 0 || setgid(user.group) != 0))
    throw_errno("cannot change group");
  if (chdir("/") == 0)
    execvpe(command[0].c_str(), pointers_to(command).data(), pointers_to(environment).data());
  throw_errno("cannot run " + command[0]);
} catch (const Error& error) {
  give_up(error.fault(), error.what());
} catch (const std::exception& error) {
  give_up(Fault::operation, error.what());
}

std::string Lodging::move_in(const std::string& workspace) const try {
  const std::string files = box_.path() + "/files";
  struct stat guest {};
  if (stat(files.c_str(), &guest) != 0) throw_errno("cannot find " + files);
  const auto hand_over = [&](const fs::path& path) {
    if (lchown(path.c_str(), guest.st_uid, guest.st_gid) != 0)
      throw_errno("cannot hand over " + path.string());
  };
  if (guest.st_uid != geteuid()) {
    hand_over(workspace);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(workspace))
      hand_over(entry.path());
  }
  fs::rename(workspace, files + "/work");
  return std::string(guest_files) + "/work";
} catch (const fs::filesystem_error& error) {
  throw Error(Fault::operation, fmt::format("cannot hand over {}: {}", workspace, error.code().message()));
}

bool Lodging::move_out(const std::string& workspace) const {
  const std::string lent = box_.path() + "/files/work";
  // Only a user who may write in a directory can move it, unless that user is root.
  if (geteuid() != 0) fchmodat(AT_FDCWD, lent.c_str(), 0700, AT_SYMLINK_NOFOLLOW);
  // Of all things only a directory can be renamed over one.
  return mkdir(workspace.c_str(), 0700) == 0 && rename(lent.c_str(), workspace.c_str()) == 0;
}

}  // namespace souk
