// A job's part in the lives of its user's agents: it pays their hosts' bills, and knows where their mail
// goes.
#pragma once

#include "agents/protocol/guest_protocol.hpp"
#include "agents/request/bidder.hpp"
#include "agents/request/steps.hpp"

namespace souk {

class Patron {
 public:
  Patron(JobState& state, const Steps& steps, Postings& postings, Purse& purse, Bidder& bidder)
      : state_(state), steps_(steps), postings_(postings), purse_(purse), bidder_(bidder) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);

 private:
  void on(Context& context, const Address& from, const HostBill& bill);
  void on(Context& context, const Address& from, Parcel parcel);
  std::optional<TaskIndex> task_of(const GuestName& name) const;
  bool is_absent(const Context& context, const Parcel& parcel) const;

  JobState& state_;
  const Steps& steps_;
  Postings& postings_;
  Purse& purse_;
  Bidder& bidder_;
  /// The nodes on which the job bids, with when each last said so.
  std::map<NodeId, Instant> bidding_;
};

}  // namespace souk
