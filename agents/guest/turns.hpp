// Queues the agents that have something to do, hands them to guest processes, and applies what they did.
#pragma once

#include "agents/guest/guide.hpp"
#include "agents/guest/post_office.hpp"
#include "agents/guest/rooms.hpp"
#include "agents/guest/tenancy.hpp"

namespace souk {

/// Tells the node's directory that the agent's services have come or gone.
void list_services(Context& context, const Traveller& traveller, bool is_here);

class Turns {
 public:
  Turns(const Grant& charter, Lodgers& lodgers, Rooms& rooms, PostOffice& post, Guide& guide,
        Tenancy& tenancy)
      : charter_(charter), lodgers_(lodgers), rooms_(rooms), post_(post), guide_(guide), tenancy_(tenancy) {}

  void queue_if_ready(Lodger& lodger);
  void withdraw(Lodger& lodger);
  /// Fills the cores that the host holds.
  void give(Context& context);
  /// Applies the turns that have been taken, and returns the clones that they made.
  std::vector<Traveller> collect(Context& context);
  /// Adds to what the agent waits for and offers.
  void pursue(Context& context, Lodger& lodger, GuestWishes wishes);
  /// The sum of the bids of the agents that want cores, if each has one.
  std::optional<double> proposal(Instant now);

  std::size_t queued() const { return queued_; }
  /// It grows while turns are short, so that many share a journey to the process.
  std::size_t batch_size() const { return batch_size_; }

 private:
  std::vector<Lodger*> take_batch(std::size_t most);
  void apply(Context& context, Lodger& lodger, TurnResult result, std::vector<Traveller>& clones);
  void judge(Lodger& lodger, const TurnResult& result);

  const Grant& charter_;
  Lodgers& lodgers_;
  Rooms& rooms_;
  PostOffice& post_;
  Guide& guide_;
  Tenancy& tenancy_;
  std::deque<Ticket> queue_;
  /// Those in the queue that are still here.
  std::size_t queued_ = 0;
  std::size_t batch_size_ = 1;
};

}  // namespace souk
