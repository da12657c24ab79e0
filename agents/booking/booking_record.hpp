// A booking as it lies on its home's disk.
#pragma once

#include "agents/protocol/booking_protocol.hpp"
#include "platform/container/records.hpp"

namespace souk {

namespace booking_tables {
/// By a digest of the name.
inline constexpr Table records{first_agent_table};
/// These have one record each: the last number given out, and a mark left by a restore.
inline constexpr Table number{first_agent_table + 1};
inline constexpr Table restored{first_agent_table + 2};
}  // namespace booking_tables

/// For a booking that was made together with a job.
struct JobTie {
  WallTime submit_by;
  /// Where it was last heard from.
  std::optional<Address> job;
  SOUK_FIELDS(submit_by, job)
};

struct BookingRecord {
  /// Where it was made, and its number there.
  NodeId origin{};
  std::uint64_t number = 0;
  reservation::Booking booking;
  Needs needs;
  std::optional<JobTie> tie;
  /// Of the latest statements to the bank.
  std::uint64_t serial = 0;
  /// Of two copies, the one that has changed home more often is the later.
  std::uint32_t moves = 0;
  /// Once there is one, this node does nothing more for the booking.
  std::optional<NodeId> heir;
  bool heir_has_it = false;
  SOUK_FIELDS(origin, number, booking, needs, tie, serial, moves, heir, heir_has_it)

  /// It has gone to its heir, or it has ended and every node has heard.
  bool is_settled() const {
    return heir ? heir_has_it
                : !booking.is_open() && std::ranges::all_of(booking.parts(), &reservation::Part::is_agreed);
  }
  /// Whether the node is needed for it, if only to tell jobs that it is over.
  bool depends_on_home() const {
    return !is_settled() || (!heir && booking.status() != reservation::Status::refused);
  }
  bool awaits_its_job() const { return tie && !tie->job; }
};

inline std::vector<BookingRecord> stored_bookings(const StoreReader& store, NodeId node) {
  std::vector<BookingRecord> all;
  Records(store, address_at(node, kinds::booking).agent)
      .for_each<BookingRecord>(booking_tables::records,
                               [&](BookingRecord record) { all.push_back(std::move(record)); });
  return all;
}

}  // namespace souk
