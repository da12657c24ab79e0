#include "platform/files/privacy.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "platform/core/error.hpp"
#include "platform/files/unix_user.hpp"

namespace souk {

namespace fs = std::filesystem;

bool lies_within(const fs::path& path, const fs::path& directory) {
  return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first == directory.end();
}

Privacy::Privacy(const std::vector<std::string>& state_directories) {
  for (const std::string& directory : state_directories) state_.push_back(fs::canonical(directory));
  all_ = state_;
  const char* variable = std::getenv("HOME");
  for (const std::string& home :
       {user_with_id(geteuid()).home, std::string(variable != nullptr ? variable : "")}) {
    std::error_code missing;
    const fs::path real = fs::canonical(home, missing);
    struct stat status {};
    // System users have homes such as / and /usr/sbin, which are not theirs.
    if (real.has_relative_path() && stat(real.c_str(), &status) == 0 && status.st_uid == geteuid())
      all_.push_back(real);
  }
  std::sort(all_.begin(), all_.end());
}

void Privacy::share(const fs::path& directory) {
  const auto refuse = [&](const char* why) {
    throw Error(Fault::input, fmt::format("cannot share {} with sandboxes: {}", directory.string(), why));
  };
  std::error_code missing;
  const fs::path real = fs::canonical(directory, missing);
  if (missing || !fs::is_directory(real)) refuse("there is no such directory");
  if (!may_lend(real))
    refuse("it holds the node's keys or is its user's home; name a folder of programs or data");
  const bool is_replaced =
      real == "/" || real == "/tmp" || real == "/run" || real == "/var" || real == "/var/tmp";
  if (is_replaced || lies_within(real, "/proc") || lies_within(real, "/dev"))
    refuse("each has its own; name a folder of programs or data");
  shared_[real] = real;
  shared_[(directory / "").lexically_normal().parent_path()] = real;
}

bool Privacy::is_shared(const fs::path& path) const {
  return std::ranges::any_of(shared_, [&](const auto& entry) { return lies_within(path, entry.first); });
}

bool Privacy::may_lend(const fs::path& directory) const {
  return std::ranges::find(all_, directory) == all_.end() &&
         std::ranges::none_of(state_, [&](const fs::path& state) { return lies_within(directory, state); });
}

std::vector<fs::path> Privacy::hidden_within(const fs::path& directory) const {
  std::vector<fs::path> hidden;
  for (const fs::path& path : all_) {
    if (lies_within(path, directory) && (hidden.empty() || !lies_within(path, hidden.back())))
      hidden.push_back(path);
  }
  return hidden;
}

}  // namespace souk
