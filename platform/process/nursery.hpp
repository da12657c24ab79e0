// The process that keepers are forked from. It is made before the node has threads or memory worth copying.
#pragma once

#include <sys/types.h>

#include <string>

#include "platform/core/descriptor.hpp"
#include "platform/files/privacy.hpp"
#include "platform/process/keeper_rules.hpp"

namespace souk {

class Nursery {
 public:
  /// Waits until the keepers of any earlier node with this `scratch_root` are gone, and empties it.
  /// The caller must have one thread.
  Nursery(const std::string& scratch_root, const Privacy& privacy, KeeperRules rules = {});
  Nursery(const Nursery&) = delete;
  Nursery& operator=(const Nursery&) = delete;
  /// Waits for every keeper, so their sockets must be closed first.
  ~Nursery();

  /// Returns the socket to a new keeper. Any thread may ask. Throws Error.
  Descriptor make_keeper();
  const KeeperRules& rules() const { return rules_; }

 private:
  KeeperRules rules_;
  Descriptor socket_;
  pid_t process_ = 0;
};

}  // namespace souk
