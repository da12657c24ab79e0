#include "agents/request/patron.hpp"

#include <algorithm>

namespace souk {
namespace {

constexpr Duration bidding_lifetime = 3s;

}  // namespace

bool Patron::receive(Context& context, const Envelope& envelope) {
  return dispatch<HostBill, Parcel>(envelope,
                                    [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void Patron::on(Context& context, const Address& from, const HostBill& bill) {
  if (state_.finished) return;
  TrackedPosting host{{.node = from.node}};
  purse_.take(context, host, bill.growth);
  if (bill.growth != Bill{}) context.save();
  bidding_[from.node] = bill.is_bidding ? context.now() : context.now() - bidding_lifetime;
  std::erase_if(bidding_,
                [&](const auto& entry) { return entry.second + bidding_lifetime <= context.now(); });
  if (postings_.all().empty()) return;

  host.billed = {};
  Terms terms = bidder_.terms_for(context, host);
  // A fixed bid is shared among the nodes where the agents are, and not those where they started. A
  // workflow's other tasks have their shares too.
  const std::optional<Rate>& bid = steps_.job().bid;
  const bool is_covered = purse_.cover_left() > Credits{} || purse_.is_on_trust(context.now());
  if (bid && is_covered && !steps_.is_workflow()) {
    const std::size_t hosts = bidding_.size() + (bill.is_bidding ? 0 : 1);
    const Rate share{bid->microcredits_an_hour / hosts};
    terms.mandate = Mandate{.least = share, .most = share};
  }
  context.notify(from, HostTerms{terms});
}

std::optional<TaskIndex> Patron::task_of(const GuestName& name) const {
  if (runs_agent(steps_.job().recipe)) return steps_.job().numbers.index_of(name.task);
  const auto step =
      std::ranges::find_if(steps_.all(), [](const Step& one) { return runs_agent(one.spec.recipe); });
  const auto within = step == steps_.all().end() ? std::nullopt : step->spec.numbers.index_of(name.task);
  return within ? std::optional(step->first + *within) : std::nullopt;
}

/// To another account, the job has no agents.
bool Patron::is_absent(const Context& context, const Parcel& parcel) const {
  const std::optional<TaskIndex> task = task_of(parcel.to);
  if (parcel.account != state_.account || !task || state_.finished) return true;
  const auto record = context.records().get<ResultRecord>(job_tables::results, {*task});
  return record && (record->round == state_.round || record->result.state == State::done);
}

/// Mail for a task that has yet to start is dropped, and its sender tries again.
void Patron::on(Context& context, const Address& /*from*/, Parcel parcel) {
  if (is_absent(context, parcel)) {
    if (parcel.content != Parcel::Content::letters) return;
    return context.notify(guest_host_at(parcel.from.node, job_of_guest(parcel.from.name)),
                          parcel.answer(Parcel::Content::notice_of_absence));
  }
  parcel.has_been_home = true;
  const TaskIndex task = *task_of(parcel.to);
  const auto holder = std::ranges::find_if(
      postings_.all(), [&](const auto& entry) { return entry.second.tasks.contains(task); });
  if (holder != postings_.all().end())
    context.notify(guest_host_at(holder->second.node, context.self().agent), parcel);
}

}  // namespace souk
