// Decides how much of a node its owner has taken back: by `souk pause`, by being there, or by computing.
#pragma once

#include "agents/protocol/node_protocol.hpp"
#include "platform/container/context.hpp"
#include "platform/host/host_protocol.hpp"

namespace souk {

/// How many of `cpus` to leave to the host's other processes, after `before`. One is always kept.
std::uint32_t cores_to_yield(const HostUse& use, std::uint32_t cpus, std::uint32_t before);

class Deference {
 public:
  explicit Deference(const NodeProfile& profile) : profile_(profile) {}

  void start(Context& context);
  /// Others may want the message too.
  void receive(Context& context, const Envelope& envelope);
  void settle(Context& context);

  /// Why no task may run, to follow the node's name in a sentence; empty if they may.
  std::string_view pause() const { return pause_; }
  std::uint32_t yielded() const { return yielded_; }
  std::uint32_t withheld() const { return pause_.empty() ? yielded_ : profile_.capacity.cpus; }

 private:
  const NodeProfile& profile_;
  Instant paused_until_;
  Instant in_use_until_;
  Instant ask_at_;
  std::string_view pause_;
  std::uint32_t yielded_ = 0;
};

}  // namespace souk
