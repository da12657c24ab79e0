#include "agents/census/tracer_agent.hpp"

#include "agents/planning/discovery.hpp"

namespace souk {
namespace {

constexpr Duration most_patience = 10s;

}  // namespace

void TracerAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<Trace, Offer>(envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void TracerAgent::on(Context& context, const Address& from, const Trace& question) {
  const std::uint64_t token = context.random();
  open_[token] = {from, question.reach, context.now() + std::min(question.patience, most_patience)};
  send_out(context, {{context.self(), token, question.needs, question.bid}, question.reach});
}

void TracerAgent::on(Context& /*context*/, const Address& from, Offer offer) {
  const auto open = open_.find(offer.token);
  if (open != open_.end() && (offer.problem.empty() || offer.batch))
    open->second.found.offers[from.node] = std::move(offer);
}

void TracerAgent::settle(Context& context) {
  std::erase_if(open_, [&](const auto& entry) {
    const Open& open = entry.second;
    const bool is_over = open.found.offers.size() >= open.reach || context.now() >= open.until;
    is_over ? context.notify(open.asker, open.found) : context.wake_at(open.until);
    return is_over;
  });
}

}  // namespace souk
