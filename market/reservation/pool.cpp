#include "market/reservation/pool.hpp"

#include <cmath>
#include <set>

namespace souk::reservation {
namespace {

/// In standard deviations: the margins for more failures, and for fewer no-shows, than are expected.
constexpr double failure_margin = 1.25;
constexpr double show_margin = 1.25;
constexpr double largest_standby_share = 0.25;
/// A cluster starts as if this many bookings had all been claimed, so that it overbooks only on evidence.
constexpr double presumed_shows = 50;
constexpr double least_show_rate = 0.5;
/// A backup is reckoned to cost the pool this share of the cores that it stands by for.
constexpr double cost_of_backup = 0.25;
/// The risk, for each day ahead, of what no forecast sees.
constexpr double doubt_a_day = 0.02;
constexpr std::size_t most_tries = 64;

Reserve size_reserve(const std::vector<const Tender*>& tenders, const Mechanisms& mechanisms) {
  double cores = 0;
  double failing = 0;
  double variance = 0;
  Record shows{presumed_shows};
  for (const Tender* tender : tenders) {
    const double limit = tender->limit;
    cores += limit;
    failing += limit * (1 - tender->availability);
    variance += limit * limit * tender->availability * (1 - tender->availability);
    shows = {shows.good + tender->shows.good, shows.bad + tender->shows.bad};
  }
  Reserve reserve{std::max(shows.good / (shows.good + shows.bad), least_show_rate)};
  const double node = cores / static_cast<double>(tenders.size());
  if (mechanisms.standby) {
    // In whole nodes, since less could stand in for none.
    const double wanted = failing + failure_margin * std::sqrt(variance);
    reserve.standby = node * std::floor(std::min(wanted, largest_standby_share * cores) / node);
  }
  reserve.ceiling = cores - reserve.standby;
  if (!mechanisms.overbooking) return reserve;
  // Bookings are taken to come in lumps of half a node, each of which shows or does not.
  const double spread = std::sqrt(reserve.ceiling * (1 - reserve.show_rate) * node / 2);
  const double overbooked = (reserve.ceiling - show_margin * spread) / reserve.show_rate;
  if (overbooked <= reserve.ceiling) return reserve;
  reserve.ceiling = overbooked;
  reserve.overbooking = 1 / reserve.show_rate;
  return reserve;
}

std::uint32_t cores_in(const std::vector<Share>& shares) {
  std::uint32_t cores = 0;
  for (const Share& share : shares) cores += share.cores;
  return cores;
}

std::vector<Share> all_or_nothing(std::vector<Share> shares, const Slot& slot) {
  if (cores_in(shares) < slot.cores) shares.clear();
  return shares;
}

}  // namespace

bool deserves_backup(double risk, Duration lead, const Slot& slot, double finished_core_hours) {
  const double days = std::max(0.0, in_seconds(lead) / in_seconds(24h));
  const double failure = 1 - (1 - risk) * std::exp(-doubt_a_day * days);
  return failure * (finished_core_hours + slot.core_hours()) > cost_of_backup * slot.core_hours();
}

Pools::Pools(std::vector<NodeOffer> offers, const Mechanisms& mechanisms)
    : offers_(std::move(offers)), mechanisms_(mechanisms) {
  std::erase_if(offers_, [](const NodeOffer& offer) { return offer.tender.limit == 0; });
  std::map<std::string, std::vector<const Tender*>> tenders;
  for (const NodeOffer& offer : offers_) tenders[offer.seller.cluster].push_back(&offer.tender);
  for (const auto& [name, members] : tenders) {
    Cluster& cluster = clusters_[name] = {size_reserve(members, mechanisms)};
    for (const Tender* tender : members)
      cluster.holds.insert(cluster.holds.end(), tender->holds.begin(), tender->holds.end());
  }
}

double Pools::merit_of(const Tender& tender) const {
  return tender.chance * (mechanisms_.incentives ? tender.reputation : 1);
}

std::vector<Pools::Candidate> Pools::bookable(const Slot& slot, const Weights& weights) const {
  std::vector<Candidate> candidates;
  for (const NodeOffer& offer : offers_) {
    const Tender& tender = offer.tender;
    const double limit = tender.limit * reserve_of(offer.seller.cluster).overbooking;
    const std::uint32_t room = room_in(tender.holds, slot, limit, weights);
    // A node is overbooked only when no other has room.
    const bool is_roomy = room >= slot.cores + std::floor(limit) - tender.limit;
    candidates.push_back({&offer, std::min(tender.limit, room), merit_of(tender) + (is_roomy ? 1 : 0)});
  }
  return candidates;
}

Pools::Rooms Pools::rooms_of_clusters(const Slot& slot) const {
  Rooms rooms;
  for (const auto& [name, cluster] : clusters_)
    rooms[name] = room_in(cluster.holds, slot, cluster.reserve.ceiling, without_backups);
  return rooms;
}

/// The nodes that can take most of it go first, since each further node is one more that can fail.
std::vector<Share> Pools::choose(std::vector<Candidate> candidates, std::uint32_t cores, std::uint32_t width,
                                 Rooms rooms) const {
  std::erase_if(candidates, [&](const Candidate& candidate) { return candidate.room < width; });
  const auto usable = [&](const Candidate& candidate) {
    const auto cluster = rooms.find(candidate.offer->seller.cluster);
    return std::min({candidate.room, cores, cluster == rooms.end() ? cores : cluster->second}) / width *
           width;
  };
  std::vector<Share> shares;
  while (cores > 0 && !candidates.empty()) {
    const auto best = std::ranges::max_element(candidates, {}, [&](const Candidate& candidate) {
      return std::pair(usable(candidate), candidate.merit);
    });
    const std::uint32_t taken = usable(*best);
    if (taken == 0) break;
    const auto& [seller, tender] = *best->offer;
    shares.push_back(
        {seller, taken, tender.price, 1 - tender.chance, reserve_of(seller.cluster).overbooking});
    cores -= taken;
    if (rooms.contains(seller.cluster)) rooms[seller.cluster] -= taken;
    candidates.erase(best);
  }
  return shares;
}

std::vector<Share> Pools::allocate(const Slot& slot, std::uint32_t width) const {
  return all_or_nothing(choose(bookable(slot), slot.cores, width, rooms_of_clusters(slot)), slot);
}

std::vector<Slot> Pools::counter_offers(const Slot& slot, std::uint32_t width, WallTime until) const {
  const Duration length = slot.end - slot.start;
  std::set<WallTime> starts;
  std::set<WallTime, std::greater<>> ends;
  for (const auto& [name, cluster] : clusters_) {
    for (const Hold& hold : cluster.holds) {
      if (hold.slot.end > slot.start && hold.slot.end + length <= until) starts.insert(hold.slot.end);
      if (hold.slot.start > slot.start && hold.slot.start < slot.end) ends.insert(hold.slot.start);
    }
  }
  std::vector<Slot> found;
  const auto try_each = [&](const auto& times, const auto& slot_at) {
    // Among many, only some are tried, and always the last, which is the likeliest to fit.
    const std::size_t stride = times.size() / most_tries + 1;
    std::size_t left = times.size();
    for (const WallTime time : times) {
      if (--left % stride == 0 && !allocate(slot_at(time), width).empty())
        return found.push_back(slot_at(time));
    }
  };
  try_each(starts, [&](WallTime start) { return Slot{slot.cores, start, start + length}; });
  try_each(ends, [&](WallTime end) { return Slot{slot.cores, slot.start, end}; });
  const std::uint32_t cores = cores_in(choose(bookable(slot), slot.cores, width, rooms_of_clusters(slot)));
  if (cores > 0 && cores < slot.cores) found.push_back({cores, slot.start, slot.end});
  return found;
}

std::vector<Share> Pools::backups_for(const Seller& seller, const Slot& slot, std::uint32_t width) const {
  std::vector<Candidate> candidates = bookable(slot, {});
  std::erase_if(candidates, [&](const Candidate& one) { return one.offer->seller.node == seller.node; });
  return all_or_nothing(choose(std::move(candidates), slot.cores, width), slot);
}

std::vector<Share> Pools::takers_from(const Seller& seller, const Slot& slot, std::uint32_t width) const {
  if (!mechanisms_.standby && !mechanisms_.incentives) return {};
  // Cores that others have booked and not yet claimed are the last resort, and only where the cluster has
  // standby for those others in turn.
  for (const bool is_last_resort : {false, true}) {
    std::vector<Candidate> candidates;
    for (const NodeOffer& offer : offers_) {
      const bool is_near = offer.seller.cluster == seller.cluster;
      if (offer.seller.node == seller.node || (!is_near && !mechanisms_.incentives)) continue;
      const Reserve& reserve = reserve_of(offer.seller.cluster);
      const Tender& tender = offer.tender;
      const Weights weights =
          is_last_resort && reserve.standby > 0 ? claims_only : Weights{.booked = 1 / reserve.overbooking};
      candidates.push_back(
          {&offer, room_in(tender.holds, slot, tender.limit, weights), merit_of(tender) + (is_near ? 1 : 0)});
    }
    std::vector<Share> shares = all_or_nothing(choose(std::move(candidates), slot.cores, width), slot);
    if (!shares.empty()) return shares;
  }
  return {};
}

}  // namespace souk::reservation
