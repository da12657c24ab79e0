// A guest's lodging: a second keeper that has only the guest's rights, and the files that go with it.
//
// That keeper is this program started afresh, as the guest's Unix user or as process 1 of a sandbox. It
// serves one run after another, since a sandbox takes far longer to make than a process.
#pragma once

#include "platform/core/descriptor.hpp"
#include "platform/files/privacy.hpp"
#include "platform/files/unix_user.hpp"
#include "platform/process/private_directory.hpp"
#include "platform/process/process_protocol.hpp"

namespace souk {

inline constexpr const char* cannot_isolate = "cannot isolate other accounts' tasks";

/// Every program that makes a Nursery calls this first. It does not return in a lodging's keeper.
void serve_if_lodged(int count, char** words);

/// Runs with equal keys may follow each other in one lodging. The owner's is empty.
Bytes lodging_key(const StartProcess& order);

class Lodging {
 public:
  /// Throws Error. The caller must be a subreaper with one thread and no other child.
  Lodging(const StartProcess& order, const std::string& scratch_root, const Privacy& privacy);
  Lodging(const Lodging&) = delete;
  Lodging& operator=(const Lodging&) = delete;
  /// Kills the keeper and all that it started.
  ~Lodging();

  Descriptor take_socket() { return std::move(socket_); }
  /// Hands the directory to the guest, and returns its path as the guest sees it. Throws Error.
  std::string move_in(const std::string& workspace) const;
  /// Takes it back. Returns false if the task has put something else in its place.
  bool move_out(const std::string& workspace) const;

 private:
  [[noreturn]] void become_keeper(const StartProcess& order, const Privacy& privacy) const;

  PrivateDirectory box_;
  Descriptor socket_;
};

}  // namespace souk
