// One run of a program inside a keeper: its limits, pauses and checkpoint, and the end of all it started.
#pragma once

#include "platform/process/captured_output.hpp"
#include "platform/process/channel.hpp"
#include "platform/process/memory_watch.hpp"
#include "platform/process/priority.hpp"
#include "platform/process/private_directory.hpp"
#include "platform/process/process_tree.hpp"

namespace souk {

/// What stays the same for all the runs of a keeper.
struct KeeperTools {
  Poller& poller;
  Channel& channel;
  ProcessTree& tree;
  ScratchDirectory& scratch;
  const std::string& scratch_root;
  const std::vector<std::string>& base_environment;
  int null_device;
};

class Run {
 public:
  Run(const KeeperTools& tools, StartProcess order);

  void on(const CheckpointPiece& piece);
  void on(const SteerProcess& steering);
  void on(const StopProcess& stop);
  void on(const ShedMemory& order) { memory_.on(order); }
  void on(const WantOutput& /*request*/) { output_.allow_piece(); }

  /// Does whatever is due.
  void advance();
  Instant deadline() const;
  bool is_over() const { return phase_ == Phase::over; }

 private:
  enum class Phase { receiving, unpacking, starting, running, packing, draining, over };

  void step(Instant now);
  void unpack_checkpoint();
  void start_program(Instant now);
  void start_tar(const char* mode, int input, int output);
  bool reap();
  void judge(int status);
  void enforce_limits(Instant now);
  void look_at_processes(Instant now);
  void set_paused(bool paused, Instant now);
  void end_for(Ending reason, Instant now, bool at_once);
  void fail(Ending ending, std::string detail);
  void report_end();
  void send_output(Instant now);
  Duration run_time(Instant now) const;
  Duration next_limit() const;

  const KeeperTools& tools_;
  HostClock clock_;
  StartProcess order_;
  Phase phase_ = Phase::receiving;
  CapturedOutput output_;
  MemoryWatch memory_{order_};
  SessionWatch sessions_;
  ProcessResult result_;

  std::optional<PrivateDirectory> checkpoint_;
  Descriptor incoming_checkpoint_;

  pid_t child_ = 0;
  std::optional<int> child_status_;
  bool pause_wanted_ = false;
  bool abandoned_ = false;
  /// `never` while paused.
  Instant resumed_at_ = never;
  /// Why the program was told to end, if it was.
  std::optional<Ending> told_to_end_;
  Instant kill_at_ = never;
  Instant sweep_at_ = never;
};

}  // namespace souk
