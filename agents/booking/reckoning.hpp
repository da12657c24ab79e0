// Squares a node that was restored from a backup with the grid: it and each other node tell each other what
// cores and credits they hold for the other's bookings, and release what no booking accounts for.
#pragma once

#include "agents/booking/portfolio.hpp"

namespace souk {

/// Passes over the numbers that may have been given out since the backup, and leaves a mark.
std::vector<Write> prepare_restored_bookings(const StoreReader& store, NodeId node);

/// What one node has of the bookings whose home it takes another to be.
struct Remnants {
  std::vector<reservation::Commitment> holds;
  /// From the bank's node: the tabs that hold credits, with their serials.
  std::vector<Statement> tabs;
  /// The bookings that have moved to it, with how often they have.
  std::map<std::string, std::uint32_t> inherited;
  SOUK_FIELDS(holds, tabs, inherited)
};

/// From the restored node. Answered by BookingsCompared.
struct CompareBookings {
  Remnants remnants;
  SOUK_MESSAGE(CompareBookings, remnants)
};

struct BookingsCompared {
  Remnants remnants;
  bool found_strays = false;
  SOUK_MESSAGE(BookingsCompared, remnants, found_strays)
};

class Reckoning {
 public:
  explicit Reckoning(Portfolio& portfolio) : portfolio_(portfolio) {}

  void start(Context& context);
  void receive(Context& context, const Envelope& envelope);
  void settle(Context& context);
  /// Until the other nodes have answered, or for a few seconds, since a booking may have moved to one of
  /// them.
  bool holds_back() const { return holds_back_; }

 private:
  void on(Context& context, const Address& from, const CompareBookings& question);
  void on(Context& context, const Address& from, const BookingsCompared& answer);
  Remnants remnants_for(const Context& context, NodeId home) const;
  /// These return true if they found anything to release.
  bool review(Context& context, NodeId node, const Remnants& remnants);
  bool review(Context& context, NodeId node, reservation::Commitment hold);
  bool review(Context& context, Statement tab) const;
  void resume_bookings(Context& context);

  Portfolio& portfolio_;
  bool holds_back_ = false;
  /// Never, unless the node was restored and is not yet square with all the others.
  Instant began_at_ = never;
  Instant ask_at_;
  std::set<NodeId> answered_;
  std::set<NodeId> squared_;
};

}  // namespace souk
