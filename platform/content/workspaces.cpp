#include "platform/content/workspaces.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <ctime>

#include "platform/content/scan.hpp"
#include "platform/content/volume.hpp"
#include "platform/process/private_directory.hpp"

namespace souk {
namespace {

constexpr std::uint64_t least_worth_keeping = 256 << 10;

bool is_same_time(const timespec& one, const timespec& other) {
  return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

/// Whether the copy still holds what it was lent with.
bool is_intact(int file, const struct stat& lent, const Blob& blob) {
  struct stat now {};
  if (fstat(file, &now) != 0 || now.st_ino != lent.st_ino || now.st_nlink != 1 ||
      now.st_size != lent.st_size || !is_same_time(now.st_mtim, lent.st_mtim)) {
    return false;
  }
  if (is_same_time(now.st_ctim, lent.st_ctim)) return true;
  // Its owner or mode has been changed, or it was written and its time put back.
  Checksum checksum;
  read_file_pieces(file, "a task's input", [&](std::string_view bytes) { checksum.add(bytes); });
  return checksum.fits(blob);
}

/// Moves an output if that leaves no one else a way to change it, and copies it otherwise.
void set_aside(Tree& tree, const ManifestEntry& output, const std::string& to) {
  const std::optional<Tree::Place> place = tree.find(output.path);
  const Descriptor file = place ? place->open() : Descriptor();
  struct stat status {};
  struct stat top {};
  if (!file || fstat(file.get(), &status) != 0 || fstat(tree.root()->get(), &top) != 0)
    throw_errno("cannot read " + output.path);
  if (!S_ISREG(status.st_mode) || (status.st_nlink > 1 && status.st_uid != top.st_uid))
    throw Error(Fault::input, output.path + " is a link to another user's file");
  if (status.st_uid == geteuid() && status.st_nlink == 1 &&
      renameat(place->at(), place->name.c_str(), AT_FDCWD, to.c_str()) == 0) {
    fchmod(file.get(), 0600);
    return;
  }
  const Descriptor copy(open(to.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!copy) throw_errno("cannot store " + output.path);
  copy_content(file.get(), copy.get(), 0, output);
}

}  // namespace

std::string Workspaces::directory_of(std::uint64_t workspace) const {
  return root_ / std::to_string(workspace);
}

std::string Workspaces::harvested(std::uint64_t workspace, const Blob& blob) const {
  return harvest_of(workspace) + '/' + StockFiles::name_of(blob);
}

void Workspaces::clear() { remove_tree(root_); }

std::string Workspaces::prepare(const PrepareWorkspace& order) {
  if (const std::string objection = objection_to(order.files); !objection.empty())
    throw Error(Fault::operation, objection);
  std::string directory = directory_of(order.workspace);
  std::error_code ignored;
  std::filesystem::create_directories(root_, ignored);
  if (mkdir(directory.c_str(), 0700) != 0) throw_errno("cannot make a directory for the task");
  Tree tree(directory);
  for (const ManifestEntry& entry : order.files) {
    const Tree::Place place = tree.make_way(entry);
    // Nothing here is synced, and each of these holds a descriptor.
    tree.take_changed();
    if (entry.kind == EntryKind::link && symlinkat(entry.target.c_str(), place.at(), place.name.c_str()) != 0)
      throw_errno("cannot write " + entry.path);
    if (entry.kind != EntryKind::file) continue;
    Loan loan{{entry.blob, shelf_of(order.account)}, entry.path};
    const Descriptor file = place_copy(place, entry, loan.key);
    fchmod(file.get(), entry.mode);
    if (entry.blob.size < least_worth_keeping) continue;
    // In the past, so that even a write within this tick of the clock changes it.
    const timespec past{time(nullptr) - 2, 0};
    if (futimens(file.get(), std::array{past, past}.data()) != 0 || fstat(file.get(), &loan.status) != 0)
      continue;
    const std::scoped_lock lock(mutex_);
    loans_[order.workspace].push_back(std::move(loan));
  }
  return directory;
}

Descriptor Workspaces::place_copy(const Tree::Place& place, const ManifestEntry& entry, const StockKey& key) {
  if (const std::optional<std::string> spare = take_spare(key)) {
    if (renameat(AT_FDCWD, spare->c_str(), place.at(), place.name.c_str()) == 0) return place.open();
    unlink(spare->c_str());
  }
  Descriptor file(openat(place.at(), place.name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw_errno("cannot write " + entry.path);
  if (entry.blob.size == 0) return file;
  const Descriptor source = stock_.open(key);
  if (!source) throw content_gone(entry);
  copy_content(source.get(), file.get(), 0, entry);
  return file;
}

std::optional<std::string> Workspaces::take_spare(const StockKey& key) {
  const std::scoped_lock lock(mutex_);
  for (auto& generation : spares_) {
    if (auto spare = generation.extract(key)) return std::move(spare.mapped());
  }
  return std::nullopt;
}

void Workspaces::plant(std::uint64_t workspace, const std::string& path, std::string_view content) const {
  Tree tree(directory_of(workspace));
  const Tree::Place place = tree.make_way({path});
  unlinkat(place.at(), place.name.c_str(), 0);
  const Descriptor file(
      openat(place.at(), place.name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file && errno == EEXIST) throw Error(Fault::input, path + " is a directory");
  if (!file || fchmod(file.get(), 0644) != 0 || !write_all(file.get(), content))
    throw_errno("cannot write " + path);
}

Manifest Workspaces::harvest(std::uint64_t workspace, const std::vector<std::string>& patterns) {
  ScannedTree outputs = scan_outputs(directory_of(workspace), patterns);
  Tree tree(directory_of(workspace));
  mkdir(harvest_of(workspace).c_str(), 0700);
  for (const auto& [blob, origin] : outputs.origins)
    set_aside(tree, {.path = origin, .blob = blob}, harvested(workspace, blob));
  return std::move(outputs.manifest);
}

void Workspaces::take_back(Tree& tree, const Loan& loan) {
  const std::optional<Tree::Place> place = tree.find(loan.path);
  const Descriptor file = place ? place->open() : Descriptor();
  if (!file || !is_intact(file.get(), loan.status, loan.key.blob)) return;
  const std::string spare = root_ / fmt::format("spare-{}", ++spares_made_);
  if (fchown(file.get(), loan.status.st_uid, loan.status.st_gid) != 0 ||
      renameat(place->at(), place->name.c_str(), AT_FDCWD, spare.c_str()) != 0) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  spares_.front().emplace(loan.key, spare);
}

void Workspaces::discard(std::uint64_t workspace) {
  std::unique_lock lock(mutex_);
  const auto loans = loans_.extract(workspace);
  lock.unlock();
  if (loans) {
    try {
      Tree tree(directory_of(workspace));
      for (const Loan& loan : loans.mapped()) take_back(tree, loan);
    } catch (const Error&) {
      // The next workspace gets a fresh copy.
    }
  }
  remove_tree(directory_of(workspace));
  remove_tree(harvest_of(workspace));
}

bool Workspaces::drop_spares() {
  std::unique_lock lock(mutex_);
  const auto old = std::exchange(spares_.back(), std::exchange(spares_.front(), {}));
  const bool some_are_left = !spares_.back().empty();
  lock.unlock();
  for (const auto& [key, path] : old) unlink(path.c_str());
  return some_are_left;
}

}  // namespace souk
