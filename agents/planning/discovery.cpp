#include "agents/planning/discovery.hpp"

#include "agents/booking/names.hpp"
#include "platform/membership/membership_agent.hpp"

namespace souk {

void Discovery::ask(Context& context, NodeId node) const {
  context.notify(address_at(node, kinds::resource), query_);
}

void send_out(Context& context, const Seek& seek) {
  const Labels& labels = seek.query.needs.requirements.labels;
  // Names would swell every summary, and the roster has them.
  if (const auto name = labels.find(name_label); name != labels.end()) {
    const Member* member = context.roster().find(name->second);
    if (member != nullptr)
      context.notify(address_at(node_id_of(member->contact.key), kinds::resource), seek.query);
    return;
  }
  context.notify(context.local(kinds::resource), seek.query);
  context.notify(context.local(kinds::cluster), seek);
}

void Discovery::drop_reservation() {
  query_.needs.reservation.clear();
  seek_at_ = {};
  gap_ = first_gap;
}

void Discovery::seek(Context& context) {
  if (!query_.needs.reservation.empty()) {
    // The booking's home passes the query on to its nodes.
    for (const Address& home : homes_of_booking(context.roster(), query_.needs.reservation))
      context.notify(home, query_);
    return;
  }
  // From the clock, so that routers which remember an earlier search take this one as newer.
  attempt_ = attempt_ == 0 ? context.wall().time_since_epoch().count() : attempt_ + 1;
  send_out(context, {query_, reach_, attempt_});
  reach_ = std::min<std::uint32_t>(2 * reach_, max_grid_size);
}

void Discovery::settle(Context& context, Pool& pool) {
  const Instant now = context.now();
  if (context.every(query_interval, renew_at_)) {
    pool.drop_offers_older_than(now - query_lifetime);
    for (const NodeId node : pool.suppliers()) ask(context, node);
  }
  pilot_calls_.settle(context, query_.token, pool);
  if (!pool.wants_offers()) {
    seek_at_ = std::min(seek_at_, now + first_gap);
    gap_ = first_gap;
    reach_ = first_reach;
    return;
  }
  if (now >= seek_at_) {
    seek(context);
    seek_at_ = now + gap_;
    gap_ = std::min(2 * gap_, query_interval);
  }
  context.wake_at(seek_at_);
}

}  // namespace souk
