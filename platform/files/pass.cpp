#include "platform/files/pass.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdio>

namespace souk {
namespace {

namespace fs = std::filesystem;

std::string name_of_pass(const std::string& account) { return ".souk-pass-" + account; }

/// The time of birth keeps a stranger from making a pass in advance, for an archive that the owner unpacks.
std::string text_of_pass(const LentDirectory& directory, const std::string& account) {
  struct statx facts {};
  statx(directory.descriptor.get(), "", AT_EMPTY_PATH, STATX_BTIME, &facts);
  return fmt::format(
      "Sandboxed tasks of the Souk account {} may use this directory until this file is deleted.\n{} {}.{}\n",
      account, directory.status.st_ino, facts.stx_btime.tv_sec, facts.stx_btime.tv_nsec);
}

/// Without a descriptor if there is no directory that could be lent.
LentDirectory open_directory(const std::string& path) {
  LentDirectory directory{.descriptor = Descriptor(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC))};
  std::error_code failure;
  directory.path = fs::read_symlink(fmt::format("/proc/self/fd/{}", directory.descriptor.get()), failure);
  if (failure || fstat(directory.descriptor.get(), &directory.status) != 0) return {};
  const bool is_common = (directory.status.st_mode & S_ISVTX) != 0 || !directory.path.has_relative_path();
  if (is_common) return {};
  return directory;
}

bool holds_pass(const LentDirectory& directory, const std::string& account) {
  const Descriptor file(openat(directory.descriptor.get(), name_of_pass(account).c_str(),
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  // A file that others may write, or that was linked in from elsewhere, is not the owner's word.
  if (status.st_uid != directory.status.st_uid || status.st_nlink != 1 ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return false;
  }
  const std::string expected = text_of_pass(directory, account);
  std::string text(expected.size(), '\0');
  return read(file.get(), text.data(), text.size()) > 0 && text == expected;
}

}  // namespace

void leave_pass(const std::string& directory, const std::string& account) {
  const LentDirectory lent = open_directory(directory);
  const uid_t owner = lent.status.st_uid;
  if (!lent.descriptor || (geteuid() != 0 && geteuid() != owner) || holds_pass(lent, account)) return;
  const int parent = lent.descriptor.get();
  const std::string name = name_of_pass(account);
  const std::string draft = fmt::format("{}.{}", name, getpid());
  const Descriptor file(openat(parent, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const bool is_whole = file && write_all(file.get(), text_of_pass(lent, account)) &&
                        fchown(file.get(), owner, -1) == 0 && fchmod(file.get(), 0644) == 0;
  if (!is_whole || renameat(parent, draft.c_str(), parent, name.c_str()) != 0)
    unlinkat(parent, draft.c_str(), 0);
}

LentDirectory open_lent_directory(const std::string& path, const std::string& account,
                                  const Privacy& privacy) {
  LentDirectory directory = open_directory(path);
  if (directory.descriptor && directory.path / "" == fs::path(path) / "" &&
      privacy.may_lend(directory.path) && holds_pass(directory, account)) {
    return directory;
  }
  throw Error(Fault::input, fmt::format("{} that lets tasks of {} into {}", lacks_pass, account, path));
}

}  // namespace souk
