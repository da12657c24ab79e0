// A directory that is removed with all that a task left in it.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

namespace souk {

/// Also removes what its maker has made read-only. It follows no link within the tree.
void remove_tree(const std::string& path);

class PrivateDirectory {
 public:
  /// Throws Error.
  explicit PrivateDirectory(const std::string& parent);
  PrivateDirectory(const PrivateDirectory&) = delete;
  PrivateDirectory& operator=(const PrivateDirectory&) = delete;
  ~PrivateDirectory() { remove_tree(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// A keeper's directory for scratch tasks. Making one costs a short task a fifth of its time, so one that a
/// task has not touched serves the next as well.
class ScratchDirectory {
 public:
  /// Throws Error.
  const std::string& lend(const std::string& parent);
  /// Once the task's processes have all ended.
  void take_back();

 private:
  bool is_untouched() const;

  std::optional<PrivateDirectory> directory_;
  struct stat made_ {};
  bool is_lent_ = false;
};

}  // namespace souk
