#include "platform/files/draft.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <map>

namespace souk {

Draft::~Draft() {
  if (!hidden_name.empty()) unlinkat(at(), hidden_name.c_str(), 0);
}

void Draft::start_writeback() const { sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE); }

int sync_folder(int folder) {
  // The descriptor may be good for paths alone.
  const Descriptor opened(openat(folder, ".", O_RDONLY | O_CLOEXEC));
  return opened && fsync(opened.get()) != 0 && errno != EINVAL ? errno : 0;
}

std::vector<int> publish(std::list<Draft>& drafts) {
  std::vector<int> failures;
  failures.reserve(drafts.size());
  for (const Draft& draft : drafts)
    failures.push_back(draft.file && fsync(draft.file.get()) != 0 ? errno : 0);
  auto failure = failures.begin();
  for (Draft& draft : drafts) {
    if (*failure == 0 && renameat(draft.at(), draft.hidden_name.c_str(), draft.at(), draft.name.c_str()) != 0)
      *failure = errno;
    if (*failure++ == 0) draft.hidden_name.clear();
  }
  std::map<std::pair<dev_t, ino_t>, int> synced;
  failure = failures.begin();
  for (const Draft& draft : drafts) {
    struct stat status {};
    fstat(draft.at(), &status);
    const auto [folder, is_new] = synced.try_emplace({status.st_dev, status.st_ino});
    if (is_new) folder->second = sync_folder(draft.at());
    if (*failure == 0) *failure = folder->second;
    ++failure;
  }
  drafts.clear();
  return failures;
}

}  // namespace souk
