#include "tools/sim/routing/survey.hpp"

#include <algorithm>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "agents/protocol/routing_protocol.hpp"
#include "platform/membership/membership_protocol.hpp"
#include "tools/sim/routing/population.hpp"

namespace souk::sim {
namespace {

constexpr Duration query_patience = 2s;
constexpr Duration round_trip_patience = 1s;

struct Attempt {
  VirtualHost* buyer = nullptr;
  Requirements requirements;
  bool has_match = false;
  std::optional<std::pair<NodeId, Offer>> found;
  std::optional<Duration> delay;
};

bool fits(const Requirements& requirements, const NodeProfile& node) {
  return misfit(requirements, node.capacity, node.labels).empty();
}

/// Pings serve both upkeep and queries. All else that is not upkeep, bare acknowledgements too, is the
/// queries'.
struct PacketCounts {
  double pings = 0;
  double of_queries = 0;

  void add(const Bytes& bytes) {
    const auto packet = unpack<Packet>(bytes);
    const auto holds_only = [&](auto... types) {
      return !packet.notices.empty() && packet.mail.empty() &&
             std::ranges::all_of(packet.notices,
                                 [&](const Envelope& notice) { return ((notice.type == types) || ...); });
    };
    if (holds_only(Ping::type, Pong::type)) {
      ++pings;
    } else if (!holds_only(Enrol::type, Enrolled::type, Gossip::type, RosterDigest::type, Register::type,
                           Registered::type)) {
      ++of_queries;
    }
  }
};

PacketCounts count_packets(WideGrid& grid, Duration duration) {
  PacketCounts counts;
  grid.network().tap = [&](const Bytes& packet) { counts.add(packet); };
  grid.world().run_for(duration);
  grid.network().tap = nullptr;
  return counts;
}

std::vector<Attempt> draw_attempts(WideGrid& grid, std::size_t count) {
  Random& random = grid.world().random();
  std::vector<Attempt> attempts(count);
  for (Attempt& attempt : attempts) {
    while (attempt.buyer == nullptr || !attempt.buyer->is_up()) attempt.buyer = &random.pick(grid.hosts());
    attempt.requirements = draw_query(random, grid.profiles());
    for (std::size_t index = 0; index < grid.hosts().size() && !attempt.has_match; ++index) {
      const Capacity& capacity = grid.profiles()[index].capacity;
      attempt.has_match = capacity.cpus >= attempt.requirements.cpus && grid.hosts()[index].is_up() &&
                          fits(attempt.requirements, grid.profiles()[index]);
    }
  }
  return attempts;
}

/// By a real exchange, so that it is the delay of whatever way the couriers take.
void time_round_trips(WideGrid& grid, const std::shared_ptr<std::vector<Attempt>>& attempts) {
  World& world = grid.world();
  for (Attempt& attempt : *attempts) {
    if (!attempt.found || attempt.found->first == attempt.buyer->id()) continue;
    attempt.buyer->client().call(address_at(attempt.found->first, kinds::resource), Inquiry{},
                                 [attempts, &attempt, &world, sent = world.now()](const Envelope&) {
                                   attempt.delay = (world.now() - sent) / 2;
                                 });
  }
  world.run_for(round_trip_patience);
}

class Mean {
 public:
  void add(double value) {
    sum_ += value;
    ++count_;
  }
  double or_else(double otherwise) const { return count_ > 0 ? sum_ / count_ : otherwise; }

