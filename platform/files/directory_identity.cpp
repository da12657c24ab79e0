#include "platform/files/directory_identity.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace souk {

std::string boot_id() {
  static const std::string known = [] {
    std::string id;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
    return id;
  }();
  return known;
}

std::optional<DirectoryIdentity> identify_directory(const std::string& path) {
  struct stat status {};
  if (stat((path + "/.").c_str(), &status) != 0) return std::nullopt;
  return DirectoryIdentity{path, boot_id(), status.st_dev, status.st_ino};
}

bool path_exists(const std::string& path) { return faccessat(AT_FDCWD, path.c_str(), F_OK, AT_EACCESS) == 0; }

PathsChecked check_paths(const CheckPaths& request, const FileSystemView& view) {
  for (const std::string& path : request.paths) {
    if (!view.exists(path)) return {request.token, "lacks " + path};
  }
  if (!request.directory) return {request.token};
  const std::string& path = request.directory->path;
  const std::optional<DirectoryIdentity> here = view.identify(path);
  if (here == request.directory) return {request.token};
  if (!here) return {request.token, "does not see " + path};
  if (request.marker.empty()) return {request.token, "cannot be shown to see the same " + path, true};
  if (view.exists(path + '/' + request.marker)) return {request.token};
  return {request.token, "has a different directory at " + path};
}

}  // namespace souk
