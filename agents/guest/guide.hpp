// Asks the routers on behalf of users' agents: for nodes to move to, for prices, and for services.
#pragma once

#include "agents/guest/lodgers.hpp"

namespace souk {

class Guide {
 public:
  struct Directions {
    Ticket ticket;
    std::optional<NodeId> node;
    /// Why there is none.
    std::string problem;
  };

  Guide(const Grant& charter, Lodgers& lodgers) : charter_(charter), lodgers_(lodgers) {}

  /// At once for a node that is known to take such agents; otherwise `settle` gives the answer.
  std::optional<Directions> seek_node(Context& context, const Lodger& lodger, std::optional<Rate> bid);
  void seek_prices(Context& context, const Lodger& lodger, std::optional<Rate> bid);
  void seek_service(Context& context, const Lodger& lodger, const std::string& service);

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  std::vector<Directions> settle(Context& context);
  /// This node's own, as things stand. Null until it has come.
  const Offer* local_offer(Context& context) { return standing_offer(context, context.node()); }

 private:
  enum class Goal { node, prices, service };
  struct Search {
    Goal goal{};
    Ticket ticket;
    Query query;
    std::uint32_t reach = 1;
    Instant give_up_at;
    double max_price = 0;
    std::string service;
    Instant round_ends_at;
    Duration round{};
    std::map<NodeId, Offer> offers;
  };
  struct Standing {
    std::optional<Offer> offer;
    Instant heard_at;
    Instant ask_at;
  };

  Needs needs_with(const Labels& labels) const;
  const Offer* standing_offer(Context& context, NodeId node);
  void open(Context& context, Search search);
  void on(Context& context, const Address& from, Offer offer);
  void on(Context& context, const Address& from, const ServiceProvider& answer);
  /// Returns true once it is over.
  bool advance(Context& context, Search& search, std::vector<Directions>& found);
  void conclude(const Context& context, const Search& search, Lodger& lodger);

  const Grant& charter_;
  Lodgers& lodgers_;
  std::map<std::uint64_t, Search> searches_;
  std::map<NodeId, Standing> standings_;
  std::map<std::string, NodeId> nodes_by_name_;
};

}  // namespace souk
