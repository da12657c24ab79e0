// Works out from a job's files what its tasks wait for, and what must come from the user's directory.
#pragma once

#include <string>
#include <vector>

#include "agents/protocol/job_protocol.hpp"
#include "tools/client/arguments.hpp"

namespace souk {

/// One [[reserve]] of a workflow file. Until it is made, the steps that use it have its name for an id.
struct BookingDraft {
  std::string name;
  /// Such as flow.toml:3.
  std::string origin;
  Arguments slot;
};

/// A job that is complete but for what needs a grid: its uploaded inputs, its bookings, and the ids of other
/// jobs.
struct JobDraft {
  Submit job;
  /// Patterns, each of which matches something in the job's directory.
  std::vector<std::string> inputs;
  /// As the user named them.
  std::vector<std::string> after;
  std::vector<BookingDraft> bookings;
};

/// A step as its file has it: `needs` are positions in that file, and `first` and `sources` are not yet set.
struct StepDraft {
  Step step;
  Bytes lines;
  /// Such as flow.toml:12, for errors about the step, its inputs and its outputs.
  std::string origin;
  std::string inputs_origin;
  std::string outputs_origin;
};

/// For a job that is no workflow. Throws Error for a missing input, and for an output that leads outside the
/// directory or has two writers.
JobDraft check_files(Submit job);

/// Puts each step after those that it waits for. Throws Error for the same, and for a cycle.
JobDraft link_steps(JobSpec job, std::vector<StepDraft> steps);

}  // namespace souk
