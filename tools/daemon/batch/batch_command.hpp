// Runs a batch system's commands, with a time limit.
#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "platform/core/time.hpp"
#include "tools/client/environment.hpp"

namespace souk {

struct BatchCommand {
  std::vector<std::string> words;
  std::string input;
  /// On top of the node's own.
  Environment environment;
};

struct BatchAnswer {
  std::string out;
  std::string err;
};

/// Blocks. Throws Error, with what the command said, unless it succeeds.
using BatchRunner = std::function<BatchAnswer(const BatchCommand&)>;

/// Kills the command, and all that it started, when the time is up or `is_abandoned` becomes true.
BatchAnswer run_batch_command(const BatchCommand& command, Duration limit,
                              const std::atomic<bool>& is_abandoned);

/// The lines of a command's output that have that many fields. The last field takes the rest of its line.
std::vector<std::vector<std::string>> rows_of(std::string_view text, char separator, std::size_t fields);
/// The last few lines as one, of bounded length.
std::string last_words(std::string_view text, std::size_t lines);

}  // namespace souk
