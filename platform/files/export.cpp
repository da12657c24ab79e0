#include "platform/files/export.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdio>

#include "platform/codec/digest.hpp"
#include "platform/files/job_directory.hpp"

namespace souk {
namespace {

/// Files are written in groups, so that one journal commit of the file system can serve many.
constexpr std::size_t group_size = 64;

struct Draft {
  const FileExport* order;
  JobDirectory::Place target;
  std::string name;
  Descriptor file;

  int parent() const { return target.parent.get(); }
};

void open_draft(const JobDirectory& directory, mode_t umask, Draft& draft) {
  const FileExport& file = *draft.order;
  draft.target = directory.place_of(file.path, umask);
  const ActingAs rights = directory.act();
  struct stat status {};
  if (fstatat(draft.parent(), draft.target.name.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 &&
      !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
    throw Error(Fault::operation, file.path + " is not a regular file");
  }
  // The name is the same after a restart, so an interrupted draft is overwritten and not left behind.
  draft.name = fmt::format(".souk-{:x}-{}", digest(file.path), file.token);
  unlinkat(draft.parent(), draft.name.c_str(), 0);
  draft.file =
      Descriptor(openat(draft.parent(), draft.name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!draft.file || fchmod(draft.file.get(), 0666 & ~umask) != 0) throw_errno("cannot write " + file.path);
}

void fill_draft(const StoreReader& store, const Draft& draft) {
  const FileExport& file = *draft.order;
  const auto check = [&](bool succeeded) {
    if (!succeeded) throw_errno("cannot write " + file.path);
  };
  for (const FilePart& part : file.parts) {
    store.for_each(part.records,
                   [&](const Row& row) { check(write_all(draft.file.get(), unpack<Bytes>(row.value))); });
    check(write_all(draft.file.get(), part.tail));
  }
  if (lseek(draft.file.get(), 0, SEEK_CUR) != static_cast<off_t>(file.size)) {
    throw Error(Fault::operation, "the content of " + file.path + " is no longer stored here");
  }
  sync_file_range(draft.file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void publish(const JobDirectory& directory, std::vector<Draft>& drafts, FilesExported& report) {
  const ActingAs rights = directory.act();
  const auto complain = [&](const Draft& draft) {
    report.problems[draft.order->token] =
        fmt::format("cannot write {}: {}", draft.order->path, errno_text(errno));
    unlinkat(draft.parent(), draft.name.c_str(), 0);
  };
  std::erase_if(drafts,
                [&](const Draft& draft) { return fsync(draft.file.get()) != 0 && (complain(draft), true); });
  std::map<std::pair<dev_t, ino_t>, const Draft*> parents;
  for (const Draft& draft : drafts) {
    if (renameat(draft.parent(), draft.name.c_str(), draft.parent(), draft.target.name.c_str()) != 0)
      complain(draft);
    struct stat status {};
    fstat(draft.parent(), &status);
    parents[{status.st_dev, status.st_ino}] = &draft;
  }
  for (const auto& [identity, draft] : parents) {
    const Descriptor parent(openat(draft->parent(), ".", O_RDONLY | O_CLOEXEC));
    if (parent && fsync(parent.get()) != 0 && errno != EINVAL) complain(*draft);
  }
  drafts.clear();
}

}  // namespace

FilesExported export_files(const StoreReader& store, const ExportFiles& request, const Privacy& privacy) try {
  const JobDirectory directory(request.persona, request.directory, privacy);
  FilesExported report;
  std::vector<Draft> drafts;
  for (const FileExport& file : request.files) {
    report.problems.try_emplace(file.token);
    Draft draft{&file};
    try {
      open_draft(directory, request.umask, draft);
      fill_draft(store, draft);
      drafts.push_back(std::move(draft));
    } catch (const Error& error) {
      report.problems[file.token] = error.what();
      const ActingAs rights = directory.act();
      unlinkat(draft.parent(), draft.name.c_str(), 0);
    }
    if (drafts.size() == group_size) publish(directory, drafts, report);
  }
  publish(directory, drafts, report);
  return report;
} catch (const Error& error) {
  FilesExported report;
  for (const FileExport& file : request.files) report.problems[file.token] = error.what();
  return report;
}

}  // namespace souk
