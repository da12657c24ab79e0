#include "platform/process/own_program.hpp"

#include <link.h>
#include <regex.h>

namespace souk {

std::filesystem::path own_prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::vector<std::filesystem::path> own_libraries() {
  using Paths = std::vector<std::filesystem::path>;
  Paths libraries;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        static_cast<Paths*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &libraries);
  regex_t of_the_host{};
  regcomp(&of_the_host, host_libraries, REG_EXTENDED | REG_NOSUB);
  std::erase_if(libraries, [&](const std::filesystem::path& path) {
    return !path.has_parent_path() || regexec(&of_the_host, path.filename().c_str(), 0, nullptr, 0) == 0;
  });
  regfree(&of_the_host);
  return libraries;
}

}  // namespace souk
