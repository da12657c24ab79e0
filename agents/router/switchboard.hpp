// The work of one cluster's router: it holds its branches' summaries, and decides where each request goes.
#pragma once

#include <map>
#include <set>

#include "agents/protocol/routing_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Switchboard {
 public:
  /// A cluster by its name or, if it has none, by its router.
  using BranchName = std::pair<std::string, NodeId>;
  struct Branch {
    Summary summary;
    /// A named cluster has two: its router and its standby.
    std::map<Address, Instant> registered_at;
    /// The nodes on the way to it. Without them, the courier finds a way.
    std::optional<std::vector<NodeId>> relays;
    Duration delay{};
  };

  /// `self.level` is 0 for a named cluster.
  explicit Switchboard(Waypoint self) : self_(std::move(self)) {}

  void enrol(Context& context, const Address& from, const Register& registration,
             std::optional<std::vector<NodeId>> relays = {}, Duration delay = {});
  void remove(NodeId node);
  void expire(Instant now);
  /// Returns what is left of the request, for the router above.
  std::optional<Seek> pass_on(Context& context, NodeId from, Seek seek);

  const std::map<BranchName, Branch>& branches() const { return branches_; }
  bool is_idle() const { return branches_.empty() && waiting_.empty(); }
  Summary summary() const;
  /// Whether a branch has changed in a way that matters, since the last call.
  bool take_news() { return std::exchange(has_news_, false); }

 private:
  struct Waiting {
    Seek seek;
    Instant since;
    std::set<BranchName> tried;
  };

  void pass_down(Context& context, const Branch& branch, Seek seek, std::uint32_t reach) const;
  void sign(Query& query) const;

  Waypoint self_;
  std::map<BranchName, Branch> branches_;
  /// Recent requests, which a new or newly idle branch pulls.
  std::map<std::pair<Address, std::uint64_t>, Waiting> waiting_;
  bool has_news_ = false;
};

}  // namespace souk
