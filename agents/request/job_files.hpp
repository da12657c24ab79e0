// The content that a job keeps at its home: its staged inputs, and the outputs that have not been delivered.
#pragma once

#include <set>
#include "agents/protocol/staging_protocol.hpp"
#include "agents/request/steps.hpp"
#include "platform/files/files_protocol.hpp"

namespace souk {

class JobFiles {
 public:
  JobFiles(JobState& state, const Steps& steps) : state_(state), steps_(steps) {}

  void store(Context& context, Manifest inputs);
  void load(const Records& records);
  /// Pins it all here, taking what is missing from the job's former home, and finds out who delivers.
  void gather(Context& context);
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);
  /// No task is granted before then.
  bool are_gathered() const { return (!is_obtaining_ || has_tried_) && !is_checking_directory_; }
  bool is_idle() const { return are_gathered() && !state_.former_home; }
  /// For a new job: why its inputs could not be kept; empty if they are.
  const std::string& problem() const { return problem_; }

  const Manifest& inputs() const { return inputs_; }
  bool is_input(const Blob& blob) const { return std::ranges::binary_search(input_blobs_, blob); }
  /// Has the next home fetch it all. Returns how many answers, with `moving_token`, are to come.
  std::size_t send_ahead(Context& context, NodeId next_home) const;
  OutputList list(const Records& records, const ListOutputs& question) const;

  /// Outputs are pinned for a while on the node that made them.
  void note_holder(NodeId node) { holders_.insert(node); }
  /// When the job has succeeded or is forgotten.
  void release_on_workers(Context& context);
  void release_at_home(Context& context);

 private:
  std::vector<Blob> blobs_to_move(const Records& records) const;
  void leave_former_home(Context& context);
  void on(Context& context, const Obtained& answer);

  JobState& state_;
  const Steps& steps_;
  Manifest inputs_;
  std::vector<Blob> input_blobs_;
  std::set<NodeId> holders_;
  bool is_obtaining_ = false;
  bool has_tried_ = false;
  Instant gather_at_;
  Instant tell_at_;
  bool is_checking_directory_ = false;
  std::string problem_;
  Instant renew_at_;
};

/// The tokens of a request agent's Obtains. Those of tasks' outputs are below all of these.
inline constexpr std::uint64_t first_rescue_token = std::uint64_t{1} << 62;
inline constexpr std::uint64_t gathering_token = 2 * first_rescue_token;
inline constexpr std::uint64_t moving_token = gathering_token + 1;

}  // namespace souk
