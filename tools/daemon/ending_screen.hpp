// Keeps the signal that stops a node from failing its tasks.
//
// A batch system sends SIGTERM to every process of a job, in no set order, so a task may die of it just
// before its node hears. Their endings are therefore held back for a moment, and count as evictions if the
// signal comes.
#pragma once

#include "platform/core/errand_thread.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// Stands between the process service and the agents.
class EndingScreen final : public Mailbox {
 public:
  EndingScreen(Poller& poller, Mailbox& agents) : poller_(poller), agents_(agents) {}

  void post(Envelope envelope) override;
  void note_stop_signal() { is_signalled_ = true; }

 private:
  void release(Envelope envelope);

  Poller& poller_;
  Mailbox& agents_;
  bool is_signalled_ = false;
  std::optional<ErrandThread> timer_;
};

}  // namespace souk
