#include "platform/process/priority.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "platform/host/kernel_files.hpp"

namespace souk {
namespace {

constexpr int nicest = 19;
/// From <linux/ioprio.h>, which is not valid C++ in every release.
constexpr int io_of_process = 1;
constexpr int io_class_idle = 3 << 13;

}  // namespace

void lower_own_priority() {
  setpriority(PRIO_PROCESS, 0, nicest);
  syscall(SYS_ioprio_set, io_of_process, 0, io_class_idle);
}

bool has_low_priority() { return getpriority(PRIO_PROCESS, 0) == nicest; }

bool lower_session(pid_t process) {
  return write_kernel_file(fmt::format("/proc/{}/autogroup", process), std::to_string(nicest)) ||
         errno != EAGAIN;
}

void SessionWatch::look_at(const std::vector<pid_t>& processes) {
  if (!has_low_priority()) return;
  const pid_t own = getsid(0);
  std::set<pid_t> lowered;
  for (const pid_t process : processes) {
    const pid_t session = getsid(process);
    if (session == own || session < 0 || lowered.contains(session)) continue;
    if (lowered_.contains(session) || lower_session(process)) lowered.insert(session);
  }
  lowered_ = std::move(lowered);
}

}  // namespace souk
