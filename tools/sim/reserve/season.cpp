#include "tools/sim/reserve/season.hpp"

#include <array>
#include <cmath>
#include <deque>
#include <set>
#include <utility>

#include "market/forecast.hpp"
#include "market/reservation/booking.hpp"
#include "tools/sim/virtual/world.hpp"

namespace souk::sim {
namespace {

using namespace reservation;

constexpr std::size_t nodes_a_cluster = 50;
constexpr std::uint32_t cores_a_node = 16;
constexpr double booking_share = 0.75;
constexpr double demand_over_capacity = 1.5;
constexpr double no_show_share = 0.2;
constexpr std::array<std::uint32_t, 6> sizes{1, 2, 4, 4, 8, 16};
constexpr Duration least_length = 1h;
constexpr Duration most_length = 4h;
constexpr Duration least_lead = 10min;
constexpr Duration most_lead = 12h;
/// A quarter of the nodes each, which makes 5%.
constexpr std::array down_shares{0.005, 0.02, 0.05, 0.125};
constexpr Duration mean_outage = 1h;
/// Nodes begin with a record of this length, and bookings that start within `warm_up` are not counted.
constexpr Duration past = 30 * 24h;
constexpr Duration warm_up = 24h;
constexpr Duration retry_interval = 10s;
constexpr Duration longest_copy = 4min;

Duration exponential(Random& random, Duration mean) {
  return from_seconds(-std::log(1 - random.fraction()) * in_seconds(mean));
}

struct Node {
  Seller seller;
  Random random;
  Duration mean_up;
  Diary diary;
  Attendance attendance;
  bool is_up = true;
  WorldTime since{};
  double earned = 0;
  double core_hours_sold = 0;
};

struct Customer {
  Booking booking;
  bool shows = true;
  double finished_core_hours = 0;
  /// Of its inputs, to a node that lacks them.
  Duration copy_time{};
  /// The parts that were backups, and so have the inputs.
  std::set<std::uint32_t> backups;
  WorldTime due = WorldTime::max();
  bool is_counted = false;
};

class Season {
 public:
  Season(std::uint64_t seed, std::size_t nodes, Duration length, const Mechanisms& mechanisms);
  SeasonFigures run();

 private:
  WallTime wall() const { return WallTime(world_.now()); }
  Node& node_of(const Part& part) { return nodes_[static_cast<std::size_t>(part.share.seller.node)]; }
  bool is_measured(const Slot& slot) const { return slot.start >= WallTime(warm_up); }
  void live(Node& node);
  void visit_customers_of(const Node& node);
  void arrive();
  Pools gather_offers(const Slot& slot);
  bool deliver(Customer& customer);
  void drive(Customer& customer);
  void count(Customer& customer);

