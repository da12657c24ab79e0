// A job's directory, opened to write in on behalf of a persona.
//
// The owner and a mapped Unix user write wherever their rights reach. A sandboxed guest writes only beneath a
// directory that holds its pass, with the rights of that directory's owner at most.
#pragma once

#include "platform/files/pass.hpp"
#include "platform/files/unix_user.hpp"

namespace souk {

class JobDirectory {
 public:
  struct Place {
    /// Good only as the first argument of openat and its like.
    Descriptor parent;
    std::string name;
  };

  /// Throws Error if the persona may not write there.
  JobDirectory(const Persona& persona, const std::string& path, const Privacy& privacy);

  /// Where a file belongs, with the directories that lead to it made. `path` may be relative to this
  /// directory. Throws Error.
  Place place_of(const std::string& path, mode_t umask) const;
  /// The directory itself, as good as a place's parent. Throws Error if it is gone.
  Descriptor open() const;
  /// Throws Error if the persona may not write at that path. It follows no link and makes nothing.
  void require_in_bounds(const std::string& path) const;
  /// Use a place only while this lasts, and never follow a symbolic link at it.
  ActingAs act() const { return ActingAs(user_); }

 private:
  void require_in_bounds(const std::filesystem::path& target, const std::string& name) const;

  std::filesystem::path path_;
  std::optional<UnixUser> user_;
  /// What every place lies beneath.
  LentDirectory bounds_;
  std::vector<std::filesystem::path> hidden_;
};

}  // namespace souk
