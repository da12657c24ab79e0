#include "tools/daemon/backup.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include "agents/booking/reckoning.hpp"
#include "agents/desk/desk_agent.hpp"
#include "platform/content/disk_volume.hpp"
#include "platform/process/private_directory.hpp"
#include "tools/client/connection.hpp"
#include "tools/client/environment.hpp"
#include "tools/client/spawn.hpp"
#include "tools/daemon/backup_service.hpp"
#include "tools/daemon/content_backup.hpp"
#include "tools/daemon/identity.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

constexpr Duration longest_copy = 10min;

/// Returns the first line of tar's complaint; empty if it had none.
std::string run_tar(const char* mode, const std::string& directory, int input, int output) {
  auto [complaints, complainer] = make_pipe();
  const pid_t tar =
      spawn({"tar", {"tar", "-C", directory, mode, "-", "."}, {}, {input, output, complainer.get()}});
  complainer.reset();
  const std::string complaint = read_to_end(complaints.get());
  int status = 0;
  waitpid(tar, &status, 0);
  return status == 0 ? "" : complaint.empty() ? "tar failed" : complaint.substr(0, complaint.find('\n'));
}

void copy_store(const StateDirectory& from, const StateDirectory& to) {
  to.create();
  if (from.running_node()) {
    Connection(from).ask<Agreed>(kinds::backups, CopyStore{to.store_file()}, longest_copy);
  } else {
    const Descriptor lock = from.lock();
    SqliteStore(from.store_file(), [] {}).copy_to(to.store_file());
  }
  copy_pinned_content(from, to);
}

/// Proves that the store opens, and readies it for life in a grid that has gone on without it.
void prepare(const StateDirectory& copy, const fs::path& file) {
  const auto not_a_backup = [&] { return Error(Fault::input, file.string() + " is not a Souk backup"); };
  if (!fs::is_regular_file(fs::symlink_status(copy.store_file()))) throw not_a_backup();
  SqliteStore store(copy.store_file(), [] {});
  const std::optional<Identity> identity = stored_identity(store);
  if (!identity) throw not_a_backup();
  const NodeId node = node_id_of(identity->keys.public_key);
  store.submit(prepare_restored_jobs(store, node));
  store.submit(prepare_restored_bookings(store, node));
  store.flush();
}

}  // namespace

void back_up(const StateDirectory& directory, const fs::path& file) {
  if (!fs::exists(directory.store_file())) {
    throw Error(Fault::unreachable, fmt::format("no grid has been set up in {}; there is nothing to back up",
                                                directory.path().string()));
  }
  if (fs::exists(file) && !fs::is_regular_file(file))
    throw Error(Fault::input, file.string() + " is not a regular file");
  // Beside the file and not in the state directory, whose disk may be the reason for the backup.
  const PrivateDirectory staging(fs::absolute(file).parent_path());
  const StateDirectory copy(fs::path(staging.path()) / "copy");
  copy_store(directory, copy);
  for (const StateDirectory& sibling : directory.existing_siblings()) {
    if (fs::exists(sibling.store_file()))
      copy_store(sibling, StateDirectory(copy.path() / "nodes" / sibling.path().filename()));
  }
  const char* const options = StateDirectory::remembered_options;
  if (fs::exists(directory.file(options))) fs::copy_file(directory.file(options), copy.file(options));
  const std::string draft = staging.path() + "/draft";
  const Descriptor output(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!output) throw_errno("cannot write " + file.string());
  if (const std::string complaint = run_tar("-cf", copy.path(), STDIN_FILENO, output.get());
      !complaint.empty()) {
    throw Error(Fault::operation, fmt::format("cannot write {}: {}", file.string(), complaint));
  }
  if (fsync(output.get()) != 0 || rename(draft.c_str(), file.c_str()) != 0)
    throw_errno("cannot write " + file.string());
}

void restore(const StateDirectory& directory, const fs::path& file) {
  const Descriptor input(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input) throw Error(Fault::input, fmt::format("cannot read {}: {}", file.string(), errno_text(errno)));
  if (directory.holds_node()) {
    throw Error(Fault::operation,
                fmt::format("{} holds a node already; stop it and move the directory aside, or "
                            "restore into another --dir",
                            directory.path().string()));
  }
  const Descriptor lock = directory.lock();
  const PrivateDirectory staging(directory.path());
  if (const std::string complaint = run_tar("-xof", staging.path(), input.get(), STDERR_FILENO);
      !complaint.empty()) {
    throw Error(Fault::input, fmt::format("{} is not a whole Souk backup ({})", file.string(), complaint));
  }
  const StateDirectory copy(staging.path());
  prepare(copy, file);
  for (const StateDirectory& sibling : copy.existing_siblings()) prepare(sibling, file);
  // The store goes last, since it is what makes the directory a node.
  for (const char* name :
       {"nodes", stock_folder, StateDirectory::remembered_options, StateDirectory::store_name}) {
    if (fs::exists(copy.file(name))) fs::rename(copy.file(name), directory.file(name));
  }
}

}  // namespace souk
