#include "platform/files/privacy.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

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
