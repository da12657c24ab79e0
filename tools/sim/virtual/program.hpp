// What a simulated program does, and what a checker is told about its run.
#pragma once

#include <functional>
#include <memory>

#include "platform/process/process_protocol.hpp"
#include "tools/sim/virtual/virtual_tree.hpp"

namespace souk::sim {

struct Program {
  /// Pauses are left out.
  Duration run_time{};
  int exit_code = 0;
  /// If set, it dies of this signal where it would have exited.
  std::optional<int> signal;
  /// Written to standard output as it starts.
  Bytes early_out;
  /// Written if it gets to its end; the files into its workspace.
  Bytes out;
  Bytes err;
  VirtualTree files;
  std::uint64_t memory = 0;
  /// The run time that it needs to act on SIGTERM.
  Duration time_to_stop{};
  /// If set, SIGTERM makes it save what this returns for its run time so far, and exit with status 85.
  std::function<Bytes(Duration)> checkpoint;
  /// `cannot_start`, which ends the run at once, or `node_fault`, which ends it after `run_time`.
  std::optional<Ending> failure;
};

struct RunFacts {
  /// The agent that asked for the run, at the node where it takes place.
  Address owner;
  StartProcess order;
  /// What it resumes from; empty on a fresh start.
  Bytes checkpoint;
  /// Null unless the order names one.
  std::shared_ptr<VirtualTree> workspace;
};

/// A run that starts also ends, paused or not, and even if its host crashes.
enum class RunEvent : std::uint8_t { started, paused, resumed, ended };

struct Programs {
  /// Called as each run starts.
  std::function<Program(const RunFacts&)> behaviour = [](const RunFacts&) { return Program{}; };
  std::function<void(const RunFacts&, RunEvent)> observer = [](const RunFacts&, RunEvent) {};
  /// Called for each order, of which some are stopped or lost before their program starts.
  std::function<void(const StartProcess&)> on_order = [](const StartProcess&) {};
};

}  // namespace souk::sim
