// What two couriers send each other.
#pragma once

#include <vector>

#include "platform/core/version.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// Goes up each time a node starts. Zero stands for "not known yet".
using Incarnation = std::uint64_t;

/// The part of a packet that no protocol version may change.
struct PacketVersion {
  std::uint32_t protocol = 0;

  SOUK_FIELDS(protocol)
};

struct Packet {
  std::uint32_t protocol = protocol_version;
  NodeId source{};
  NodeId destination{};
  std::uint8_t relays = 0;
  Incarnation source_incarnation = 0;
  /// The sequence numbers below count mail between these two incarnations only.
  Incarnation destination_incarnation = 0;

  std::uint64_t received = 0;
  /// The source has given up on everything before this number.
  std::uint64_t oldest = 0;
  std::uint64_t first = 0;
  /// A probe asks for `received` at once. Its answer echoes the number.
  std::uint64_t probe = 0;
  std::uint64_t echo = 0;

  std::vector<Envelope> mail;
  std::vector<Envelope> notices;
  /// The relays that the source has chosen, of which `relays` have been passed.
  std::vector<NodeId> path;
  /// It holds only notices, takes `path` and no other way, and leaves no trace in either courier.
  bool bare = false;
  SOUK_FIELDS(protocol, source, destination, relays, source_incarnation, destination_incarnation, received,
              oldest, first, probe, echo, mail, notices, path, bare)
};

}  // namespace souk
