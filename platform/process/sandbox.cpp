#include "platform/process/sandbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "platform/codec/digest.hpp"
#include "platform/process/mounts.hpp"
#include "platform/process/own_program.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

constexpr std::array system_directories{"/usr",  "/etc", "/opt",   "/sys",   "/bin",
                                        "/sbin", "/lib", "/lib32", "/lib64", "/libx32"};

/// Each account has an id of its own in a range that no distribution hands out.
constexpr uid_t first_stranger = 0x7000'0000;
constexpr uid_t strangers = 0x0800'0000;

}  // namespace

bool is_in_system(const fs::path& path) {
  return std::ranges::any_of(system_directories,
                             [&](const char* system) { return lies_within(path, system); });
}

Sandbox::Sandbox(const StartProcess& order, const Privacy& privacy)
    : privacy_(privacy), runs_in_place_(!order.directory.empty()), gpus_(order.devices) {
  const std::string& account = order.persona.account;
  if (runs_in_place_) lent_.push_back(open_lent_directory(order.directory, account, privacy));
  for (const std::string& text : order.paths) {
    const fs::path path = fs::path(text).lexically_normal();
    const auto holds_it = [&](const LentDirectory& lent) { return lies_within(path, lent.path); };
    if (is_always_shown(path) || std::ranges::any_of(lent_, holds_it)) continue;
    LentDirectory needed = open_lent_directory(path, account, privacy);
    if (std::ranges::any_of(lent_,
                            [&](const LentDirectory& lent) { return lies_within(lent.path, needed.path); }))
      throw Error(Fault::input,
                  fmt::format("cannot show both {} and a directory within it in a sandbox", text));
    lent_.push_back(std::move(needed));
  }
  for (const LentDirectory& lent : lent_) require_fixed_path(lent.path);

  const auto stranger = static_cast<uid_t>(first_stranger + digest(account) % strangers);
  if (geteuid() != 0) {
    user_ = {geteuid(), getegid()};
  } else if (runs_in_place_ && lent_.front().status.st_uid != 0) {
    user_ = user_with_id(lent_.front().status.st_uid);
  } else {
    user_ = {stranger, stranger};
  }
  user_.name = account;
  user_.home = "/tmp";
  user_.shell = "/bin/sh";
}

bool Sandbox::is_always_shown(const fs::path& path) const {
  return is_in_system(path) || privacy_.is_shared(path);
}

/// A directory within one that is always shown is mounted by a path that is also the host's. Whoever can turn
/// that path into a link can have the directory mounted over the libraries that the keeper starts with.
void Sandbox::require_fixed_path(const fs::path& path) const {
  for (fs::path above = path.parent_path(); is_always_shown(above); above = above.parent_path()) {
    struct stat status {};
    if (lstat(above.c_str(), &status) != 0 || (status.st_uid != 0 && status.st_uid != geteuid()) ||
        (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
      throw Error(Fault::input, fmt::format("cannot show {} in a sandbox while other users may change {}",
                                            path.string(), above.string()));
    }
  }
}

std::vector<std::string> Sandbox::prepare_command(const std::string& box) {
  add({"bwrap", "--unshare-pid", "--as-pid-1", "--unshare-ipc", "--die-with-parent"});
  // The keeper starts as root, and needs this one right to stop being root.
  if (geteuid() == 0) add({"--cap-drop", "ALL", "--cap-add", "CAP_SETUID"});
  show_system(box);
  add({"--proc", "/proc", "--dev", "/dev", "--perms", "1777", "--tmpfs", "/dev/shm"});
  add({"--bind", box + "/tmp", "/tmp", "--dir", "/run", "--bind", box + "/files", guest_files});
  add({"--dir", "/var", "--symlink", "../tmp", "/var/tmp"});
  show_gpus();
  show_shared();
  for (std::size_t index = 0; index < lent_.size(); ++index) {
    show(lent_[index], runs_in_place_ && index == 0 && lent_[index].is_writable(),
         fmt::format("{}/lent-{}", box, index));
  }
  // The keeper is this very program, which looks for the libraries that came with it by way of its own path.
  const fs::path prefix = own_prefix();
  if (const fs::path libraries = prefix / bundled_libraries; fs::exists(libraries))
    add({"--dir", prefix / "bin", "--dir", libraries, "--ro-bind", libraries, libraries});
  // What is left writable in memory would count towards no task's limit.
  for (const std::string& path : to_seal_) add({"--remount-ro", path});
  add({"--chdir", "/", "--"});
  return command_;
}

void Sandbox::show_system(const std::string& box) {
  for (const char* directory : system_directories) {
    if (fs::is_symlink(directory)) {
      add({"--symlink", fs::read_symlink(directory), directory});
    } else {
      add({"--ro-bind-try", directory, directory});
      for (const fs::path& hidden : privacy_.hidden_within(directory)) hide(hidden);
    }
  }
  std::error_code missing;
  const fs::path resolver = fs::canonical("/etc/resolv.conf", missing);
  if (!missing && !is_in_system(resolver))
    add({"--dir", resolver.parent_path(), "--ro-bind", resolver, resolver});
  // Programs look their user up, to find a name or a home.
  std::ofstream(box + "/passwd") << fmt::format("{}:x:{}:{}::{}:{}\n", user_.name, user_.id, user_.group,
                                                user_.home, user_.shell)
                                 << std::ifstream("/etc/passwd").rdbuf();
  chmod((box + "/passwd").c_str(), 0644);
  add({"--ro-bind", box + "/passwd", "/etc/passwd"});
}

void Sandbox::show_gpus() {
  if (gpus_.empty()) return;
  for (const std::string& device : gpus_) add({"--dev-bind", device, device});
  for (const char* device : {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"})
    add({"--dev-bind-try", device, device});
}

/// A directory comes before those within it, which it shows already.
void Sandbox::show_shared() {
  std::vector<fs::path> shown;
  for (const auto& entry : privacy_.shared()) {
    const fs::path& path = entry.first;
    if (is_in_system(path) || (!shown.empty() && lies_within(path, shown.back()))) continue;
    shown.push_back(path);
    add({"--dir", path.parent_path(), path == entry.second ? "--ro-bind-try" : "--symlink", entry.second,
         path});
    for (const fs::path& hidden : privacy_.hidden_within(path)) hide(hidden);
  }
}

void Sandbox::show(const LentDirectory& directory, bool writable, const std::string& spare_path) {
  const bool is_roots = geteuid() == 0 && directory.status.st_uid == 0;
  if (is_roots) mount_as_owned_by(user_, directory, spare_path);
  const fs::path source = is_roots ? fs::path(spare_path) : directory.path;
  const int inherited = is_roots ? open(source.c_str(), O_PATH) : dup(directory.descriptor.get());
  const std::string bind = writable ? "--bind" : "--ro-bind";
  add({"--dir", directory.path, bind + "-fd", std::to_string(inherited), directory.path});
  for (const fs::path& hidden : privacy_.hidden_within(directory.path)) {
    // A mount point cannot be renamed, so no task can move what is hidden from under its next cover.
    fs::path way;
    for (const fs::path& step : hidden.lexically_relative(directory.path).parent_path()) {
      way /= step;
      add({bind, source / way, directory.path / way});
    }
    hide(hidden);
  }
}

void Sandbox::hide(const fs::path& directory) {
  add({"--tmpfs", directory});
  to_seal_.push_back(directory);
}

}  // namespace souk
