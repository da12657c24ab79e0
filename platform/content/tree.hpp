// Reaches the files below one directory without passing through a symbolic link. All of it throws Error.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <set>

#include "platform/content/hashing.hpp"
#include "platform/core/descriptor.hpp"

namespace souk {

class Tree {
 public:
  using Folder = std::shared_ptr<const Descriptor>;

  /// A name in an open directory, for the system calls that end in "at".
  struct Place {
    Folder folder;
    std::string name;

    int at() const { return folder->get(); }
    /// For reading. It does not follow a link, nor wait for a pipe's writer.
    Descriptor open() const;
    /// Empty if it is not a symbolic link.
    std::string target() const;
  };

  /// `root` is relative to the open directory `at`.
  explicit Tree(const std::string& root, int at = AT_FDCWD);

  const Folder& root() const { return root_; }
  /// Nothing, with errno set, unless all above the path are real directories.
  std::optional<Place> find(const std::string& path);
  /// Makes the directories above the entry, and the entry itself if it is one.
  Place make_way(const ManifestEntry& entry);
  /// The directories in which `make_way` has made others since this was last called.
  std::set<Folder> take_changed() { return std::exchange(changed_, {}); }

 private:
  Folder descend(const std::string& path, std::optional<mode_t> mode_of_new);
  Folder enter(const Folder& folder, const std::string& name, std::optional<mode_t> mode_of_new);

  Folder root_;
  /// Paths come in order, so the next is usually in the same directory.
  std::string last_path_;
  Folder last_;
  std::set<Folder> changed_;
};

/// Hands a file to `consume`, from its start. `name` is for errors.
void read_file_pieces(int file, const std::string& name, const Consumer& consume);
/// Fewer bytes only at the end of the file. Nothing, with errno set, on an error.
std::optional<Bytes> read_at(int file, std::uint64_t offset, std::size_t length);
/// Copies from `offset` on, to the same place in the other, sharing blocks where the file system can.
void copy_content(int from, int to, std::uint64_t offset, const ManifestEntry& entry);

}  // namespace souk
