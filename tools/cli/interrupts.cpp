#include "tools/cli/interrupts.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <tuple>
#include <utility>

#include "tools/cli/output.hpp"

namespace souk {
namespace {

volatile std::sig_atomic_t first_signal = 0;
bool was_thrown = false;
std::array<char, 512> farewell;
volatile std::sig_atomic_t farewell_size = 0;

void on_signal(int signal) {
  if (first_signal == 0) {
    first_signal = signal;
    return;
  }
  std::ignore = write(STDERR_FILENO, farewell.data(), farewell_size);
  _exit(exit_status_for(signal));
}

}  // namespace

void catch_interrupts(const std::string& last_words) {
  farewell_size = 0;
  farewell_size =
      static_cast<int>(("souk: " + printable(last_words) + '\n').copy(farewell.data(), farewell.size()));
  struct sigaction action {};
  action.sa_handler = on_signal;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(signal, &action, &before);
    // Under nohup a hang-up is ignored, and should stay so.
    if (signal == SIGHUP && before.sa_handler == SIG_IGN) sigaction(signal, &before, nullptr);
  }
}

void throw_if_interrupted() {
  if (first_signal != 0 && !std::exchange(was_thrown, true)) throw Interrupted{first_signal};
}

}  // namespace souk
