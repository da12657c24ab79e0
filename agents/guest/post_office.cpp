#include "agents/guest/post_office.hpp"

#include "agents/guest/mailbag.hpp"

namespace souk {
namespace {

constexpr Duration first_resend_gap = 100ms;
constexpr Duration longest_resend_gap = 2s;
constexpr Duration trail_lifetime = 10s;
constexpr std::uint32_t max_forwards = 64;

Parcel parcel_of(const Lodger& sender, const GuestName& to, const SentLetters& sent, std::size_t skipped) {
  return {Parcel::Content::letters,
          to,
          sender.place,
          sender.account,
          sender.place.attempt,
          sent.first,
          sent.first + skipped,
          {sent.letters.begin() + static_cast<std::ptrdiff_t>(skipped), sent.letters.end()}};
}

}  // namespace

void PostOffice::learn(const Whereabouts& place, Instant now) {
  Trail& trail = trails_[place.name];
  if (std::tie(place.attempt, place.hops) >= std::tie(trail.place.attempt, trail.place.hops))
    trail = {place, now};
}

void PostOffice::expire(Instant now) {
  std::erase_if(trails_, [&](const auto& entry) { return entry.second.since + trail_lifetime < now; });
}

void PostOffice::await_receipts(Lodger& sender, Duration gap, Instant now) {
  lodgers_.clear_alarm(sender.resend_at, sender);
  sender.resend_gap = std::clamp(gap, first_resend_gap, longest_resend_gap);
  sender.resend_at = unreceipted_letters(sender.mail) > 0 ? now + sender.resend_gap : never;
  if (sender.resend_at != never) lodgers_.touch_at(sender.resend_at, sender);
}

void PostOffice::post(Context& context, Lodger& sender, std::vector<std::pair<GuestName, Letter>>&& letters) {
  std::map<GuestName, std::size_t> earlier;
  for (auto& [to, letter] : letters) {
    std::vector<Letter>& sent = sender.mail.sent[to].letters;
    earlier.try_emplace(to, sent.size());
    sent.push_back(std::move(letter));
  }
  for (const auto& [to, count] : earlier)
    route(context, parcel_of(sender, to, sender.mail.sent.at(to), count));
}

void PostOffice::resend_if_due(Context& context, Lodger& sender) {
  if (sender.resend_at == never) return await_receipts(sender, {}, context.now());
  if (context.now() < sender.resend_at) return;
  for (const auto& [to, sent] : sender.mail.sent) {
    if (!sent.letters.empty()) send_home(context, parcel_of(sender, to, sent, 0));
  }
  await_receipts(sender, 2 * sender.resend_gap, context.now());
}

void PostOffice::take_early_letters(Context& context, Lodger& receiver) {
  for (const auto& [sender, stream] : receiver.mail.received) {
    if (stream.early.empty() || stream.early.begin()->first != stream.next) continue;
    deliver(context, receiver,
            {.to = receiver.place.name,
             .from = {sender},
             .account = receiver.account,
             .attempt = stream.attempt});
  }
}

void PostOffice::send_home(Context& context, const Parcel& parcel) {
  const JobId job = job_of_guest(parcel.to);
  const bool is_own = job == job_of(context.self().agent) && charter_.home != NodeId{};
  const NodeId home = is_own ? charter_.home : job.origin;
  if (context.roster().find(home) == nullptr) return report_absence(context, parcel);
  context.notify({home, job}, parcel);
}

void PostOffice::report_absence(Context& context, const Parcel& parcel) {
  if (parcel.content == Parcel::Content::letters)
    route(context, parcel.answer(Parcel::Content::notice_of_absence));
}

void PostOffice::route(Context& context, Parcel parcel) {
  if (parcel.from.node != NodeId{}) learn(parcel.from, context.now());
  if (Lodger* lodger = lodgers_.find(parcel.to)) return deliver(context, *lodger, std::move(parcel));
  const JobId job = job_of_guest(parcel.to);
  const bool is_own = job == job_of(context.self().agent);
  if (is_own && wards_.has_ended(parcel.to)) return report_absence(context, parcel);
  const auto trail = trails_.find(parcel.to);
  if (trail == trails_.end() || (is_own && trail->second.place.node == context.node())) {
    if (!parcel.has_been_home) send_home(context, parcel);
  } else if (++parcel.forwards <= max_forwards) {
    // As mail, so that it cannot overtake the agent that it follows.
    context.send(guest_host_at(trail->second.place.node, job), parcel);
  }
}

void PostOffice::deliver(Context& context, Lodger& lodger, Parcel parcel) {
  const bool has_letters = parcel.content == Parcel::Content::letters;
  if (parcel.account != lodger.account || (has_letters && lodger.has_ended))
    return report_absence(context, parcel);
  lodgers_.touch(lodger);
  if (has_letters) {
    Parcel receipt = parcel.answer(Parcel::Content::receipt);
    receipt.from = lodger.place;
    const std::optional<std::uint64_t> next = accept_letters(lodger.mail, std::move(parcel));
    receipt.unreceipted = next.value_or(0);
    if (next) route(context, std::move(receipt));
  } else if (parcel.attempt == lodger.place.attempt) {
    if (parcel.content == Parcel::Content::notice_of_absence) accept_absence(lodger.mail, parcel.from.name);
    if (accept_receipt(lodger.mail, parcel.from.name, parcel.unreceipted))
      await_receipts(lodger, {}, context.now());
  }
}

void PostOffice::on_job_gone(const JobId& job) {
  for (auto& [name, lodger] : lodgers_.all()) {
    for (const auto& [to, sent] : lodger.mail.sent) {
      if (job_of_guest(to) == job) accept_absence(lodger.mail, to);
    }
  }
  lodgers_.touch_all();
}

}  // namespace souk
