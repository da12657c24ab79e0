#include "platform/files/job_directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

namespace souk {
namespace {

namespace fs = std::filesystem;

Descriptor step_into(const Descriptor& parent, const char* name) {
  return Descriptor(openat(parent.get(), name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

}  // namespace

JobDirectory::JobDirectory(const Persona& persona, const std::string& path, const Privacy& privacy)
    : path_(path), user_(mapped_user(persona)) {
  if (!persona.is_guest || user_) {
    bounds_ = {"/", step_into({}, "/")};
    return;
  }
  try {
    bounds_ = open_lent_directory(path, persona.account, privacy);
  } catch (const Error& error) {
    throw Error(
        Fault::input,
        fmt::format("the job's home {}; submit from a directory of your own on its host", error.what()));
  }
  if (!bounds_.is_writable()) {
    throw Error(
        Fault::input,
        fmt::format("the job's home does not run as root, so it cannot write in {} for another user", path));
  }
  hidden_ = privacy.hidden_within(bounds_.path);
  if (geteuid() == 0) user_ = user_with_id(bounds_.status.st_uid);
}

Descriptor JobDirectory::open() const {
  const ActingAs rights = act();
  Descriptor directory = bounds_.path.has_relative_path() ? step_into(bounds_.descriptor, ".")
                                                          : step_into({}, (path_ / ".").c_str());
  if (!directory) throw_errno("cannot enter " + path_.string());
  return directory;
}

void JobDirectory::require_in_bounds(const fs::path& target, const std::string& name) const {
  if (lies_within(target, bounds_.path) &&
      std::ranges::none_of(hidden_, [&](const fs::path& hidden) { return lies_within(target, hidden); })) {
    return;
  }
  throw Error(Fault::input, fmt::format("cannot write {}: a sandboxed job writes only within {}", name,
                                        bounds_.path.string()));
}

void JobDirectory::require_in_bounds(const std::string& path) const {
  // The system would read a name only up to it, and so take "..\0" for a way up.
  if (path.find('\0') != std::string::npos)
    throw Error(Fault::input, "cannot write a file whose name has a zero byte");
  require_in_bounds((path_ / path).lexically_normal(), path);
}

JobDirectory::Place JobDirectory::place_of(const std::string& path, mode_t umask) const {
  const ActingAs rights = act();
  require_in_bounds(path);
  std::error_code failure;
  const fs::path target = fs::weakly_canonical(path_ / path, failure);
  if (failure) throw Error(Fault::operation, fmt::format("cannot write {}: {}", path, failure.message()));
  require_in_bounds(target, path);
  // The links are resolved by now, so one that turns up on the way was put there to lead astray.
  const fs::path way = target.lexically_relative(bounds_.path);
  Descriptor parent = step_into(bounds_.descriptor, ".");
  for (const fs::path& name : way.parent_path()) {
    Descriptor next = step_into(parent, name.c_str());
    if (!next && errno == ENOENT) {
      const bool is_new = mkdirat(parent.get(), name.c_str(), 0700) == 0;
      if (is_new) fchmodat(parent.get(), name.c_str(), 0777 & ~umask, AT_SYMLINK_NOFOLLOW);
      if (is_new || errno == EEXIST) next = step_into(parent, name.c_str());
    }
    if (!next) throw_errno("cannot write " + path);
    parent = std::move(next);
  }
  return {std::move(parent), way.filename()};
}

}  // namespace souk
