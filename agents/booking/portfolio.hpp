// The bookings that one node keeps: those with work left in memory, and the latest of the others on disk.
#pragma once

#include "agents/booking/engagement.hpp"

namespace souk {

class Portfolio {
 public:
  void load(Context& context);

  /// By name, and with those that are on their way to an heir.
  std::map<std::string, Engagement>& unsettled() { return unsettled_; }
  /// Null unless it is unsettled, and this node is its home.
  Engagement* find(const std::string& name);
  /// These two know of writes that are not on disk yet.
  std::optional<BookingRecord> record_of(const Context& context, const std::string& name) const;
  std::vector<BookingRecord> all(const Context& context) const;
  /// In place of any of that name. The caller saves it.
  Engagement& take_up(BookingRecord record);

  std::uint64_t next_number(Context& context);
  /// No number up to that one will be given out.
  void pass_over(Context& context, std::uint64_t number);
  /// Drops what is settled from memory, but for that booking, and the oldest from the disk.
  void file_away(Context& context, const std::string& except);

  /// The nodes that have failed to answer.
  std::set<NodeId>& silent() { return silent_; }

 private:
  std::uint64_t last_number_ = 0;
  std::map<std::string, Engagement> unsettled_;
  /// With the time by which each was over.
  std::map<std::string, WallTime> filed_;
  std::set<NodeId> silent_;
};

}  // namespace souk
