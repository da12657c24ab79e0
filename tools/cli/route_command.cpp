// The way that a request would take, and the offers that it would find.
#include <fmt/format.h>

#include "agents/protocol/node_protocol.hpp"
#include "agents/protocol/routing_protocol.hpp"
#include "tools/cli/batch_advice.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/client/job_options.hpp"

namespace souk {
namespace {

constexpr std::uint32_t most_offers = 32;
constexpr Duration patience = 700ms;

std::string cluster_of(const Waypoint& router) {
  if (router.level > 0) return fmt::format("{} level {}", router.cluster, router.level);
  return router.cluster.empty() ? "whole grid" : router.cluster;
}

Json to_json(Connection& connection, const Waypoint& router) {
  return {{"node", connection.name_of(router.node)}, {"cluster", router.cluster}, {"level", router.level}};
}

std::vector<std::string> relays_of(Connection& connection, const Offer& offer) {
  std::vector<std::string> names;
  for (const NodeId relay : offer.way.relays) names.push_back(connection.name_of(relay));
  return names;
}

/// A gateway that would not run the task itself stands for its pool.
std::uint32_t all_cpus(const Offer& offer) {
  return offer.problem.empty() ? offer.capacity.cpus : offer.batch->cores;
}

double free_cpus(const Offer& offer) {
  return offer.problem.empty() ? std::max(0.0, offer.capacity.cpus - offer.wanted_by_others)
                               : offer.batch->free_cores;
}

double price_of(const Offer& offer) { return offer.problem.empty() ? offer.price : offer.batch->floor; }

void print_json(Connection& connection, const std::vector<std::pair<NodeId, Offer>>& offers) {
  Json all_routers = Json::array();
  Json listed = Json::array();
  for (const auto& [node, offer] : offers) {
    Json routers = Json::array();
    for (const Waypoint& router : offer.way.routers) {
      routers.push_back(to_json(connection, router));
      if (std::find(all_routers.begin(), all_routers.end(), routers.back()) == all_routers.end())
        all_routers.push_back(routers.back());
    }
    listed.push_back({{"node", connection.name_of(node)},
                      {"cpus", all_cpus(offer)},
                      {"free", free_cpus(offer)},
                      {"price", price_of(offer)},
                      {"gateway", json_of_batch(offer.batch)},
                      {"routers", routers},
                      {"relays", relays_of(connection, offer)}});
  }
  print(dump({{"routers", all_routers}, {"offers", listed}}) + '\n');
}

void print_table(Connection& connection, const std::vector<std::pair<NodeId, Offer>>& offers) {
  TextTable table({"NODE", "CPUS", "FREE", "PRICE", "RELAYS", "ROUTERS"});
  for (const auto& [node, offer] : offers) {
    std::vector<std::string> routers;
    for (const Waypoint& router : offer.way.routers)
      routers.push_back(fmt::format("{} ({})", connection.name_of(router.node), cluster_of(router)));
    table.add({connection.name_of(node), std::to_string(all_cpus(offer)),
               fmt::format("{:.4g}", free_cpus(offer)), fmt::format("{:.4g}", price_of(offer)),
               fmt::format("{}", fmt::join(relays_of(connection, offer), " > ")),
               fmt::format("{}", fmt::join(routers, " > "))});
  }
  table.flush();
  for (const auto& [node, offer] : offers) {
    if (offer.batch) print_batch(connection.name_of(node), *offer.batch);
  }
}

int route(const Arguments& arguments) {
  const JobSpec spec = describe_probe(arguments);
  Connection connection(directory_of(arguments));
  const auto traced =
      connection.ask<Traced>(kinds::tracer, Trace{spec.recipe.needs, spec.bid, most_offers, patience});
  std::vector<std::pair<NodeId, Offer>> offers(traced.offers.begin(), traced.offers.end());
  std::ranges::sort(offers, {}, [&](const auto& entry) {
    return std::tuple(price_of(entry.second), entry.second.way.routers.size(),
                      connection.name_of(entry.first));
  });
  if (arguments.has("json")) {
    print_json(connection, offers);
  } else if (!offers.empty()) {
    print_table(connection, offers);
  }
  if (offers.empty()) notice("no node offers to run such a task; see `souk nodes`");
  return 0;
}

}  // namespace

Command route_command() {
  std::vector<Option> options = job_options();
  options.push_back(json_option());
  return {.name = "route",
          .summary = "Show the routers that a request would pass, and the offers that it would find",
          .options = std::move(options),
          .footer = fmt::format("It takes a job's options, and stops at {} offers. Nothing is run.\n\n"
                                "Example:\n  souk route --scratch --cpus 16 --require gpu=a100",
                                most_offers),
          .run = route};
}

}  // namespace souk
