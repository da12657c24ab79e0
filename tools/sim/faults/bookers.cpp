#include "tools/sim/faults/bookers.hpp"

#include "agents/bank/standings.hpp"
#include "agents/resource/booked_cores.hpp"
#include "tools/sim/faults/treasury.hpp"

namespace souk::sim {
namespace {

using reservation::Booking;
using reservation::Diary;
using reservation::Part;
using reservation::Stage;

constexpr int seconds_to_agree = 90;

Diary diary_on(VirtualHost& host) {
  return Records(host.disk(), address_at(host.id(), kinds::resource).agent)
      .get<Diary>(diary_table, {})
      .value_or(Diary());
}

bool is_whole(const Booking& booking) {
  std::uint32_t cores = 0;
  for (const Part& part : booking.parts()) {
    if (!part.is_agreed()) return false;
    if (part.is_live() && part.hold.stage != Stage::backup) cores += part.share.cores;
  }
  return !booking.has_proposal() && cores == (booking.is_open() ? booking.slot().cores : 0);
}

}  // namespace

Bookers::Bookers(Site& site, Mischief& mischief, std::deque<PlannedJob>& jobs, WorldTime until)
    : site_(site), mischief_(mischief) {
  Random& random = site.random();
  for (std::uint64_t left = random.chance(0.35) ? 1 + random.below(4) : 0; left > 0; --left) {
    PlannedJob& job = random.pick(jobs);
    // Most come early, so that the job is still to be submitted and can use the booking.
    site.world().at(random.between(0s, random.chance(0.7) ? 2s : until), [this, &job] { reserve(job); });
  }
}

reservation::Slot Bookers::draw_slot(VirtualHost& host) {
  Random& random = site_.random();
  // Some lie beyond the trial's end. The risk of those furthest ahead earns them a backup.
  const Duration lead = random.chance(0.7) ? random.between(0s, 20s) : random.between(3h, 29 * 24h);
  const WallTime start = host.clock().wall() + lead;
  return {static_cast<std::uint32_t>(1 + random.below(1 + site_.all_cpus() / 2)), start,
          start + random.between(4s, 20s)};
}

void Bookers::reserve(PlannedJob& job) {
  VirtualHost& host = site_.any_host();
  if (!host.is_up()) return;
  has_booked_ = true;
  Reserve order;
  order.needs.account = job.spec().account();
  order.slot = draw_slot(host);
  site_.narrate("{} cores are asked for at {}", order.slot.cores, site_.node(host.id()).name);
  const bool is_near = order.slot.start < host.clock().wall() + 1min &&
                       site_.world().count_of("wall clock a month ahead") == 0;
  order.is_for_job = site_.random().chance(0.3);
  host.client().account = order.needs.account;
  host.client().call(address_at(host.id(), kinds::booking), order,
                     [this, &host, &job, is_near, is_for_job = order.is_for_job](const Envelope& answer) {
                       dispatch<BookingList>(answer, [&](const BookingList& list) {
                         const Booking& booking = list.bookings.at(0);
                         if (!is_for_job) acknowledged_.insert(booking.name());
                         const bool is_used = is_near && job.submitted_at == 0s && !job.submission.workflow;
                         if (is_used) job.submission.spec.recipe.needs.reservation = booking.name();
                         if (!is_used && site_.random().chance(0.6))
                           site_.world().after(site_.random().between(0s, 8s),
                                               [this, &host, booking] { meddle(host, booking); });
                       });
                     });
  mischief_.lie_in_wait();
}

void Bookers::meddle(VirtualHost& home, const Booking& booking) {
  if (!home.is_up()) return;
  const Address agent = address_at(home.id(), kinds::booking);
  home.client().account = booking.account();
  site_.random().chance(0.7) ? home.client().call(agent, ChangeBooking{booking.name(), draw_slot(home)})
                             : home.client().call(agent, CancelBooking{booking.name()});
  mischief_.lie_in_wait();
}

std::vector<Bookers::Made> Bookers::stored_bookings() {
  std::vector<Made> all;
  for (VirtualHost& host : site_.hosts()) {
    for (const BookingRecord& record : souk::stored_bookings(host.disk(), host.id())) {
      if (!record.heir_has_it) all.push_back({&host, record});
    }
  }
  return all;
}

std::string Bookers::discrepancy() {
  std::map<Diary::Key, NodeId> held;
  for (VirtualHost& host : site_.hosts()) {
    const Diary diary = diary_on(host);
    for (const auto& [key, entry] : diary.entries()) held[key] = host.id();
  }
  // A node whose clock has been ahead has dropped what it took to be over, until it is asked before the
  // start.
  const bool may_have_dropped = site_.world().count_of("wall clock a month ahead") > 0;
  std::map<JobId, Tab> tabs = tabs_of_bank(site_);
  std::set<std::string> names;
  for (const auto& [home, record] : stored_bookings()) {
    const Booking& booking = record.booking;
    if (record.heir) return booking.name() + " is on its way to another home";
    require(names.insert(booking.name()).second, "{} has two homes", booking.name());
    if (booking.is_open() && record.moves > 0 && !Records(home->disk(), bank_id(0)).packed_agent())
      return booking.name() + " has not followed the bank";
    if (booking.is_open() && record.tie && record.tie->job) return booking.name() + " has outlived its job";
    if (!is_whole(booking)) return booking.name() + " is half made";
    for (std::uint32_t number = 0; number < booking.parts().size(); ++number) {
      const Part& part = booking.parts()[number];
      if (!part.is_live()) continue;
      const auto entry = held.extract({booking.name(), number});
      if (entry ? entry.mapped() != part.share.seller.node : !may_have_dropped)
        return booking.name() + " has a part that its node does not hold";
    }
    const std::vector<reservation::Dealing> dealings = booking.dealings();
    for (std::size_t index = 0; index < dealings.size(); ++index) {
      const Tab& tab = tabs[tab_of_booking(record.origin, record.number, index)];
      // A deposit is held only as far as its owner's balance goes.
      const bool is_held = index == 0 ? tab.held == dealings[index].hold : tab.held <= dealings[index].hold;
      if (!is_held || total_of(tab.paid) != total_of(dealings[index].charges))
        return "the bank does not have the dealings of " + booking.name();
    }
    if (total_of(dealings.front().charges) > booking.price()) return booking.name() + " has cost too much";
  }
  return held.empty() ? "" : "a node holds cores that " + held.begin()->first.first + " does not have";
}

void Bookers::await_agreement() {
  for (int seconds = 0; seconds < seconds_to_agree && !discrepancy().empty(); ++seconds)
    site_.world().run_for(1s);
  const std::string remaining = discrepancy();
  require(remaining.empty(), "{}", remaining);
}

void Bookers::check_and_cancel() {
  if (!has_booked_) return;
  await_agreement();
  for (const auto& [home, record] : stored_bookings()) {
    const Booking& booking = record.booking;
    site_.world().tally(fmt::format("booking found {}", name_of(booking.status())));
    if (booking.status() != reservation::Status::refused) acknowledged_.erase(booking.name());
    if (!booking.is_open()) continue;
    home->client().account = booking.account();
    home->client().ask(address_at(home->id(), kinds::booking), CancelBooking{booking.name()});
  }
  require(acknowledged_.empty(), "an acknowledged booking is lost");
  await_agreement();
}

}  // namespace souk::sim
