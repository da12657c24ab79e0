#include "platform/content/delivery.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <list>

#include <thread>
#include "platform/codec/digest.hpp"
#include "platform/codec/pack.hpp"

namespace souk {
namespace {

/// Files are written in groups, so that one journal commit of the file system can serve many.
constexpr std::size_t group_size = 64;

bool is_right(Tree& tree, const ManifestEntry& entry) {
  const std::optional<Tree::Place> place = tree.find(entry.path);
  struct stat status {};
  if (!place || fstatat(place->at(), place->name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return false;
  if (entry.kind == EntryKind::directory) return S_ISDIR(status.st_mode);
  if (entry.kind == EntryKind::link) return place->target() == entry.target;
  if (status.st_mode != (S_IFREG | entry.mode) || status.st_size != static_cast<off_t>(entry.blob.size))
    return false;
  const Descriptor file = place->open();
  return file && blob_of([&](const Consumer& consume) {
                   read_file_pieces(file.get(), entry.path, consume);
                 }) == entry.blob;
}

/// A file or link under a hidden name beside its place. It is removed unless it has been published.
class Draft {
 public:
  Draft(const ManifestEntry& entry, Tree::Place place)
      : entry_(entry), place_(std::move(place)), name_(fmt::format(".souk-{:016x}", digest(pack(entry)))) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!name_.empty()) unlinkat(place_.at(), name_.c_str(), 0);
  }

  void write(const Filler& fill) {
    if (entry_.kind == EntryKind::link) {
      unlinkat(place_.at(), name_.c_str(), 0);
      return check(symlinkat(entry_.target.c_str(), place_.at(), name_.c_str()) == 0);
    }
    const std::uint64_t had = open_alone();
    if (!complete(fill, had) && (had == 0 || !complete(fill, 0)))
      throw Error(Fault::operation, "the stored copy of " + entry_.path + " is damaged");
    check(fchmod(file_.get(), entry_.mode) == 0);
    sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }

  void sync() const { check(!file_ || fsync(file_.get()) == 0); }

  const Tree::Folder& publish() {
    check(renameat(place_.at(), name_.c_str(), place_.at(), place_.name.c_str()) == 0);
    name_.clear();
    return place_.folder;
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) throw_errno("cannot write " + entry_.path);
  }

  /// Waits a little for anyone who is writing the same draft. Returns how many bytes it holds already.
  std::uint64_t open_alone() {
    for (;;) {
      file_ = Descriptor(openat(place_.at(), name_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
      const int failure = errno;
      // An earlier writer may have got as far as making it read-only.
      if (!file_ && unlinkat(place_.at(), name_.c_str(), 0) == 0) continue;
      errno = failure;
      check(static_cast<bool>(file_));
      // Not for long, since other deliveries wait behind this one.
      for (int tries = 0; flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries) {
        if (tries == 300) {
          name_.clear();
          throw Error(Fault::operation,
                      fmt::format("cannot write {}: another process is writing it", entry_.path));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      }
      struct stat held {};
      struct stat named {};
      check(fstat(file_.get(), &held) == 0);
      if (fstatat(place_.at(), name_.c_str(), &named, AT_SYMLINK_NOFOLLOW) != 0 ||
          named.st_ino != held.st_ino)
        continue;
      if (S_ISREG(held.st_mode) && held.st_nlink == 1) return held.st_size;
      check(unlinkat(place_.at(), name_.c_str(), 0) == 0);
    }
  }

  bool complete(const Filler& fill, std::uint64_t offset) const {
    if (offset == 0) check(lseek(file_.get(), 0, SEEK_END) == 0 || ftruncate(file_.get(), 0) == 0);
    if (entry_.blob.size == 0) return offset == 0;
    if (offset < entry_.blob.size) fill(entry_, file_.get(), offset);
    Checksum checksum;
    read_file_pieces(file_.get(), entry_.path, [&](std::string_view bytes) { checksum.add(bytes); });
    return checksum.fits(entry_.blob);
  }

  const ManifestEntry& entry_;
  Tree::Place place_;
  std::string name_;
  Descriptor file_;
};

void publish(std::list<Draft>& drafts, Tree& tree) {
  std::set<Tree::Folder> folders = tree.take_changed();
  for (const Draft& draft : drafts) draft.sync();
  for (Draft& draft : drafts) folders.insert(draft.publish());
  drafts.clear();
  for (const Tree::Folder& folder : folders) {
    if (fsync(folder->get()) != 0 && errno != EINVAL) throw_errno("cannot put the files on disk");
  }
}

void require_acceptable(const Manifest& files) {
  // One at a time, since a job's outputs together may be more than one manifest can hold.
  for (const ManifestEntry& entry : files) {
    const std::string objection = objection_to(Manifest{entry});
    if (!objection.empty()) throw Error(Fault::operation, objection);
  }
}

}  // namespace

Manifest outdated_in(Tree& tree, const Manifest& files) {
  require_acceptable(files);
  Manifest outdated;
  for (const ManifestEntry& entry : files) {
    if (!is_right(tree, entry)) outdated.push_back(entry);
  }
  return outdated;
}

void write_into(Tree& tree, const Manifest& files, const Filler& fill) {
  require_acceptable(files);
  std::list<Draft> drafts;
  for (std::size_t index = 0; index < files.size(); ++index) {
    Tree::Place place = tree.make_way(files[index]);
    if (files[index].kind != EntryKind::directory)
      drafts.emplace_back(files[index], std::move(place)).write(fill);
    if ((index + 1) % group_size == 0) publish(drafts, tree);
  }
  publish(drafts, tree);
}

}  // namespace souk
