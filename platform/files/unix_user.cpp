#include "platform/files/unix_user.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "platform/core/error.hpp"

namespace souk {
namespace {

template <class Key, class LookUp>
std::optional<UnixUser> find_user(LookUp look_up, Key key) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16 << 10> strings;
  look_up(key, &entry, strings.data(), strings.size(), &found);
  if (found == nullptr) return std::nullopt;
  UnixUser user{entry.pw_uid, entry.pw_gid, {}, entry.pw_name, entry.pw_dir, entry.pw_shell};
  int count = 0;
  while (getgrouplist(entry.pw_name, user.group, user.groups.data(), &count) < 0) user.groups.resize(count);
  user.groups.resize(count);
  return user;
}

/// The calls that set these ids return the former one, and change nothing when given -1.
UnixUser file_rights() {
  UnixUser user{static_cast<uid_t>(setfsuid(-1)), static_cast<gid_t>(setfsgid(-1))};
  user.groups.resize(getgroups(0, nullptr));
  user.groups.resize(getgroups(static_cast<int>(user.groups.size()), user.groups.data()));
  return user;
}

bool take_file_rights(const UnixUser& user) {
  // The library's setgroups would change every thread.
  if (syscall(SYS_setgroups, user.groups.size(), user.groups.data()) != 0) return false;
  setfsgid(user.group);
  setfsuid(user.id);
  const UnixUser now = file_rights();
  return now.id == user.id && now.group == user.group;
}

}  // namespace

UnixUser user_with_id(uid_t id) { return find_user(getpwuid_r, id).value_or(UnixUser{id, id}); }

std::optional<UnixUser> mapped_user(const Persona& persona) {
  if (!persona.is_guest || persona.unix_login.empty() || geteuid() != 0) return std::nullopt;
  std::optional<UnixUser> user = find_user(getpwnam_r, persona.unix_login.c_str());
  return user && user->id != 0 ? user : std::nullopt;
}

ActingAs::ActingAs(const std::optional<UnixUser>& user) {
  if (!user) return;
  former_ = file_rights();
  if (take_file_rights(*user)) return;
  take_file_rights(*former_);
  throw Error(Fault::operation, "cannot act as the user with id " + std::to_string(user->id));
}

ActingAs::~ActingAs() {
  if (former_) take_file_rights(*former_);
}

}  // namespace souk
