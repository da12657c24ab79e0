#include "tools/cli/deploy/program_copy.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <filesystem>

#include "platform/codec/digest.hpp"
#include "platform/core/version.hpp"
#include "platform/net/listen_address.hpp"
#include "platform/process/own_program.hpp"
#include "platform/process/private_directory.hpp"
#include "tools/cli/deploy/ssh.hpp"
#include "tools/client/environment.hpp"
#include "tools/client/spawn.hpp"
#include "tools/client/user_files.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_program_bytes = 1 << 30;

/// Right even if the program's file has been replaced since it started.
std::string own_program_file() { return fmt::format("/proc/{}/exe", getpid()); }

Descriptor pack_own_program() {
  const PrivateDirectory links(fs::temp_directory_path());
  const fs::path prefix = links.path();
  fs::create_directories(prefix / "bin");
  fs::create_directories(prefix / bundled_libraries);
  fs::create_symlink(own_program_file(), prefix / "bin/souk");
  for (const fs::path& library : own_libraries())
    fs::create_symlink(fs::absolute(library), prefix / bundled_libraries / library.filename());
  Descriptor archive = file_in_memory("");
  auto [complaints, complainer] = make_pipe();
  const pid_t tar =
      spawn({"tar",
             {"tar", "-C", prefix, "--dereference", "--mode=a+rX", "-I", "gzip -1", "-cf", "-", "."},
             assignments_of(own_environment()),
             {STDIN_FILENO, archive.get(), complainer.get()}});
  complainer.reset();
  const std::string complaint = read_to_end(complaints.get());
  int status = 0;
  waitpid(tar, &status, 0);
  if (status != 0)
    throw Error(Fault::operation, "cannot pack souk here: " + complaint.substr(0, complaint.find('\n')));
  return archive;
}

}  // namespace

ProgramCopy::ProgramCopy()
    : name_(fmt::format("{}-{:016x}", release_version,
                        digest(read_user_file(own_program_file(), max_program_bytes)))) {}

const Descriptor& ProgramCopy::archive() {
  const std::scoped_lock lock(making_);
  if (!archive_) archive_ = pack_own_program();
  return archive_;
}

void link_to_own_copy() {
  const fs::path home = own_environment()["HOME"];
  const fs::path link = home / ".local/bin/souk";
  const auto is_a_copy = [&](const fs::path& prefix) {
    std::error_code missing;
    return fs::equivalent(prefix.parent_path(), home / copies_folder, missing);
  };
  const bool is_free = fs::is_symlink(link) ? is_a_copy(fs::read_symlink(link).parent_path().parent_path())
                                            : !fs::exists(link);
  if (!is_a_copy(own_prefix()) || !is_free) return;
  // By a rename, since hosts that share the home do this at once.
  const fs::path fresh = fmt::format("{}.{}.{}", link.string(), host_name(), getpid());
  fs::create_directories(link.parent_path());
  fs::create_symlink(own_prefix() / "bin/souk", fresh);
  fs::rename(fresh, link);
}

}  // namespace souk
