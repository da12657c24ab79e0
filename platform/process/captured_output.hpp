// Collects what a run writes, and hands it to the node in pieces as they are asked for.
#pragma once

#include "platform/core/poller.hpp"
#include "platform/process/process_protocol.hpp"
#include "platform/process/spool.hpp"

namespace souk {

class CapturedOutput {
 public:
  CapturedOutput(Poller& poller, std::string spill_directory, Instant now)
      : poller_(poller), spill_directory_(std::move(spill_directory)), began_(now) {}
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput();

  /// Returns the descriptor for a process to write the stream to. Throws Error.
  int open(Stream stream);
  /// Reads what is left in the pipes, and puts the sizes and any short remainders in `result`.
  void close(ProcessResult& result);
  void discard();

  void allow_piece() { ++allowance_; }
  /// The next piece, if one is allowed and is worth a message by now.
  std::optional<std::pair<Stream, Bytes>> take_piece(Instant now);
  bool is_drained() const;
  Instant deadline() const { return allowance_ > 0 ? flush_at_ : never; }
  /// Why some output was lost; empty if none was.
  const std::string& failure() const { return failure_; }

 private:
  struct Pipe {
    Descriptor read_end;
    /// Held open, so that the only wake-up at a quiet process's end is the one for its exit.
    Descriptor write_end;
    Spool spool;
  };

  bool read_some(Pipe& pipe);
  void close_pipe(Pipe& pipe);

  Poller& poller_;
  std::string spill_directory_;
  Instant began_;
  PerStream<Pipe> pipes_;
  int allowance_ = output_window;
  Instant flush_at_ = never;
  bool closed_ = false;
  std::string failure_;
};

}  // namespace souk
