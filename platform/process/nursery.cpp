#include "platform/process/nursery.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <map>

#include "platform/core/error.hpp"
#include "platform/host/kernel_files.hpp"
#include "platform/process/channel.hpp"
#include "platform/process/keeper.hpp"
#include "platform/process/memory_cgroups.hpp"
#include "platform/process/priority.hpp"
#include "platform/process/private_directory.hpp"
#include "platform/process/process_tree.hpp"

namespace souk {
namespace {

constexpr int milliseconds_between_tries = 100;

/// A one-byte message with room for a descriptor.
struct Parcel {
  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{
      .msg_iov = &content, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

bool send_descriptor(const Descriptor& socket, int descriptor) {
  Parcel parcel;
  cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
  rights->cmsg_len = CMSG_LEN(sizeof descriptor);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  return sendmsg(socket.get(), &parcel.header, MSG_NOSIGNAL) == 1;
}

Descriptor receive_descriptor(const Descriptor& socket) {
  Parcel parcel;
  int descriptor = -1;
  if (recvmsg(socket.get(), &parcel.header, MSG_CMSG_CLOEXEC) == 1 && parcel.header.msg_controllen > 0) {
    std::memcpy(&descriptor, CMSG_DATA(CMSG_FIRSTHDR(&parcel.header)), sizeof descriptor);
  }
  return Descriptor(descriptor);
}

void serve_as_nursery(Descriptor socket, const std::string& scratch_root, const Privacy& privacy,
                      const KeeperRules& rules) {
  setsid();
  detach_from_node();
  if (rules.low_priority) lower_own_priority();
  bool must_lower_session = rules.low_priority;
  Descriptor child_ended = adopt_orphans();
  // Each keeper's socket is held here too, so that the node hears of its death only after its task's.
  std::map<pid_t, Descriptor> keepers;
  while (socket || !keepers.empty()) {
    std::array<pollfd, 2> watched{{{socket.get(), POLLIN, 0}, {child_ended.get(), POLLIN, 0}}};
    must_lower_session = must_lower_session && !lower_session(getpid());
    poll(watched.data(), watched.size(), must_lower_session ? milliseconds_between_tries : -1);
    clear_signals(child_ended);
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto keeper = keepers.extract(ended);
      if (keeper) remove_keeper_cgroup(rules.cgroup, ended);
      if (!keeper || status == 0) continue;
      std::set<pid_t> spared;
      for (const auto& other : keepers) spared.insert(other.first);
      ProcessTree().signal_until_stable(SIGKILL, spared);
    }
    if (watched[0].revents == 0) continue;
    Descriptor channel = receive_descriptor(socket);
    const pid_t keeper = channel ? fork() : -1;
    if (keeper > 0) keepers[keeper] = std::exchange(channel, {});
    if (keeper < 0 && !channel) socket.reset();
    if (keeper != 0) continue;
    keepers.clear();
    socket.reset();
    child_ended.reset();
    // If the host runs out of memory after all, the kernel is to end a task, and nothing of the owner's.
    write_kernel_file("/proc/self/oom_score_adj", "1000");
    return serve_as_keeper(std::move(channel), scratch_root, &privacy, rules);
  }
  ProcessTree().kill_and_reap();
}

}  // namespace

Nursery::Nursery(const std::string& scratch_root, const Privacy& privacy, KeeperRules rules)
    : rules_(std::move(rules)) {
  // The nursery and its keepers inherit this lock, and hold it for as long as any of them lives.
  const Descriptor lock(open((scratch_root + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock || flock(lock.get(), LOCK_EX) != 0) throw_errno("cannot lock " + scratch_root);
  remove_tree(scratch_root);
  mkdir(scratch_root.c_str(), 0700);

  auto [own_end, other_end] = make_socket_pair();
  process_ = fork();
  if (process_ < 0) throw_errno("cannot make a process");
  if (process_ == 0) {
    own_end.reset();
    serve_as_nursery(std::move(other_end), scratch_root, privacy, rules_);
    _exit(0);
  }
  socket_ = std::move(own_end);
}

Nursery::~Nursery() {
  socket_.reset();
  waitpid(process_, nullptr, 0);
}

Descriptor Nursery::make_keeper() {
  auto [own_end, other_end] = make_socket_pair();
  if (!send_descriptor(socket_, other_end.get())) throw_errno("cannot start a task keeper");
  return std::move(own_end);
}

}  // namespace souk
