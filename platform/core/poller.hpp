// Waits for descriptors and a deadline: the one place where a node's event loop sleeps.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "platform/core/descriptor.hpp"
#include "platform/core/time.hpp"

namespace souk {

class Poller {
 public:
  Poller();

  void watch(int descriptor, std::function<void()> on_ready);
  void watch_for_room(int descriptor, bool wanted);
  void forget(int descriptor);
  /// Runs the descriptor's handler in the next `wait`, whether or not the kernel reports it.
  void revisit(int descriptor) { revisits_.insert(descriptor); }
  /// Makes `wait` return. The only method that other threads may call.
  void interrupt() const;

  /// Sleeps until something is ready or `deadline` has come, then runs the handlers. False if a signal cut
  /// that short.
  bool wait(Instant deadline);

 private:
  Descriptor epoll_;
  Descriptor interrupts_;
  Descriptor timer_;
  Instant armed_for_ = never;
  std::map<int, std::function<void()>> handlers_;
  std::set<int> revisits_;
};

}  // namespace souk
