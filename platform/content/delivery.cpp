#include "platform/content/delivery.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <list>
#include <thread>

#include "platform/codec/digest.hpp"
#include "platform/codec/pack.hpp"
#include "platform/files/draft.hpp"

namespace souk {
namespace {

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

/// Fills a draft. Its hidden name follows from the entry, so what an earlier writer has left is taken up.
class DraftWriter {
 public:
  DraftWriter(const ManifestEntry& entry, Draft& draft) : entry_(entry), draft_(draft) {}

  void write(const Filler& fill) {
    if (entry_.kind == EntryKind::link) {
      unlinkat(draft_.at(), draft_.hidden_name.c_str(), 0);
      return check(symlinkat(entry_.target.c_str(), draft_.at(), draft_.hidden_name.c_str()) == 0);
    }
    const std::uint64_t had = open_alone();
    if (!complete(fill, had) && (had == 0 || !complete(fill, 0)))
      throw Error(Fault::operation, "the stored copy of " + entry_.path + " is damaged");
    check(fchmod(draft_.file.get(), entry_.mode) == 0);
    draft_.start_writeback();
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) throw_errno("cannot write " + entry_.path);
  }

  /// Waits a little for anyone who is writing the same draft. Returns how many bytes it holds already.
  std::uint64_t open_alone() {
    for (;;) {
      draft_.file = Descriptor(
          openat(draft_.at(), draft_.hidden_name.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
      const int failure = errno;
      // An earlier writer may have got as far as making it read-only.
      if (!draft_.file && unlinkat(draft_.at(), draft_.hidden_name.c_str(), 0) == 0) continue;
      errno = failure;
      check(static_cast<bool>(draft_.file));
      // Not for long, since other deliveries wait behind this one.
      for (int tries = 0; flock(draft_.file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries) {
        if (tries == 300) {
          draft_.hidden_name.clear();
          throw Error(Fault::operation,
                      fmt::format("cannot write {}: another process is writing it", entry_.path));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      }
      struct stat held {};
      struct stat named {};
      check(fstat(draft_.file.get(), &held) == 0);
      if (fstatat(draft_.at(), draft_.hidden_name.c_str(), &named, AT_SYMLINK_NOFOLLOW) != 0 ||
          named.st_ino != held.st_ino)
        continue;
      if (S_ISREG(held.st_mode) && held.st_nlink == 1) return held.st_size;
      check(unlinkat(draft_.at(), draft_.hidden_name.c_str(), 0) == 0);
    }
  }

  bool complete(const Filler& fill, std::uint64_t offset) const {
    if (offset == 0)
      check(lseek(draft_.file.get(), 0, SEEK_END) == 0 || ftruncate(draft_.file.get(), 0) == 0);
    if (entry_.blob.size == 0) return offset == 0;
    if (offset < entry_.blob.size) fill(entry_, draft_.file.get(), offset);
    Checksum checksum;
    read_file_pieces(draft_.file.get(), entry_.path, [&](std::string_view bytes) { checksum.add(bytes); });
    return checksum.fits(entry_.blob);
  }

  const ManifestEntry& entry_;
  Draft& draft_;
};

void publish_group(std::list<Draft>& drafts, std::vector<const ManifestEntry*>& entries, Tree& tree) {
  auto entry = entries.begin();
  for (const int failure : publish(drafts)) {
    const std::string& path = (*entry++)->path;
    if (failure != 0)
      throw Error(Fault::operation, fmt::format("cannot write {}: {}", path, errno_text(failure)));
  }
  entries.clear();
  for (const Tree::Folder& folder : tree.take_changed()) {
    if (const int failure = sync_folder(folder->get()); failure != 0)
      throw Error(Fault::operation, "cannot put the files on disk: " + errno_text(failure));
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
  std::vector<const ManifestEntry*> drafted;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const ManifestEntry& entry = files[index];
    const Tree::Place place = tree.make_way(entry);
    if (entry.kind != EntryKind::directory) {
      drafts.emplace_back(place.folder, place.name, fmt::format(".souk-{:016x}", digest(pack(entry))));
      DraftWriter(entry, drafts.back()).write(fill);
      drafted.push_back(&entry);
    }
    if ((index + 1) % drafts_in_group == 0) publish_group(drafts, drafted, tree);
  }
  publish_group(drafts, drafted, tree);
}

}  // namespace souk
