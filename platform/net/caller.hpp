// The calling end of a connection to a node, for commands and for a node that is joining.
#pragma once

#include <memory>

#include "platform/net/call.hpp"
#include "platform/net/keys.hpp"

namespace souk {

class Caller {
 public:
  /// To the node's own socket, on this host.
  explicit Caller(const std::string& local_endpoint);
  /// Over the network, encrypted.
  Caller(const std::string& endpoint, const KeyText& node_key, const KeyPair& own);
  ~Caller();

  /// Returns the call's number.
  std::uint64_t send(const Envelope& question);
  /// Waits for the answer to that call. Nothing on a timeout, a signal or a refusal.
  std::optional<Envelope> receive(std::uint64_t number, Duration timeout);
  /// Whether whoever listens there has turned this caller's key away.
  bool was_refused() const { return refused_; }
  /// Whether it failed to prove that it is the node it should be.
  bool met_stranger() const { return met_stranger_; }

 private:
  struct Sockets;

  void read_event();

  std::unique_ptr<Sockets> sockets_;
  std::uint64_t calls_ = 0;
  bool refused_ = false;
  bool met_stranger_ = false;
};

}  // namespace souk
