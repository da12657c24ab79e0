#include "platform/process/private_directory.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "platform/core/error.hpp"

namespace souk {

namespace fs = std::filesystem;

void remove_tree(const std::string& path) {
  if (rmdir(path.c_str()) == 0) return;
  std::error_code ignored;
  const auto open_up = [&](const fs::path& entry) {
    if (fs::is_directory(fs::symlink_status(entry, ignored))) {
      fs::permissions(entry, fs::perms::owner_all, fs::perm_options::add, ignored);
    }
  };
  open_up(path);
  for (fs::recursive_directory_iterator entry(path, ignored), end; entry != end; entry.increment(ignored)) {
    open_up(entry->path());
  }
  fs::remove_all(path, ignored);
}

PrivateDirectory::PrivateDirectory(const std::string& parent) : path_(parent + "/task-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw_errno("cannot make a directory in " + parent);
}

}  // namespace souk
