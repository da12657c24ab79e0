#include "tools/client/state_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <thread>

#include "platform/core/error.hpp"
#include "platform/core/time.hpp"
#include "platform/net/listen_address.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

constexpr const char* lock_name = "node.lock";
/// With a dot, which no host's folder has.
constexpr const char* login_name = "login.key";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

StateDirectory::StateDirectory(const fs::path& path)
    : path_(fs::absolute(path)), login_file_(path_ / login_name) {}

StateDirectory StateDirectory::chosen(const std::optional<std::string>& given) {
  if (given && given->empty()) throw Error(Fault::input, "--dir is empty; name a directory");
  if (const std::string path = given.value_or(variable("SOUK_DIR")); !path.empty())
    return StateDirectory(path);
  fs::path states = variable("XDG_STATE_HOME");
  if (states.empty() && variable("HOME").empty())
    throw Error(Fault::input, "HOME is not set; name a state directory with --dir");
  if (states.empty()) states = fs::path(variable("HOME")) / ".local/state";
  StateDirectory own(states / "souk" / host_name());
  own.login_file_ = own.path_.parent_path() / login_name;
  return own;
}

bool StateDirectory::uses_login() const {
  return access(login_file_.c_str(), F_OK) == 0 && !holds_node() && !running_node();
}

bool StateDirectory::holds_node() const {
  return access(store_file().c_str(), F_OK) == 0 || access(key_file().c_str(), F_OK) == 0;
}

StateDirectory StateDirectory::sibling(unsigned number) const {
  return StateDirectory(path_ / "nodes" / fmt::format("n{}", number));
}

std::vector<StateDirectory> StateDirectory::existing_siblings() const {
  std::vector<StateDirectory> siblings;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_ / "nodes", missing))
    siblings.emplace_back(entry.path());
  return siblings;
}

void StateDirectory::create() const {
  std::error_code failure;
  fs::create_directories(path_, failure);
  if (!failure) fs::permissions(path_, fs::perms::owner_all, failure);
  if (!failure) return;
  throw Error(Fault::input, fmt::format("cannot use {} as the state directory: {}; choose another with --dir",
                                        path_.string(), failure.message()));
}

Descriptor StateDirectory::lock() const {
  create();
  Descriptor lock(open(file(lock_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) throw_errno("cannot open " + file(lock_name));
  // A node that was just killed takes a moment to let go.
  for (int tries = 0; tries < 50; ++tries) {
    if (lockf(lock.get(), F_TLOCK, 0) == 0) return lock;
    if (errno != EACCES && errno != EAGAIN) throw_errno("cannot lock " + file(lock_name));
    std::this_thread::sleep_for(10ms);
  }
  throw Error(Fault::operation,
              fmt::format("a node is already running in {} (process {}); stop it with `souk down`, or "
                          "give this one another --dir",
                          path_.string(), running_node().value_or(0)));
}

std::optional<pid_t> StateDirectory::running_node() const {
  const Descriptor lock(open(file(lock_name).c_str(), O_RDONLY | O_CLOEXEC));
  if (!lock && errno == EACCES) {
    throw Error(Fault::unreachable,
                fmt::format("{} belongs to another user; choose your own with --dir", path_.string()));
  }
  struct flock holder {};
  holder.l_type = F_WRLCK;
  if (!lock || fcntl(lock.get(), F_GETLK, &holder) != 0 || holder.l_type == F_UNLCK) return std::nullopt;
  return holder.l_pid;
}

std::string StateDirectory::socket_path(const std::string& socket, pid_t node) const {
  std::string direct = file(socket);
  // A socket's path must be short. The node works in its directory, which gives a short way there.
  if (direct.size() < sizeof(sockaddr_un::sun_path)) return direct;
  return fmt::format("/proc/{}/cwd/{}", node, socket);
}

}  // namespace souk
