// Ctrl-C while a command follows a job.
#pragma once

#include <string>

namespace souk {

/// Thrown once, for the first interrupt.
struct Interrupted {
  int signal = 0;
};

/// From now on the first interrupt is noted, and a second ends the process at once with these last words.
void catch_interrupts(const std::string& last_words);
void throw_if_interrupted();

inline int exit_status_for(int signal) { return 128 + signal; }

}  // namespace souk
