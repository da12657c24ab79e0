#include "platform/store/ballast.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "platform/core/descriptor.hpp"

namespace souk {
namespace {

constexpr off_t ballast_size = 16 << 20;

}  // namespace

bool Ballast::take() const {
  const Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  struct stat status {};
  struct statvfs disk {};
  if (fstat(file.get(), &status) != 0 || fstatvfs(file.get(), &disk) != 0) return false;
  if (status.st_size == ballast_size) return true;
  return disk.f_bavail * disk.f_frsize >= 2 * ballast_size &&
         posix_fallocate(file.get(), 0, ballast_size) == 0;
}

void Ballast::release() const { unlink(path_.c_str()); }

}  // namespace souk
