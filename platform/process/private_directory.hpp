// A directory that is removed with all that a task left in it.
#pragma once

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

}  // namespace souk