  Mechanisms mechanisms_;
  WorldTime end_;
  World world_;
  std::uint32_t limit_ = bookable_cores(cores_a_node, booking_share);
  std::deque<Node> nodes_;
  std::deque<Customer> customers_;
  /// Those that some node has yet to hear the last of.
  std::set<std::size_t> unsettled_;
  SeasonFigures figures_;
};

Season::Season(std::uint64_t seed, std::size_t nodes, Duration length, const Mechanisms& mechanisms)
    : mechanisms_(mechanisms), end_(warm_up + length), world_(seed) {
  for (std::size_t index = 0; index < nodes; ++index) {
    const double down = down_shares.at(index % down_shares.size());
    Node& node = nodes_.emplace_back(
        Node{{NodeId{index}, std::to_string(index), std::to_string(index / nodes_a_cluster)},
             Random(world_.random().next()),
             from_seconds(in_seconds(mean_outage) * (1 - down) / down)});
    for (Duration left = past; left > 0s;) {
      const Duration up = std::min(left, exponential(node.random, node.mean_up));
      const Duration outage = exponential(node.random, mean_outage);
      node.attendance.add_time_up(up);
      if (up < left) node.attendance.add_outage(outage);
      left -= up + outage;
    }
    live(node);
  }
}

void Season::live(Node& node) {
  const Duration spell = exponential(node.random, node.is_up ? node.mean_up : mean_outage);
  if (!node.is_up && world_.now() < end_) figures_.down_share += in_seconds(spell);
  world_.after(spell, [this, &node, spell] {
    node.is_up ? node.attendance.add_time_up(spell) : node.attendance.add_outage(spell);
    node.is_up = !node.is_up;
    node.since = world_.now();
    world_.after(node.is_up ? 0s : suspicion_time, [this, &node] { visit_customers_of(node); });
    live(node);
  });
}

void Season::visit_customers_of(const Node& node) {
  const auto is_there = [&](const Part& part) { return part.share.seller.node == node.seller.node; };
  for (const std::size_t index : std::set(unsettled_)) {
    if (std::ranges::any_of(customers_[index].booking.parts(), is_there)) drive(customers_[index]);
  }
}

Pools Season::gather_offers(const Slot& slot) {
  std::vector<NodeOffer> offers;
  for (const Node& node : nodes_) {
    if (!node.is_up) continue;
    Tender tender = node.diary.tender(limit_, 0, slot);
    add_forecast(tender, node.attendance.reliability(), slot, wall());
    // Without incentives a node's conduct does not touch its price.
    if (!mechanisms_.incentives) tender.price /= tender.reputation;
    offers.push_back({node.seller, std::move(tender)});
  }
  return {std::move(offers), mechanisms_};
}

void Season::arrive() {
  Random& random = world_.random();
  const WallTime start = wall() + random.between(least_lead, most_lead);
  const Slot slot{random.pick(sizes), start, start + random.between(least_length, most_length)};
  Customer customer{
      .booking = {std::to_string(customers_.size()), "customer"},
      .shows = !random.chance(no_show_share),
      .finished_core_hours = random.chance(0.3) ? 10 * random.fraction() * slot.core_hours() : 0,
      .copy_time = random.between(0s, longest_copy)};
  double mean_size = 0;
  for (const std::uint32_t size : sizes) mean_size += static_cast<double>(size) / sizes.size();
  const double gap = mean_size * in_seconds(least_length + most_length) / 2 /
                     (demand_over_capacity * static_cast<double>(nodes_.size()) * limit_);
  if (world_.now() < end_) world_.after(exponential(random, from_seconds(gap)), [this] { arrive(); });
  if (start >= WallTime(end_)) return;
  figures_.requests += is_measured(slot) ? 1 : 0;
  figures_.demand_over_capacity += is_measured(slot) ? slot.core_hours() : 0;
  const std::vector<Share> shares = gather_offers(slot).allocate(slot, 1);
  if (shares.empty()) return;
  customer.booking.propose(slot, 1, shares);
  unsettled_.insert(customers_.size());
  drive(customers_.emplace_back(std::move(customer)));
}

/// Returns true if the booking has changed.
bool Season::deliver(Customer& customer) {
  Booking& booking = customer.booking;
  bool has_changed = false;
  for (std::uint32_t number = 0; number < booking.parts().size(); ++number) {
    const Part& part = booking.parts()[number];
    Node& node = node_of(part);
    if (part.hold.stage == Stage::backup) customer.backups.insert(number);
    if (!node.is_up) {
      if (booking.is_watched(wall()) && world_.now() >= node.since + suspicion_time)
        has_changed |= booking.suspect(node.seller.node);
    } else if (!part.is_agreed() || (part.is_live() && part.is_in_breach())) {
      const bool agrees = node.diary.commit(booking.commitment(number), limit_, wall());
      has_changed |= booking.answer(number, part.hold.stage, agrees ? Fate::none : Fate::bumped);
      node.diary.tidy(wall(), [](NodeId /*home*/) { return false; });
    }
  }
  return has_changed;
}

void Season::drive(Customer& customer) {
  Booking& booking = customer.booking;
  const double finished = customer.finished_core_hours;
  for (bool has_changed = true; has_changed;) {
    has_changed = deliver(customer);
    if (booking.is_proposal_agreed()) booking.confirm();
    has_changed |= booking.advance(wall(), customer.shows);
    if (has_changed) continue;
    const Slot rest = booking.slot().rest_from(wall());
    has_changed = booking.lacks_cores() && booking.take_over(gather_offers(rest), wall());
    if (!has_changed && mechanisms_.backups && booking.lacks_backup(wall(), finished))
      has_changed = booking.back_up(gather_offers(rest), wall(), finished);
  }
  if (!booking.is_open()) return count(customer);
  WorldTime due = booking.next_turn(wall()).time_since_epoch();
  if (booking.lacks_cores()) due = std::min(due, world_.now() + retry_interval);
  if (std::exchange(customer.due, due) == due) return;
  world_.at(due, [this, &customer, due] {
    if (customer.due == due) drive(customer);
  });
}

void Season::count(Customer& customer) {
  const Booking& booking = customer.booking;
  const std::vector<Part>& parts = booking.parts();
  if (std::ranges::all_of(parts, &Part::is_agreed)) unsettled_.erase(std::stoul(booking.name()));
  if (std::exchange(customer.is_counted, true) || !is_measured(booking.slot())) return;
  if (booking.status() == Status::refused) return;
  ++figures_.accepted;
  figures_.accepted_core_hours += booking.slot().core_hours();
  figures_.claimed += customer.shows ? 1 : 0;
  figures_.broken += booking.status() == Status::broken ? 1 : 0;
  figures_.utilisation += booking.status() == Status::done ? booking.slot().core_hours() : 0;
  for (std::uint32_t number = 0; number < parts.size(); ++number) {
    const Part& part = parts[number];
    if (part.fate != Fate::none) node_of(part).core_hours_sold += part.hold.slot.core_hours();
    if (!part.stands_for || part.agreed < Stage::claimed || part.fate == Fate::none) continue;
    const bool had_inputs = customer.backups.contains(number);
    ++figures_.moves;
    figures_.moves_to_backups += had_inputs ? 1 : 0;
    figures_.seconds_lost_a_move += in_seconds(suspicion_time + (had_inputs ? 0s : customer.copy_time));
  }
  for (const Dealing& dealing : booking.dealings()) {
    const bool is_deposit = dealing.account != booking.account();
    if (is_deposit && !mechanisms_.incentives) continue;
    for (const auto& [payee, amount] : dealing.charges) {
      if (is_deposit) nodes_[std::stoul(dealing.account)].earned -= amount.whole();
      if (payee != booking.account()) nodes_[std::stoul(payee)].earned += amount.whole();
    }
  }
}

SeasonFigures Season::run() {
  arrive();
  world_.run_for(end_ + most_length + 1h);
  const auto nodes = static_cast<double>(nodes_.size());
  const double capacity = nodes * limit_ * in_seconds(end_ - warm_up) / 3600;
  figures_.utilisation /= capacity;
  figures_.demand_over_capacity /= capacity;
  figures_.down_share /= nodes * in_seconds(end_);
  figures_.seconds_lost_a_move /= std::max<double>(1, static_cast<double>(figures_.moves));
  const auto earnings_of = [&](std::size_t quarter) {
    double earned = 0;
    double sold = 0;
    for (std::size_t index = quarter; index < nodes_.size(); index += down_shares.size()) {
      earned += nodes_[index].earned;
      sold += nodes_[index].core_hours_sold;
    }
    return sold > 0 ? earned / sold : 0;
  };
  figures_.earnings_of_reliable = earnings_of(0);
  figures_.earnings_of_unreliable = earnings_of(down_shares.size() - 1);
  return figures_;
}

}  // namespace

SeasonFigures run_season(std::uint64_t seed, std::size_t nodes, Duration length,
                         const Mechanisms& mechanisms) {
  return Season(seed, nodes, length, mechanisms).run();
}

}  // namespace souk::sim
