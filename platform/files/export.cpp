#include "platform/files/export.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "platform/codec/digest.hpp"
#include "platform/core/descriptor.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

/// Files are written in groups, so that one journal commit of the file system can serve many.
constexpr std::size_t group_size = 64;

struct Draft {
  std::uint64_t token;
  fs::path target;
  fs::path path;
  Descriptor file;
};

void make_directories(const fs::path& directory, mode_t umask) {
  if (fs::exists(directory)) return;
  make_directories(directory.parent_path(), umask);
  if (fs::create_directory(directory)) chmod(directory.c_str(), 0777 & ~umask);
}

void write_draft(const StoreReader& store, const FileExport& file, mode_t umask, Draft& draft) {
  draft.target = fs::weakly_canonical(file.path);
  if (fs::exists(draft.target) && !fs::is_regular_file(draft.target)) {
    throw Error(Fault::operation, file.path + " is not a regular file");
  }
  make_directories(draft.target.parent_path(), umask);
  // The name is the same after a restart, so an interrupted draft is overwritten and not left behind.
  draft.path = draft.target.parent_path() / fmt::format(".souk-{:x}-{}", digest(file.path), file.token);
  unlink(draft.path.c_str());
  draft.file = Descriptor(open(draft.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const auto check = [&](bool succeeded) {
    if (!succeeded) throw_errno("cannot write " + file.path);
  };
  check(draft.file && fchmod(draft.file.get(), 0666 & ~umask) == 0);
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

void publish(std::vector<Draft>& drafts, FilesExported& report) {
  const auto complain = [&](const Draft& draft) {
    report.problems[draft.token] =
        fmt::format("cannot write {}: {}", draft.target.string(), errno_text(errno));
    unlink(draft.path.c_str());
  };
  std::erase_if(drafts,
                [&](const Draft& draft) { return fsync(draft.file.get()) != 0 && (complain(draft), true); });
  std::map<fs::path, const Draft*> directories;
  for (const Draft& draft : drafts) {
    if (rename(draft.path.c_str(), draft.target.c_str()) != 0) complain(draft);
    directories[draft.target.parent_path()] = &draft;
  }
  for (const auto& [path, draft] : directories) {
    const Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (directory && fsync(directory.get()) != 0 && errno != EINVAL) complain(*draft);
  }
  drafts.clear();
}

}  // namespace

FilesExported export_files(const StoreReader& store, const ExportFiles& request) {
  FilesExported report;
  std::vector<Draft> drafts;
  for (const FileExport& file : request.files) {
    report.problems.try_emplace(file.token);
    Draft draft{file.token};
    try {
      write_draft(store, file, request.umask, draft);
      drafts.push_back(std::move(draft));
    } catch (const Error& error) {
      report.problems[file.token] = error.what();
      unlink(draft.path.c_str());
    } catch (const fs::filesystem_error& error) {
      report.problems[file.token] = fmt::format("cannot write {}: {}", file.path, error.code().message());
    }
    if (drafts.size() == group_size) publish(drafts, report);
  }
  publish(drafts, report);
  return report;
}

}  // namespace souk
