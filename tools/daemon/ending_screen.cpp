#include "tools/daemon/ending_screen.hpp"

#include <csignal>

#include "platform/process/process_protocol.hpp"

namespace souk {
namespace {

constexpr Duration wait_for_stop_signal = 300ms;
/// The wait keeps a core idle, so after a success it is at most this small a part of the task's time.
constexpr int run_times_a_wait = 30;

bool is_stop_signal_pending() {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1;
}

}  // namespace

void EndingScreen::post(Envelope envelope) {
  if (!envelope.holds<ProcessEnded>()) return agents_.post(std::move(envelope));
  const ProcessResult result = unpack<ProcessEnded>(envelope.body).result;
  const Duration wait = result.succeeded()
                            ? std::min(result.run_time / run_times_a_wait, wait_for_stop_signal)
                            : wait_for_stop_signal;
  if (wait < 1ms || result.ending == Ending::checkpointed) return release(std::move(envelope));
  if (!timer_) timer_.emplace(poller_);
  timer_->add([this, envelope]() -> ErrandThread::Sequel { return [this, envelope] { release(envelope); }; },
              wait);
}

/// Even an exit with 0 may be a program's answer to the signal, with its work half done.
void EndingScreen::release(Envelope envelope) {
  if (is_signalled_ || is_stop_signal_pending()) {
    auto ended = unpack<ProcessEnded>(envelope.body);
    Ending& ending = ended.result.ending;
    if (ending == Ending::exited || ending == Ending::signalled) ending = Ending::stopped;
    envelope.body = pack(ended);
  }
  agents_.post(std::move(envelope));
}

}  // namespace souk
