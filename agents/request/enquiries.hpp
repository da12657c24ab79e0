// Answers clients' questions about a job, and holds back those that would rather wait for news.
#pragma once

#include "agents/request/job_reader.hpp"
#include "agents/request/revival.hpp"

namespace souk {

class Enquiries {
 public:
  Enquiries(const JobState& state, const Steps& steps, const Revival& revival)
      : state_(state), steps_(steps), revival_(revival) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  /// Something has been written that may be news once it is on disk.
  void note_write() { has_unseen_writes_ = true; }
  void on_committed(Context& context);
  void settle(Context& context);
  bool is_idle() const { return held_.empty(); }
  /// The state on disk or, before it is first saved, the one in memory.
  JobState committed_state(const Context& context) const;

 private:
  struct Held {
    Envelope question;
    Instant until;
  };

  /// Returns false, if `may_hold`, in place of an answer that holds no news.
  bool answer(Context& context, const Envelope& question, bool may_hold) const;

  const JobState& state_;
  const Steps& steps_;
  const Revival& revival_;
  std::vector<Held> held_;
  bool has_unseen_writes_ = true;
};

}  // namespace souk
