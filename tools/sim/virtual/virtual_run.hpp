// One run of a simulated program, under the rules that a keeper enforces on a real one.
#pragma once

#include "tools/sim/virtual/program.hpp"

namespace souk::sim {

class VirtualRun {
 public:
  VirtualRun(const Clock& clock, const Programs& programs, Mailbox& mailbox, RunFacts facts);

  void on(const CheckpointPiece& piece);
  void on(const SteerProcess& steering);
  void on(const StopProcess& stop);
  void on(const WantOutput& /*request*/) { ++allowance_; }

  /// Does whatever is due.
  void advance();
  Instant deadline() const;
  bool is_over() const { return phase_ == Phase::over; }
  /// Ends the program without a word to its owner.
  void kill();
  /// Ends the run and throws its output away.
  void fail(Ending ending, std::string detail);

 private:
  enum class Phase : std::uint8_t { waiting, running, draining, over };

  void start();
  void run_on();
  void tell_to_end(Ending reason);
  void finish_normally();
  void yield_to_sigterm();
  void end(std::optional<int> exit_code, std::optional<int> signal);
  void report_end();
  void set_paused(bool paused);
  void write(Stream stream, const Bytes& bytes);
  void send_output();
  std::uint64_t unsent(Stream stream) const { return written_[stream].size() - sent_[stream]; }
  bool is_drained() const {
    return unsent(Stream::out) + unsent(Stream::err) + unsent(Stream::checkpoint) == 0;
  }
  Duration run_time() const;
  Duration next_milestone() const;
  template <class Message>
  void tell_owner(const Message& message);

  const Clock& clock_;
  const Programs& programs_;
  Mailbox& mailbox_;
  RunFacts facts_;
  Program program_;
  Phase phase_ = Phase::waiting;
  ProcessResult result_;

  bool pause_wanted_ = false;
  Instant lease_end_;
  /// `never` while paused.
  Instant resumed_at_ = never;
  std::optional<Ending> told_to_end_;
  /// The run time at which the program acts on SIGTERM.
  Duration yields_at_ = Duration::max();
  Instant kill_at_ = never;
  Instant overweight_at_ = never;

  PerStream<Bytes> written_;
  PerStream<std::uint64_t> sent_;
  int allowance_ = output_window;
  Instant flush_at_ = never;
};

}  // namespace souk::sim
