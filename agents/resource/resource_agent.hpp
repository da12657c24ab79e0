// The agent that sells one node: it registers with the routers, makes offers and runs the auction.
#pragma once

#include <optional>

#include "agents/protocol/routing_protocol.hpp"
#include "agents/resource/advertiser.hpp"
#include "agents/resource/booked_cores.hpp"
#include "agents/resource/deference.hpp"
#include "agents/resource/departure.hpp"
#include "agents/resource/lookout.hpp"
#include "agents/resource/pricing.hpp"
#include "agents/resource/speedometer.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class ResourceAgent final : public Agent {
 public:
  explicit ResourceAgent(NodeProfile profile)
      : profile_(std::move(profile)),
        enforcer_(profile_.capacity),
        advertiser_(profile_, enforcer_),
        pricing_(profile_, enforcer_) {}

  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

  /// True when no task agent is on the node, and it has no pilot.
  bool is_vacant() const { return enforcer_.is_vacant() && !(gateway_ && gateway_->has_pilots()); }
  /// True when it has stopped of its own accord.
  bool has_left() const { return departure_.stage() == Departure::Stage::gone; }

 private:
  struct OpenInquiry {
    Address from;
    Inquiry inquiry;
    Instant since;
  };

  void on(Context& context, const Address& from, const Claim& claim);
  void on(Context& context, const Address& from, const Release& release);
  void on(Context& context, const Address& from, Inquiry inquiry);
  void on(Context& context, const Address& from, const SetDrain& order);
  void on(Context& context, const Address& from, const HomesLeft& homes);
  void on(Context& context, const Address& from, const ShutDown& order);
  void on(Context& context, const Address& from, const RequestCores& request);
  void on(Context& context, const Address& from, const CommitCores& order);
  void on(Context& context, const Address& from, const Leave& order);
  /// As it was ordered, or as the node's departure needs.
  SetDrain drain() const;
  void follow_departure(Context& context);
  bool is_on_sale() const { return !drain().draining && !shutting_down_; }
  void follow_host(Context& context);
  void apply_drain(Context& context);
  bool try_to_answer(Context& context, const OpenInquiry& open);
  void keep_registered(Context& context);

  NodeProfile profile_;
  Enforcer enforcer_;
  Advertiser advertiser_;
  Pricing pricing_;
  Lookout lookout_;
  Deference deference_{profile_};
  Speedometer speedometer_;
  BookedCores booked_{profile_, enforcer_, advertiser_};
  std::optional<Gateway> gateway_;
  Departure departure_{profile_};
  std::vector<OpenInquiry> inquiries_;
  SetDrain drain_;
  HomesLeft homes_;
  bool shutting_down_ = false;
  /// The free cores and price last registered; nothing if the node was not on sale.
  std::optional<std::pair<std::uint32_t, double>> registered_;
};

}  // namespace souk
