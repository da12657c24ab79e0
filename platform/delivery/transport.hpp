// Carries packets to neighbouring nodes. It may lose, repeat, delay and reorder them.
#pragma once

#include "platform/core/address.hpp"

namespace souk {

inline constexpr std::size_t max_packet_size = 32 << 20;

class Transport {
 public:
  virtual ~Transport() = default;
  /// Never blocks. Returns false if no direct connection is known to work, though one may yet be made.
  virtual bool send(NodeId node, const Bytes& packet) = 0;
};

}  // namespace souk
