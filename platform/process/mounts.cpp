#include "platform/process/mounts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

namespace souk {
namespace {

/// The kernel takes a mapping of ids in the form of a user namespace, which only a process can make.
Descriptor make_mapping(const struct stat& from, const UnixUser& to) {
  const pid_t child = fork();
  if (child < 0) throw_errno("cannot make a process");
  if (child == 0) _exit(unshare(CLONE_NEWUSER) == 0 ? raise(SIGSTOP) : 1);
  int status = 0;
  if (waitpid(child, &status, WUNTRACED) != child || !WIFSTOPPED(status)) return {};
  const std::string process = fmt::format("/proc/{}/", child);
  std::ofstream(process + "uid_map") << fmt::format("{} {} 1", from.st_uid, to.id);
  std::ofstream(process + "gid_map") << fmt::format("{} {} 1", from.st_gid, to.group);
  Descriptor mapping(open((process + "ns/user").c_str(), O_RDONLY | O_CLOEXEC));
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  return mapping;
}

}  // namespace

void keep_mounts_private() {
  if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0)
    throw_errno("cannot make a mount namespace");
}

void mount_at(const std::string& directory, const std::string& path) {
  mkdir(path.c_str(), 0700);
  if (mount(directory.c_str(), path.c_str(), nullptr, MS_BIND, nullptr) != 0)
    throw_errno("cannot mount " + path);
}

void mount_as_owned_by(const UnixUser& user, const LentDirectory& directory, const std::string& path) {
  const Descriptor mapping = make_mapping(directory.status, user);
  const Descriptor tree(
      open_tree(directory.descriptor.get(), "", AT_EMPTY_PATH | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC));
  mount_attr attributes{.attr_set = MOUNT_ATTR_IDMAP, .userns_fd = static_cast<std::uint64_t>(mapping.get())};
  mkdir(path.c_str(), 0700);
  if (!tree || mount_setattr(tree.get(), "", AT_EMPTY_PATH, &attributes, sizeof attributes) != 0 ||
      move_mount(tree.get(), "", AT_FDCWD, path.c_str(), MOVE_MOUNT_F_EMPTY_PATH) != 0) {
    throw Error(Fault::input, fmt::format("cannot lend root's directory {} to a task that is not root: {}",
                                          directory.path.string(), errno_text(errno)));
  }
}

}  // namespace souk
