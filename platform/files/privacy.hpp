// The directories that a node shows to all sandboxed guests, and those that it keeps from them whatever else
// it shows.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace souk {

/// True also if they are equal. Both must be in normal form.
bool lies_within(const std::filesystem::path& path, const std::filesystem::path& directory);

class Privacy {
 public:
  /// Adds the home of the user that this process runs as.
  explicit Privacy(const std::vector<std::string>& state_directories = {});

  /// Shows it read-only in every sandbox, also under its real path if it is a link. Throws Error.
  void share(const std::filesystem::path& directory);
  /// By the paths that they are shown at: their real paths.
  const std::map<std::filesystem::path, std::filesystem::path>& shared() const { return shared_; }
  /// Whether the path, in normal form, lies in one of those.
  bool is_shared(const std::filesystem::path& path) const;

  /// Whether a guest may ever be let into this real path. A project within the owner's home may be lent.
  bool may_lend(const std::filesystem::path& directory) const;
  /// The outermost of the private directories that lie within this one.
  std::vector<std::filesystem::path> hidden_within(const std::filesystem::path& directory) const;

 private:
  std::vector<std::filesystem::path> state_;
  /// Sorted, so that a directory comes before those within it.
  std::vector<std::filesystem::path> all_;
  std::map<std::filesystem::path, std::filesystem::path> shared_;
};

}  // namespace souk
