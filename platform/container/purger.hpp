// Erases the records of departed agents a page at a time, so that no commit is long.
#pragma once

#include <set>

#include "platform/container/journal.hpp"

namespace souk {

class Purger {
 public:
  /// Takes up the purges that a restart interrupted.
  Purger(const StoreReader& store, Journal& journal);

  void add(const AgentId& owner);
  /// For an agent that comes back before its old records are gone.
  void finish_now(const AgentId& owner);
  /// Erases one more page, if the last is on disk.
  void step();

 private:
  const StoreReader& store_;
  Journal& journal_;
  std::set<AgentId> owners_;
  BatchNumber last_step_ = 0;
};

}  // namespace souk
