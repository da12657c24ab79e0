// Decides when a node with a lifetime or an idle limit goes, and takes its leave of the grid.
#pragma once

#include "agents/protocol/gateway_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

/// The part of a lifetime that is for tasks. The rest is for their checkpoints and last reports.
Duration working_time(Duration lifetime);

class Departure {
 public:
  /// Draining lets tasks finish, evicting stops them, and stopping no longer waits for silent homes.
  enum class Stage : std::uint8_t { staying, draining, evicting, stopping, gone };
  struct Situation {
    /// No task or pilot is left.
    bool is_vacant = false;
    bool homes_are_moving = false;
    std::string_view last_problem;
  };

  explicit Departure(const NodeProfile& profile) : profile_(profile) {}

  void start(Context& context);
  void note_work(Context& context);
  /// Goes on to that stage, unless it is further already.
  void advance(Stage stage, std::string_view reason);
  /// Returns true if the stage is new since the last call.
  bool settle(Context& context, const Situation& node);

  Stage stage() const { return stage_; }
  /// When tasks will be evicted.
  Instant closing_time() const { return closes_at_; }

 private:
  void follow_clock(Context& context, bool is_idle);
  static void tell_gateway(Context& context, const PilotNews& news);

  const NodeProfile& profile_;
  Stage stage_ = Stage::staying;
  Stage settled_ = Stage::staying;
  Instant closes_at_ = never;
  Instant ends_at_ = never;
  Instant idle_since_ = never;
  bool has_worked_ = false;
};

}  // namespace souk
