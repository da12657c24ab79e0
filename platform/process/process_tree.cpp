#include "platform/process/process_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <string>

#include "platform/core/descriptor.hpp"
#include "platform/host/kernel_files.hpp"

namespace souk {
namespace {

/// A process has its id a moment before it is listed, and some containers fake the newest id.
constexpr int most_searches_saved = 9;

/// A task of the same user can lower this process's limits. One that cannot see its tasks must not go on, and
/// its end is theirs.
void exit_if_blinded() {
  if (errno == EMFILE) _exit(1);
}

std::string read_proc(pid_t process, const char* name) {
  const Descriptor file(open(fmt::format("/proc/{}/{}", process, name).c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) exit_if_blinded();
  std::array<char, 4096> buffer;
  const ssize_t count = read(file.get(), buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

struct Seen {
  pid_t parent = 0;
  ino_t inode = 0;
  bool alive = false;
};

}  // namespace

std::vector<pid_t> ProcessTree::descendants(const std::set<pid_t>& spared) {
  std::map<pid_t, Seen> seen;
  std::map<pid_t, ino_t> strangers;
  const std::unique_ptr<DIR, int (*)(DIR*)> proc(opendir("/proc"), closedir);
  if (!proc) exit_if_blinded();
  while (const dirent* entry = proc ? readdir(proc.get()) : nullptr) {
    const auto process = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (process == 0 || process == getpid()) continue;
    if (const auto known = strangers_.find(process);
        known != strangers_.end() && known->second == entry->d_ino) {
      strangers.insert(*known);
      continue;
    }
    const std::string status = read_proc(process, "status");
    // A process whose first thread has ended shows as a zombie while its other threads run.
    const bool alive =
        status.find("\nState:\tZ") == std::string::npos || number_after(status, "Threads:") > 1;
    if (!status.empty())
      seen[process] = {static_cast<pid_t>(number_after(status, "PPid:")), entry->d_ino, alive};
  }
  std::vector<pid_t> found;
  for (const auto& [process, facts] : seen) {
    pid_t ancestor = process;
    for (std::size_t steps = seen.size(); steps > 0 && seen.contains(ancestor) && !spared.contains(ancestor);
         --steps) {
      ancestor = seen.at(ancestor).parent;
    }
    if (ancestor == getpid() && facts.alive) found.push_back(process);
    // A chain that breaks off, because a parent has just ended, proves nothing yet.
    if (ancestor == 0 || strangers.contains(ancestor)) strangers[process] = facts.inode;
  }
  strangers_ = std::move(strangers);
  return found;
}

const std::vector<pid_t>& ProcessTree::recent_descendants() {
  const std::string load = read_kernel_file("/proc/loadavg");
  const std::string newest = load.substr(load.rfind(' ') + 1);
  const bool has_changed = std::exchange(newest_process_, newest) != newest ||
                           std::ranges::any_of(recent_, [](pid_t process) { return getpgid(process) < 0; });
  if (has_changed || ++searches_saved_ > most_searches_saved) {
    recent_ = descendants();
    searches_saved_ = 0;
  }
  return recent_;
}

void ProcessTree::signal_all(int signal) {
  for (const pid_t process : descendants()) kill(process, signal);
}

void ProcessTree::signal_until_stable(int signal, const std::set<pid_t>& spared) {
  std::set<pid_t> signalled;
  for (bool found_new = true; found_new;) {
    found_new = false;
    for (const pid_t process : descendants(spared)) {
      if (signalled.insert(process).second) found_new |= kill(process, signal) == 0;
    }
  }
}

void ProcessTree::kill_and_reap() {
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    signal_until_stable(SIGKILL);
    usleep(1000);
  }
}

std::uint64_t memory_of(const std::vector<pid_t>& processes, bool exact) {
  std::uint64_t kibibytes = 0;
  for (const pid_t process : processes) {
    const std::string map = exact ? read_proc(process, "smaps_rollup") : "";
    const std::uint64_t share = number_after(map, "Pss_Anon:") + number_after(map, "Pss_Shmem:");
    // A process can close its map to others, but not its status.
    const std::string status = share == 0 ? read_proc(process, "status") : "";
    kibibytes += share + number_after(status, "RssAnon:") + number_after(status, "RssShmem:");
  }
  return kibibytes * 1024;
}

}  // namespace souk
