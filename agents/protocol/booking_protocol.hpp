// The language of bookings: what clients, a booking's home, nodes and jobs tell each other.
#pragma once

#include "agents/job/needs.hpp"
#include "agents/protocol/kinds.hpp"
#include "market/reservation/booking.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// From a client. Answered by BookingList, once all nodes and the bank have agreed, or by CounterOffers.
struct Reserve {
  /// Its cpus are what each node's part must be a multiple of.
  Needs needs;
  reservation::Slot slot;
  /// It is for a job that is about to be submitted: undone if none comes, and returned when that one ends.
  bool is_for_job = false;
  SOUK_MESSAGE(Reserve, needs, slot, is_for_job)
};

/// Answered as Reserve is. The booking stays as it was unless the whole change can be made.
struct ChangeBooking {
  std::string booking;
  reservation::Slot slot;
  SOUK_MESSAGE(ChangeBooking, booking, slot)
};

/// These two are answered by BookingList.
struct CancelBooking {
  std::string booking;
  SOUK_MESSAGE(CancelBooking, booking)
};

struct ListBookings {
  /// A full name, such as r3@NODE, as everywhere here. The list is empty if the node does not have that one.
  std::optional<std::string> only;
  SOUK_MESSAGE(ListBookings, only)
};

struct BookingList {
  std::vector<reservation::Booking> bookings;
  /// Set if any that were asked about have left this node: where one of them went.
  std::optional<NodeId> heir;
  SOUK_MESSAGE(BookingList, bookings, heir)
};

struct CounterOffers {
  std::vector<reservation::Slot> slots;
  /// Why nodes made no offer: each is a name and what follows it in a sentence.
  std::vector<std::string> obstacles;
  /// What all nodes together let be booked.
  std::uint64_t bookable = 0;
  SOUK_MESSAGE(CounterOffers, slots, obstacles, bookable)
};

/// From a booking's home to resource agents. Answered by OfferCores, which promises nothing.
struct RequestCores {
  std::uint64_t token = 0;
  Needs needs;
  reservation::Slot slot;
  /// How far the offer should list the node's holds, for the sake of counter-offers.
  WallTime until;
  /// A booking that is being changed, and is not in its own way.
  std::string except;
  SOUK_MESSAGE(RequestCores, token, needs, slot, until, except)
};

struct OfferCores {
  std::uint64_t token = 0;
  std::string problem;
  reservation::Tender tender;
  SOUK_MESSAGE(OfferCores, token, problem, tender)
};

/// Repeated until it is answered by CoresCommitted, which leaves once the node's diary is on disk.
struct CommitCores {
  reservation::Commitment commitment;
  /// The node has agreed before, and is only asked whether it is still there.
  bool is_probe = false;
  SOUK_MESSAGE(CommitCores, commitment, is_probe)
};

struct CoresCommitted {
  std::string booking;
  std::uint32_t part = 0;
  reservation::Stage stage{};
  reservation::Fate objection{};
  SOUK_MESSAGE(CoresCommitted, booking, part, stage, objection)
};

inline constexpr Duration attendance_interval = 2s;

/// From an unfinished job that names the booking, which claims it. Answered by Itinerary.
struct Attend {
  std::string booking;
  std::string account;
  double finished_core_hours = 0;
  /// Sent once more, with this, when the job ends.
  bool has_ended = false;
  SOUK_MESSAGE(Attend, booking, account, finished_core_hours, has_ended)
};

/// Sent again when it changes.
struct Itinerary {
  std::string booking;
  bool is_over = true;
  /// Those that should have the job's inputs: the booked ones and their backups.
  std::vector<NodeId> nodes;
  /// Those whose parts others have taken over.
  std::vector<NodeId> deserted;
  SOUK_MESSAGE(Itinerary, booking, is_over, nodes, deserted)
};

/// The answer to a Query about a booking that is over, or is not the account's. Its tasks may run anywhere.
struct Unbooked {
  std::uint64_t token = 0;
  SOUK_MESSAGE(Unbooked, token)
};

}  // namespace souk
