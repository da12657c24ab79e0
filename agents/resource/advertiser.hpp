// Keeps buyers told of a node's offer, and price watchers of its trade.
#pragma once

#include <map>

#include "agents/gateway/gateway.hpp"
#include "agents/resource/enforcer.hpp"
#include "agents/resource/path_checks.hpp"

namespace souk {

class Advertiser {
 public:
  Advertiser(const NodeProfile& profile, const Enforcer& enforcer) : profile_(profile), enforcer_(enforcer) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);
  /// Why no task is taken at all; empty while the node is on sale.
  void set_closure(std::string reason);
  /// Why its owner lets no task run for now; empty if they may.
  void set_pause(std::string_view reason);
  void set_outlook(const HostOutlook& outlook);
  void set_gateway(const Gateway& gateway) { gateway_ = &gateway; }
  void set_closing_time(Instant time) { closes_at_ = time; }
  /// Nothing for a node without a lifetime.
  std::optional<Duration> time_left(Instant now) const;
  void note_fit() { fit_changed_ = true; }
  void note_trade() { trade_changed_ = true; }
  /// Why tasks with these needs would not be taken, or an empty string; nothing while that is being found
  /// out.
  std::optional<std::string> problem(Context& context, const Needs& needs, NodeId asker);
  /// As `problem`, for a gateway's pilots.
  std::optional<BatchState> batch_terms(Context& context, const Needs& needs, NodeId asker);
  /// The latest that a buyer was told while the node was on sale.
  const std::string& last_problem() const { return last_problem_; }

 private:
  struct Buyer {
    Query query;
    Instant expires;
    std::optional<Offer> told;
  };
  struct Watcher {
    Instant expires;
    std::optional<Trade> told;
  };

  void quote(const Query& query, Offer& offer) const;
  void quote_booked(const Needs& needs, Offer& offer) const;
  void quote_pilots(Context& context, const Query& query, Offer& offer);
  void tell_buyer(Context& context, Buyer& buyer);
  void tell_watchers(Context& context);

  const NodeProfile& profile_;
  const Enforcer& enforcer_;
  const Gateway* gateway_ = nullptr;
  PathChecks paths_;
  Instant closes_at_ = never;
  std::string last_problem_;
  std::string closure_;
  std::string pause_;
  HostOutlook outlook_;
  std::map<std::pair<Address, std::uint64_t>, Buyer> buyers_;
  std::map<Address, Watcher> watchers_;
  bool trade_changed_ = false;
  bool fit_changed_ = false;
  bool watchers_lack_news_ = false;
  Instant quiet_until_;
  Instant watchers_quiet_until_;
  Instant expire_at_;
};

}  // namespace souk
