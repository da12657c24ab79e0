// Decides what a job's task agents may bid on each node, and how the job's budget or deadline looks.
#pragma once

#include "agents/request/postings.hpp"
#include "agents/request/purse.hpp"

namespace souk {

inline bool has_aim(const JobSpec& spec) { return spec.budget || spec.deadline; }

class Bidder {
 public:
  Bidder(JobState& state, const JobSpec& spec, Postings& postings, Purse& purse)
      : state_(state), spec_(spec), postings_(postings), purse_(purse) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);
  /// For an agent that is renewing its lease.
  Terms terms_for(Context& context, TrackedPosting& posting);
  void note_rivals(TrackedPosting& posting, double rivalry);
  Aim aim(WallTime now) const;
  Enlist enlistment(const Context& context, const Needs& needs, std::uint32_t lane = 0) const;
  /// After the spec has changed.
  void start_afresh(Context& context);

 private:
  using Mandates = std::map<NodeId, Mandate>;

  Mandates spread_fixed_bid() const;
  void plan(Context& context, const Survey& survey);
  void review_soon();
  void publish(Context& context, const Outlook& outlook);
  void adopt(Context& context, Mandates mandates);
  std::optional<Mandate> mandate_on(NodeId node, Instant now) const;

  JobState& state_;
  const JobSpec& spec_;
  Postings& postings_;
  Purse& purse_;
  Mandates mandates_;
  std::pair<std::uint64_t, std::uint64_t> tasks_seen_;
  Instant began_at_ = never;
  Instant reviewed_at_;
  Instant review_at_;
};

}  // namespace souk
