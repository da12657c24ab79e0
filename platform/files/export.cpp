#include "platform/files/export.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "platform/codec/digest.hpp"
#include "platform/files/draft.hpp"
#include "platform/files/job_directory.hpp"

namespace souk {
namespace {

void open_draft(const JobDirectory& directory, const FileExport& file, mode_t umask,
                std::list<Draft>& drafts) {
  JobDirectory::Place target = directory.place_of(file.path, umask);
  const ActingAs rights = directory.act();
  // The name is the same after a restart, so an interrupted draft is overwritten and not left behind.
  Draft& draft = drafts.emplace_back(std::make_shared<Descriptor>(std::move(target.parent)), target.name,
                                     fmt::format(".souk-{:x}-{}", digest(file.path), file.token));
  struct stat status {};
  if (fstatat(draft.at(), draft.name.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 &&
      !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
    throw Error(Fault::operation, file.path + " is not a regular file");
  }
  unlinkat(draft.at(), draft.hidden_name.c_str(), 0);
  draft.file = Descriptor(
      openat(draft.at(), draft.hidden_name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!draft.file || fchmod(draft.file.get(), 0666 & ~umask) != 0) throw_errno("cannot write " + file.path);
}

void fill_draft(const StoreReader& store, const FileExport& file, const Draft& draft) {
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
  draft.start_writeback();
}

void publish_group(const JobDirectory& directory, std::list<Draft>& drafts,
                   std::vector<const FileExport*>& files, FilesExported& report) {
  const ActingAs rights = directory.act();
  auto file = files.begin();
  for (const int failure : publish(drafts)) {
    const FileExport& order = **file++;
    if (failure != 0)
      report.problems[order.token] = fmt::format("cannot write {}: {}", order.path, errno_text(failure));
  }
  files.clear();
}

}  // namespace

FilesExported export_files(const StoreReader& store, const ExportFiles& request, const Privacy& privacy) try {
  const JobDirectory directory(request.persona, request.directory, privacy);
  FilesExported report;
  std::list<Draft> drafts;
  std::vector<const FileExport*> drafted;
  for (const FileExport& file : request.files) {
    report.problems.try_emplace(file.token);
    try {
      open_draft(directory, file, request.umask, drafts);
      fill_draft(store, file, drafts.back());
      drafted.push_back(&file);
    } catch (const Error& error) {
      report.problems[file.token] = error.what();
      const ActingAs rights = directory.act();
      if (drafts.size() > drafted.size()) drafts.pop_back();
    }
    if (drafts.size() == drafts_in_group) publish_group(directory, drafts, drafted, report);
  }
  publish_group(directory, drafts, drafted, report);
  return report;
} catch (const Error& error) {
  FilesExported report;
  for (const FileExport& file : request.files) report.problems[file.token] = error.what();
  return report;
}

}  // namespace souk
