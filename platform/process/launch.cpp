#include "platform/process/launch.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "platform/core/error.hpp"

namespace souk {
namespace {

struct Failure {
  volatile int number = 0;
  volatile bool entered_directory = false;
};

/// Runs on the parent's memory, so it makes system calls and nothing else.
[[noreturn]] void become(const Launch& what, char** arguments, Failure& failure) {
  // The real user of a guest's keeper may be root.
  const uid_t user = geteuid();
  if (syscall(SYS_setresuid, user, user, user) != 0) _exit(127);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  umask(what.umask);
  for (int stream = 0; stream < 3; ++stream) dup2(what.streams[stream], stream);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (chdir(what.directory.c_str()) == 0) {
    failure.entered_directory = true;
    execvp(arguments[0], arguments);
  }
  failure.number = errno;
  _exit(127);
}

/// posix_spawn cannot set the death signal or the umask, and resets all 64 signal handlers one by one.
[[gnu::noinline]] pid_t start_child(const Launch& what, char** arguments, Failure& failure) {
  const pid_t child = vfork();                       // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  if (child == 0) become(what, arguments, failure);  // NOLINT(clang-analyzer-unix.Vfork)
  return child;
}

}  // namespace

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

pid_t launch(const Launch& what) {
  if (what.arguments.empty()) throw Error(Fault::input, "cannot run an empty command");
  std::vector<char*> arguments = pointers_to(what.arguments);
  std::vector<char*> environment = pointers_to(what.environment);
  Failure failure;
  char** const own_environment = std::exchange(environ, environment.data());
  const pid_t child = start_child(what, arguments.data(), failure);
  environ = own_environment;
  if (child < 0) throw_errno("cannot make a process");
  if (failure.number == 0) return child;
  waitpid(child, nullptr, 0);
  const std::string action =
      failure.entered_directory ? "cannot run " + what.arguments.front() : "cannot enter " + what.directory;
  throw Error(Fault::input, action + ": " + errno_text(failure.number));
}

}  // namespace souk
