// The clusters of the measured hierarchy that one node routes for: one at each level from 1 to its own.
// It is a member of each of them itself.
#pragma once

#include "agents/router/mesh.hpp"
#include "agents/router/switchboard.hpp"

namespace souk {

class Levels {
 public:
  explicit Levels(std::uint32_t fan_out) : fan_out_(fan_out) {}

  std::uint32_t top() const { return static_cast<std::uint32_t>(boards_.size()); }
  std::vector<std::uint32_t> loads() const;
  Switchboard& at(std::uint32_t level) { return boards_.at(level - 1); }
  void add(const Context& context);
  /// Tells the members of the top cluster to look for another, at `successor` first.
  void dissolve_top(Context& context, std::optional<NodeId> successor);

  void set_own(Summary summary);
  /// Of everything under this node.
  Summary summary() const { return boards_.empty() ? own_ : boards_.back().summary(); }
  void on(Context& context, Enrol enrolment, const Locator& locator, const Mesh* mesh);
  /// Passes summaries up from level to level, and splits what has grown too large.
  /// Returns true if the level above this node should hear at once.
  bool settle(Context& context, bool on_beat);

 private:
  std::optional<NodeId> standby(const Context& context, std::uint32_t level) const;
  void split(Context& context, std::uint32_t level, bool again);

  std::uint32_t fan_out_;
  Summary own_;
  bool has_own_news_ = false;
  std::vector<Switchboard> boards_;
  /// By level, chosen afresh on each beat.
  std::vector<std::optional<NodeId>> standbys_;
  /// The levels that have been split and are still too large.
  std::set<std::uint32_t> unrelieved_;
  Instant split_at_;
};

/// The order in which nodes are preferred as routers: those that can be dialled, then the longest serving.
bool outranks(const Roster& roster, NodeId left, NodeId right);

}  // namespace souk
