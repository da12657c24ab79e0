// Preloaded into a node, it makes each sync take 10 ms longer, as on a spinning disk.
#include <sys/syscall.h>
#include <unistd.h>

namespace {

int sync_slowly(long call, int descriptor) {
  usleep(10'000);
  return static_cast<int>(syscall(call, descriptor));
}

}  // namespace

// The C library's names for the parameters are reserved ones.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int fsync(int descriptor) { return sync_slowly(SYS_fsync, descriptor); }
extern "C" int fdatasync(int descriptor) { return sync_slowly(SYS_fdatasync, descriptor); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
