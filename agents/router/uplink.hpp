// Keeps a node enrolled with the router one level above its own, in the measured hierarchy.
#pragma once

#include "agents/router/mesh.hpp"

namespace souk {

/// Sends an enrolment one link further towards its router, if there is a way.
void forward(Context& context, const Mesh& mesh, Enrol enrolment);

class Uplink {
 public:
  /// `delay` is measured for a plain member, and from the atlas for a router.
  Uplink(NodeId parent, std::uint32_t own_level, Duration delay, Instant now)
      : parent_(parent), level_(own_level), delay_(delay), unanswered_since_(now) {}

  /// For `settle`. True if the caller should now call `renew`.
  bool is_due(Context& context, bool has_news);
  /// Without a summary, it takes its leave.
  void renew(Context& context, const Mesh* mesh, std::optional<Summary> summary);
  void on(Enrolled answer);
  void pass_up(Context& context, Seek seek) const;

  NodeId parent() const { return parent_; }
  Duration delay() const { return delay_; }
  /// Whether requests that are passed up can be expected to arrive.
  bool is_working(Instant now) const;
  bool has_failed(Instant now) const;
  const Locator& locator() const { return locator_; }
  const std::optional<NodeId>& standby() const { return standby_; }
  const std::vector<NodeId>& hints() const { return hints_; }

 private:
  NodeId parent_;
  std::uint32_t level_;
  Duration delay_;
  Locator locator_;
  std::vector<NodeId> relays_;
  std::optional<NodeId> standby_;
  std::vector<NodeId> hints_;
  bool has_news_ = false;
  Instant renew_at_;
  Instant renewed_at_;
  Instant unanswered_since_;
};

}  // namespace souk
