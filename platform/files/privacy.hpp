// The directories that a node keeps from sandboxed guests, whatever else it shows them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace souk {

/// True also if they are equal. Both must be in normal form.
bool lies_within(const std::filesystem::path& path, const std::filesystem::path& directory);

class Privacy {
 public:
  /// Adds the home of the user that this process runs as.
  explicit Privacy(const std::vector<std::string>& state_directories = {});

  /// Whether a guest may ever be let into this real path. A project within the owner's home may be lent.
  bool may_lend(const std::filesystem::path& directory) const;
  /// The outermost of the private directories that lie within this one.
  std::vector<std::filesystem::path> hidden_within(const std::filesystem::path& directory) const;

 private:
  std::vector<std::filesystem::path> state_;
  /// Sorted, so that a directory comes before those within it.
  std::vector<std::filesystem::path> all_;
};

}  // namespace souk
