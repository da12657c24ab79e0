// A job's side of the bookings that it names: it claims them, has its inputs copied to their nodes and
// backups, and gives up on a node whose part has been taken over.
#pragma once

#include <set>

#include "agents/request/job_files.hpp"
#include "agents/request/postings.hpp"

namespace souk {

struct Itinerary;

class BookingClaims {
 public:
  BookingClaims(const JobState& state, const Steps& steps, JobFiles& files, Postings& postings)
      : state_(state), steps_(steps), files_(files), postings_(postings) {}

  /// When the job starts, or its description has changed.
  void begin();
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);
  /// Tells the bookings that the job is there, or that it has ended.
  void attend(Context& context) const;

 private:
  struct Visit {
    /// The steps whose outputs the booked ones read.
    RangeSet sources;
    /// By node: how many of the job's tasks were done when it was last told what to copy, and when that was.
    std::map<NodeId, std::pair<std::uint64_t, Instant>> copied;
  };

  void on(Context& context, const Itinerary& itinerary);
  std::vector<Sourced> inputs_of(const Context& context, const Visit& visit) const;

  const JobState& state_;
  const Steps& steps_;
  JobFiles& files_;
  Postings& postings_;
  std::map<std::string, Visit> visits_;
  Instant attend_at_;
};

}  // namespace souk
