#include "agents/resource/resource_agent.hpp"

#include "agents/protocol/guest_protocol.hpp"
#include "platform/core/version.hpp"

namespace souk {
namespace {

constexpr Table drain_table{first_agent_table};
constexpr Duration inquiry_patience = 1s;

/// One account must not learn of another's services.
Labels without_services(Labels labels) {
  std::erase_if(labels, is_service_label);
  return labels;
}

}  // namespace

void ResourceAgent::start(Context& context) {
  drain_ = context.records().get<SetDrain>(drain_table, {}).value_or(SetDrain{});
  lookout_.start(context);
  deference_.start(context);
  follow_host(context);
  booked_.load(context.records());
  departure_.start(context);
  advertiser_.set_closing_time(departure_.closing_time());
  if (profile_.batch) {
    advertiser_.set_gateway(gateway_.emplace(profile_));
    gateway_->start(context);
  }
  apply_drain(context);
}

void ResourceAgent::receive(Context& context, const Envelope& envelope) {
  if (pricing_.follow_roster(context)) advertiser_.note_trade();
  deference_.receive(context, envelope);
  speedometer_.receive(context, envelope);
  if (lookout_.receive(context, envelope)) return advertiser_.set_outlook(lookout_.outlook());
  if (gateway_ && gateway_->receive(context, envelope)) return;
  const bool handled =
      dispatch<Claim, Release, Inquiry, SetDrain, HomesLeft, ShutDown, RequestCores, CommitCores, Leave>(
          envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
  dispatch<ShowService>(envelope, [&](const ShowService& service) {
    if (service.is_here) profile_.labels[service.label] = "";
    if (!service.is_here) profile_.labels.erase(service.label);
    registered_.reset();
  });
  if (!handled) advertiser_.receive(context, envelope);
}

void ResourceAgent::on(Context& context, const Address& from, const Claim& claim) {
  const bool fits = misfit({claim.cpus, claim.memory, {}, claim.gpus}, profile_.capacity, {}).empty();
  const bool welcome = fits && is_on_sale();
  Claim honoured = claim;
  if (!welcome) honoured.waiting = 0;
  if (welcome && profile_.is_transient()) departure_.note_work(context);
  if (enforcer_.claim(from.agent, honoured, context.now()) && !welcome)
    context.notify(from, Vacate{true, shutting_down_});
  if (const auto bill = enforcer_.till().take_bill(from.agent)) context.notify(from, *bill);
  advertiser_.note_trade();
}

void ResourceAgent::on(Context& context, const Address& from, const Release& /*release*/) {
  enforcer_.release(from.agent, context.now());
  advertiser_.note_trade();
}

void ResourceAgent::on(Context& context, const Address& from, Inquiry inquiry) {
  inquiries_.push_back({from, std::move(inquiry), context.now()});
}

void ResourceAgent::on(Context& context, const Address& from, const SetDrain& order) {
  drain_ = order;
  context.put(drain_table, {}, drain_);
  context.send(from, Agreed{});
  apply_drain(context);
}

void ResourceAgent::on(Context& /*context*/, const Address& /*from*/, const HomesLeft& homes) {
  homes_ = homes;
}

void ResourceAgent::on(Context& context, const Address& from, const ShutDown& /*order*/) {
  shutting_down_ = true;
  if (from.agent.kind == kinds::client) {
    context.notify(from, Agreed{});
  } else if (profile_.is_transient()) {
    departure_.advance(Departure::Stage::stopping, "it was told to stop");
  }
  apply_drain(context);
}

void ResourceAgent::on(Context& context, const Address& from, const RequestCores& request) {
  booked_.on(context, from, request, lookout_.outlook().reliability);
}

void ResourceAgent::on(Context& context, const Address& from, const CommitCores& order) {
  // A pause may be over by the time of a booking that is not yet claimed.
  const bool is_claimed = order.commitment.hold.stage == reservation::Stage::claimed;
  booked_.on(context, from, order, drain_.draining || (is_claimed && !deference_.pause().empty()));
}

void ResourceAgent::on(Context& /*context*/, const Address& /*from*/, const Leave& order) {
  departure_.advance(order.now ? Departure::Stage::evicting : Departure::Stage::draining,
                     "its gateway has recalled it");
}

SetDrain ResourceAgent::drain() const {
  const bool is_evicting = departure_.stage() == Departure::Stage::evicting;
  return {drain_.draining || is_evicting || departure_.stage() == Departure::Stage::draining,
          drain_.now || is_evicting};
}

void ResourceAgent::follow_departure(Context& context) {
  if (!departure_.settle(context, {is_vacant(), homes_.moving, advertiser_.last_problem()})) return;
  shutting_down_ |= departure_.stage() >= Departure::Stage::stopping;
  apply_drain(context);
}

void ResourceAgent::follow_host(Context& context) {
  deference_.settle(context);
  advertiser_.set_pause(deference_.pause());
  if (enforcer_.withhold(deference_.withheld(), context.now())) advertiser_.note_trade();
  if (!profile_.measures_speed) return;
  speedometer_.settle(context);
  if (std::exchange(profile_.capacity.speed, speedometer_.speed()) != speedometer_.speed())
    advertiser_.note_trade();
}

void ResourceAgent::apply_drain(Context& context) {
  const SetDrain order = drain();
  advertiser_.set_closure(shutting_down_    ? "is stopping"
                          : drain_.draining ? "is drained"
                          : order.draining  ? "is leaving"
                                            : "");
  homes_ = {.moving = order.draining};
  context.notify(context.local(kinds::desk), order);
  if (gateway_) gateway_->follow(context, order, shutting_down_);
  if (is_on_sale()) return;
  for (const AgentId& agent : enforcer_.agents()) {
    context.notify({context.node(), agent}, Vacate{order.now || shutting_down_, shutting_down_});
  }
}

bool ResourceAgent::try_to_answer(Context& context, const OpenInquiry& open) {
  std::optional<std::string> problem = "";
  if (open.inquiry.needs) problem = advertiser_.problem(context, *open.inquiry.needs, open.from.node);
  std::optional<BatchState> batch;
  if (gateway_ && open.inquiry.needs)
    batch = advertiser_.batch_terms(context, *open.inquiry.needs, open.from.node);
  const bool awaits_batch = gateway_ && open.inquiry.needs && !batch;
  if (gateway_ && !batch) batch = gateway_->state(context);
  if ((!problem || awaits_batch) && context.now() < open.since + inquiry_patience) {
    context.wake_at(open.since + inquiry_patience);
    return false;
  }
  const NodeState when_draining = is_vacant() && !homes_.moving ? NodeState::drained : NodeState::draining;
  context.notify(
      open.from,
      NodeReport{.token = open.inquiry.token,
                 .state = drain().draining ? when_draining : NodeState::up,
                 .capacity = profile_.capacity,
                 .labels = without_services(profile_.labels),
                 .trade = enforcer_.trade(),
                 .version = release_version,
                 .problem = problem.value_or("is still looking for the job's directory"),
                 .homes = homes_.jobs,
                 .floor = profile_.floor_price.value_or(0),
                 .default_bid = enforcer_.default_bid(open.inquiry.needs ? open.inquiry.needs->account : ""),
                 .outlook = lookout_.outlook(),
                 .gpu_names = profile_.gpu_names,
                 .busy_gpus = enforcer_.busy_gpus(),
                 .pause = std::string(deference_.pause()),
                 .yielded = deference_.yielded(),
                 .time_left = advertiser_.time_left(context.now()),
                 .batch = std::move(batch),
                 .bookings = homes_.bookings});
  return true;
}

void ResourceAgent::keep_registered(Context& context) {
  const Capacity& capacity = profile_.capacity;
  const auto free_cores =
      static_cast<std::uint32_t>(std::max(0.0, capacity.cpus - enforcer_.cores_wanted())) +
      (gateway_ ? gateway_->free_cores() : 0);
  const auto terms = is_on_sale() && ((capacity.cpus > 0 && deference_.pause().empty()) || gateway_)
                         ? std::optional(std::pair(free_cores, enforcer_.trade().price))
                         : std::nullopt;
  if (std::exchange(registered_, terms) == terms) return;
  Register registration;
  if (terms) {
    registration.summary = Summary::of_node({capacity.cpus, capacity.memory, capacity.gpus}, profile_.labels);
    if (gateway_) registration.summary.add(gateway_->summary(context.roster()));
    std::tie(registration.summary.free_cores, registration.summary.lowest_price) = *terms;
  }
  context.notify(context.local(kinds::cluster), registration);
}

void ResourceAgent::settle(Context& context) {
  if (pricing_.follow_roster(context)) advertiser_.note_trade();
  follow_host(context);
  booked_.settle(context);
  if (gateway_) gateway_->settle(context);
  if (profile_.is_transient()) follow_departure(context);
  if (pricing_.follow_demand(context)) advertiser_.note_trade();
  for (const auto& [agent, allotment] : enforcer_.allot(context.now())) {
    context.notify({context.node(), agent}, allotment);
  }
  context.wake_at(enforcer_.deadline());
  pricing_.tell_agents(context);
  std::erase_if(inquiries_, [&](const OpenInquiry& open) { return try_to_answer(context, open); });
  advertiser_.settle(context);
  lookout_.settle(context);
  keep_registered(context);
}

}  // namespace souk
