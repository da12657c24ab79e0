// A question from outside the grid's agents, or its answer.
#pragma once

#include "platform/delivery/envelope.hpp"

namespace souk {

/// In an address that a caller gives, this stands for the node it is connected to.
inline constexpr NodeId this_node{0};

/// Room for the largest list of lines, with the command that goes with it.
inline constexpr std::size_t max_call_size = 300 << 20;

struct Call {
  std::uint64_t number = 0;
  Envelope envelope;

  SOUK_FIELDS(number, envelope)
};

}  // namespace souk
