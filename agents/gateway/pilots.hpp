// A gateway's pilots, from their submission until the batch system no longer lists them.
#pragma once

#include "agents/protocol/gateway_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Pilots {
 public:
  /// Takes up the pilots of an earlier run of the node.
  void start(Context& context);
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);

  /// Submits the next of the pilots that it takes to have `wanted` on their way. After a failure it waits,
  /// and then tries one at a time.
  void summon(Context& context, std::uint64_t wanted, std::uint32_t limit);
  void cancel_queued(Context& context);
  /// Cancels those that are queued, and asks the others to leave.
  void recall(Context& context, bool now);
  /// As `recall`, for a node that is stopping and cannot wait for long.
  void disband(Context& context);
  void end_recall() { recall_.reset(); }

  /// Whether the batch system may still have a pilot.
  bool any() const { return !pilots_.empty() || has_strays_ || tending_; }
  /// Changes whenever a pilot starts or ends.
  std::uint64_t turnover() const { return turnover_; }
  /// Fills in the pilots' part.
  void describe(BatchState& state, Instant now) const;

 private:
  enum class Stage : std::uint8_t { submitting, queued, joined, left };
  struct Pilot {
    Stage stage = Stage::submitting;
    /// When it came to that stage.
    Instant since;
    NodeId node{};
    Instant worked_at = never;
    bool is_inherited = false;
  };

  void on(Context& context, const Address& from, const PilotSubmitted& answer);
  void on(Context& context, const Address& from, const PilotsTended& answer);
  void on(Context& context, const Address& from, const PilotNews& news);
  void judge(Context& context, std::uint64_t number, const BatchJob& job, Instant asked_at);
  void follow_roster(Context& context);
  void submit(Context& context);
  void set_stage(Context& context, Pilot& pilot, Stage stage);
  void drop_if(Context& context, const std::function<bool(std::uint64_t, const Pilot&)>& is_dropped);
  void fail(const Context& context, std::string error);
  void tend(Context& context);
  void keep_members(Context& context);

  std::map<std::uint64_t, Pilot> pilots_;
  std::uint64_t next_number_ = 1;
  std::uint64_t turnover_ = 0;
  std::optional<std::uint64_t> roster_seen_;
  bool members_changed_ = false;
  bool is_wanted_ = false;

  /// When the batch service was asked, while its answer is awaited.
  std::optional<Instant> tending_;
  Instant tended_at_;
  Instant changed_at_;
  /// Pilots have been dropped that it has not been asked to cancel.
  bool has_strays_ = false;
  std::optional<Leave> recall_;
  Instant disbanded_at_ = never;

  std::uint32_t failures_ = 0;
  Instant retry_at_;
  std::string error_;
  std::string listing_error_;
  std::string delay_;
  std::optional<Duration> usual_wait_;
};

}  // namespace souk
