#include "platform/process/private_directory.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <tuple>

#include "platform/core/descriptor.hpp"

namespace souk {
namespace {

/// Each level takes a descriptor, so whatever lies deeper is moved to the top and removed from there.
constexpr int deepest_level = 64;

/// Returns whether anything was removed or moved. A task may swap any name for a link meanwhile, so no path
/// here has more than one step.
bool remove_entry(int parent, const char* name, int top, int level) {
  if (unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0) return true;
  const Descriptor directory(openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (!directory || fstat(directory.get(), &status) != 0) return false;
  const std::string handle = fmt::format("/proc/self/fd/{}", directory.get());
  chmod(handle.c_str(), 0700);
  if (level == deepest_level)
    return renameat(parent, name, top, fmt::format("deep-{}", status.st_ino).c_str()) == 0;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(handle.c_str()), closedir);
  bool progressed = false;
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view child = entry->d_name;
    if (child == "." || child == "..") continue;
    progressed |= remove_entry(directory.get(), entry->d_name, level == 0 ? directory.get() : top, level + 1);
  }
  return unlinkat(parent, name, AT_REMOVEDIR) == 0 || progressed;
}

}  // namespace

void remove_tree(const std::string& path) {
  if (rmdir(path.c_str()) == 0) return;
  while (remove_entry(AT_FDCWD, path.c_str(), -1, 0)) {
  }
}

PrivateDirectory::PrivateDirectory(const std::string& parent) : path_(parent + "/task-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw_errno("cannot make a directory in " + parent);
}

const std::string& ScratchDirectory::lend(const std::string& parent) {
  if (!directory_ || !is_untouched()) {
    const char* const path = directory_.emplace(parent).path().c_str();
    // In the past, so that even a change within this tick of the clock shows.
    const timespec past{time(nullptr) - 2, 0};
    utimensat(AT_FDCWD, path, std::array{past, past}.data(), 0);
    lstat(path, &made_);
  }
  is_lent_ = true;
  return directory_->path();
}

void ScratchDirectory::take_back() {
  if (std::exchange(is_lent_, false) && !is_untouched()) directory_.reset();
}

bool ScratchDirectory::is_untouched() const {
  const auto marks_of = [](const struct stat& status) {
    return std::tuple(status.st_ino, status.st_mode, status.st_gid, status.st_mtim.tv_sec,
                      status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  };
  struct stat now {};
  return lstat(directory_->path().c_str(), &now) == 0 && marks_of(now) == marks_of(made_);
}

}  // namespace souk
