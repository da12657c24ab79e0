// The courier's dealings with one peer: numbering, acknowledging and repeating mail.
#pragma once

#include <deque>

#include "platform/core/time.hpp"
#include "platform/delivery/packet.hpp"

namespace souk {

enum class Delivery : std::uint8_t {
  /// In order and at most once. Repeated until it arrives, unless a node restarts or stays silent for long.
  mail,
  /// Sent once: for state that a later message refreshes anyway.
  notice,
};

class Link {
 public:
  static constexpr std::size_t max_queued_bytes = 128 << 20;
  static constexpr Duration give_up_after = 60s;

  explicit Link(Incarnation own) : own_(own) {}

  /// Drops the envelope if too much is queued already.
  void queue(Envelope envelope, Delivery delivery);
  /// Appends new envelopes to `arrived`. Returns true if the peer has restarted since its last packet.
  bool accept(Packet packet, Instant now, std::vector<Envelope>& arrived);
  /// The packets that are due, without source and destination.
  std::vector<Packet> take_packets(Instant now);
  Instant deadline() const { return std::min(probe_at_, acknowledge_at_); }

 private:
  void meet(Incarnation peer);
  void drop_oldest(std::size_t count);
  void plan_probe(Packet& packet, Instant now);
  Packet blank_packet() const;

  Incarnation own_;
  Incarnation peer_ = 0;

  std::deque<Envelope> unacknowledged_;
  std::size_t queued_bytes_ = 0;
  std::uint64_t oldest_ = 0;
  /// How many of `unacknowledged_` are on their way, and how many have ever been.
  std::size_t in_flight_ = 0;
  std::size_t ever_sent_ = 0;
  std::vector<Envelope> notices_;

  std::uint64_t probe_ = 0;
  std::uint64_t sent_before_probe_ = 0;
  Duration patience_{};
  Instant probe_at_ = never;
  Instant waiting_since_ = never;

  std::uint64_t received_ = 0;
  std::uint64_t echo_ = 0;
  Instant acknowledge_at_ = never;
};

}  // namespace souk