 private:
  double sum_ = 0;
  double count_ = 0;
};

QueryFigures sum_up(WideGrid& grid, const std::vector<Attempt>& attempts) {
  QueryFigures figures;
  Mean found;
  Mean hops;
  Mean stretch;
  Mean relayed_stretch;
  for (const Attempt& attempt : attempts) {
    figures.with_match += attempt.has_match ? 1 : 0;
    if (attempt.has_match) found.add(attempt.found ? 1 : 0);
    if (!attempt.found) continue;
    const auto& [node, offer] = *attempt.found;
    const NodeId buyer = attempt.buyer->id();
    const std::size_t index = attempt.buyer->roster().find(node)->seniority;
    figures.wrong += fits(attempt.requirements, grid.profiles().at(index)) ? 0 : 1;
    figures.hops_max = std::max(figures.hops_max, offer.way.routers.size());
    if (node != buyer) hops.add(static_cast<double>(offer.way.routers.size()));
    figures.unreached += node != buyer && !attempt.delay ? 1 : 0;
    if (!attempt.delay) continue;
    const double ratio = in_seconds(*attempt.delay) / in_seconds(grid.shortest_delay(buyer, node));
    stretch.add(ratio);
    if (!grid.connects(buyer, node)) relayed_stretch.add(ratio);
  }
  figures.found_share = found.or_else(1);
  figures.hops_mean = hops.or_else(0);
  figures.stretch_mean = stretch.or_else(1);
  figures.relayed_stretch_mean = relayed_stretch.or_else(1);
  return figures;
}

/// Zero for a node that is down.
std::vector<RoutingTable> tables_of(WideGrid& grid) {
  const auto tables =
      std::make_shared<std::vector<RoutingTable>>(grid.hosts().size(), RoutingTable{.has_parent = true});
  for (std::size_t index = 0; index < tables->size(); ++index) {
    VirtualHost& host = grid.hosts()[index];
    host.client().call(
        address_at(host.id(), kinds::cluster), AskRoutingTable{},
        [tables, index](const Envelope& answer) { (*tables)[index] = unpack<RoutingTable>(answer.body); });
  }
  grid.world().run_for(1ms);
  return *tables;
}

}  // namespace

QueryFigures run_queries(WideGrid& grid, std::size_t count) {
  const auto attempts = std::make_shared<std::vector<Attempt>>(draw_attempts(grid, count));
  for (Attempt& attempt : *attempts) {
    const Trace question{.needs = {attempt.requirements}, .patience = query_patience};
    attempt.buyer->client().call(address_at(attempt.buyer->id(), kinds::tracer), question,
                                 [attempts, &attempt](const Envelope& answer) {
                                   const auto offers = unpack<Traced>(answer.body).offers;
                                   if (!offers.empty()) attempt.found = *offers.begin();
                                 });
  }
  const PacketCounts busy = count_packets(grid, query_patience + 1ms);
  time_round_trips(grid, attempts);
  const double messages =
      busy.of_queries + std::max(0.0, busy.pings - count_packets(grid, query_patience).pings);
  QueryFigures figures = sum_up(grid, *attempts);
  figures.messages_per_query = messages / static_cast<double>(count);
  return figures;
}

TableFigures read_tables(WideGrid& grid) {
  TableFigures figures;
  for (const RoutingTable& table : tables_of(grid)) {
    figures.entries_max = std::max(figures.entries_max, table.entries);
    figures.levels = std::max(figures.levels, table.level);
    figures.routers += table.level > 0 ? 1 : 0;
    figures.tops += table.has_parent ? 0 : 1;
  }
  return figures;
}

double measure_upkeep(WideGrid& grid) {
  const std::uint64_t before = grid.network().traffic().packets;
  grid.world().run_for(registration_interval);
  return static_cast<double>(grid.network().traffic().packets - before) / in_seconds(registration_interval) /
         static_cast<double>(grid.hosts().size());
}

std::size_t kill_nodes(WideGrid& grid, double share) {
  const std::vector<RoutingTable> tables = tables_of(grid);
  std::size_t routers = 0;
  // The top router is always among them.
  std::size_t index = std::ranges::max_element(tables, {}, &RoutingTable::level) - tables.begin();
  for (auto left = static_cast<std::size_t>(share * static_cast<double>(tables.size())); left > 0; --left) {
    while (!grid.hosts()[index].is_up()) index = grid.world().random().below(tables.size());
    grid.hosts()[index].crash();
    routers += tables[index].level > 0 ? 1 : 0;
  }
  return routers;
}

}  // namespace souk::sim
