// What a sandboxed guest sees, as the arguments that make bubblewrap show it.
#pragma once

#include <string>
#include <vector>

#include "platform/files/pass.hpp"
#include "platform/files/unix_user.hpp"
#include "platform/process/process_protocol.hpp"

namespace souk {

/// Where every guest finds its scratch and checkpoint directories, since it cannot enter the state directory.
inline constexpr const char* guest_files = "/run/souk-task";

/// Whether the path, in normal form, lies in the directories that every sandbox shows read-only.
bool is_in_system(const std::filesystem::path& path);

class Sandbox {
 public:
  /// Throws Error if the order names a path that its account has no pass for.
  Sandbox(const StartProcess& order, const Privacy& privacy);

  /// Whom its tasks run as. It is never root.
  const UnixUser& user() const { return user_; }
  /// The command that runs whatever follows it as process 1 of the sandbox. It makes mounts and leaves
  /// descriptors open, so only the process that will run it may ask. `box` holds `files` and `tmp`.
  std::vector<std::string> prepare_command(const std::string& box);

 private:
  void add(std::initializer_list<std::string> words) { command_.insert(command_.end(), words); }
  void show_system(const std::string& box);
  void show_shared();
  void show_gpus();
  bool is_always_shown(const std::filesystem::path& path) const;
  void require_fixed_path(const std::filesystem::path& path) const;
  void show(const LentDirectory& directory, bool writable, const std::string& spare_path);
  void hide(const std::filesystem::path& directory);

  const Privacy& privacy_;
  UnixUser user_;
  bool runs_in_place_;
  std::vector<std::string> gpus_;
  /// The job's directory, if there is one, comes first.
  std::vector<LentDirectory> lent_;
  std::vector<std::string> command_;
  std::vector<std::string> to_seal_{"/", "/dev"};
};

}  // namespace souk
