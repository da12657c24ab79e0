#include "platform/delivery/link.hpp"
#include "platform/delivery/transport.hpp"

namespace souk {
namespace {

constexpr Duration acknowledge_delay = 50ms;  // a reply usually carries the acknowledgement sooner
constexpr Duration least_patience = 200ms;
constexpr Duration most_patience = 1s;
constexpr std::size_t packet_target_size = 1 << 20;

std::size_t weight(const Envelope& envelope) { return sizeof(Envelope) + envelope.body.size(); }

}  // namespace

void Link::queue(Envelope envelope, Delivery delivery) {
  // The peer would hang up on it, and all later mail would wait behind it.
  if (weight(envelope) + 2 * packet_target_size > max_packet_size) return;
  if (delivery == Delivery::notice) {
    notices_.push_back(std::move(envelope));
  } else if (queued_bytes_ + weight(envelope) <= max_queued_bytes) {
    queued_bytes_ += weight(envelope);
    unacknowledged_.push_back(std::move(envelope));
  }
}

bool Link::accept(Packet packet, Instant now, std::vector<Envelope>& arrived) {
  if (packet.source_incarnation < peer_) return false;
  const bool restarted = peer_ != 0 && packet.source_incarnation > peer_;
  if (packet.source_incarnation > peer_) meet(packet.source_incarnation);
  waiting_since_ = never;
  std::move(packet.notices.begin(), packet.notices.end(), std::back_inserter(arrived));

  const bool knows_us = packet.destination_incarnation == own_;
  if (packet.probe != 0) echo_ = packet.probe;
  if (packet.probe != 0 || !knows_us) acknowledge_at_ = now;
  if (!knows_us) return restarted;

  if (packet.received > oldest_ && packet.received - oldest_ <= ever_sent_) {
    drop_oldest(packet.received - oldest_);
    probe_at_ = never;
  }
  // Only an answered probe proves a loss. A timeout alone may be a slow link, which repeats would choke.
  if (packet.echo != 0 && packet.echo == probe_ && oldest_ < std::exchange(sent_before_probe_, 0))
    in_flight_ = 0;

  received_ = std::max(received_, packet.oldest);
  for (std::size_t index = 0; index < packet.mail.size(); ++index) {
    if (packet.first + index != received_) continue;
    arrived.push_back(std::move(packet.mail[index]));
    ++received_;
  }
  if (!packet.mail.empty()) acknowledge_at_ = std::min(acknowledge_at_, now + acknowledge_delay);
  return restarted;
}

/// The peer's last incarnation may have acted on what it was sent, so none of that is sent again.
void Link::meet(Incarnation peer) {
  drop_oldest(ever_sent_);
  peer_ = peer;
  oldest_ = received_ = sent_before_probe_ = 0;
  probe_at_ = never;
}

void Link::drop_oldest(std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    queued_bytes_ -= weight(unacknowledged_.front());
    unacknowledged_.pop_front();
  }
  oldest_ += count;
  in_flight_ -= std::min(in_flight_, count);
  ever_sent_ -= std::min(ever_sent_, count);
}

Packet Link::blank_packet() const {
  return {.source_incarnation = own_,
          .destination_incarnation = peer_,
          .received = received_,
          .oldest = oldest_,
          .first = oldest_ + in_flight_};
}

std::vector<Packet> Link::take_packets(Instant now) {
  if (waiting_since_ != never && now - waiting_since_ > give_up_after) {
    drop_oldest(unacknowledged_.size());
    waiting_since_ = never;
  }
  std::vector<Packet> packets{blank_packet()};
  std::size_t size = 0;
  const auto packet_with_room = [&](const Envelope& envelope) -> Packet& {
    if (size > 0 && size + weight(envelope) > packet_target_size) {
      packets.push_back(blank_packet());
      size = 0;
    }
    size += weight(envelope);
    return packets.back();
  };
  for (Envelope& notice : notices_) packet_with_room(notice).notices.push_back(std::move(notice));
  notices_.clear();
  for (; peer_ != 0 && in_flight_ < unacknowledged_.size(); ++in_flight_) {
    packet_with_room(unacknowledged_[in_flight_]).mail.push_back(unacknowledged_[in_flight_]);
  }
  ever_sent_ = std::max(ever_sent_, in_flight_);

  plan_probe(packets.back(), now);
  if (size == 0 && packets.back().probe == 0 && acknowledge_at_ > now) return {};
  packets.back().echo = std::exchange(echo_, 0);
  acknowledge_at_ = never;
  return packets;
}

void Link::plan_probe(Packet& packet, Instant now) {
  if (unacknowledged_.empty()) {
    probe_at_ = never;
    return;
  }
  waiting_since_ = std::min(waiting_since_, now);
  const bool starts_waiting = probe_at_ == never;
  if (!starts_waiting && probe_at_ > now) return;
  patience_ = starts_waiting ? least_patience : std::min(2 * patience_, most_patience);
  probe_at_ = now + patience_;
  if (starts_waiting && peer_ != 0) return;
  // Probes for the same mail share a number, so that an answer counts however late it is.
  if (sent_before_probe_ <= oldest_) {
    ++probe_;
    sent_before_probe_ = oldest_ + in_flight_;
  }
  packet.probe = probe_;
}

}  // namespace souk
