// The calling end of a connection to a node, for commands and for a node that is joining.
#pragma once

#include <memory>

#include "platform/net/call.hpp"
#include "platform/net/keys.hpp"

namespace souk {

class Caller {
 public:
  virtual ~Caller() = default;

  /// Returns the call's number.
  virtual std::uint64_t send(const Envelope& question) = 0;
  /// Waits for the answer to that call. Nothing on a timeout, a signal or a refusal.
  virtual std::optional<Envelope> receive(std::uint64_t number, Duration timeout) = 0;
  /// Whether whoever listens there has turned this caller's key away.
  virtual bool was_refused() const { return false; }
};

/// Over the network, encrypted.
class CurveCaller final : public Caller {
 public:
  CurveCaller(const std::string& endpoint, const KeyText& node_key, const KeyPair& own);
  ~CurveCaller() override;

  std::uint64_t send(const Envelope& question) override;
  std::optional<Envelope> receive(std::uint64_t number, Duration timeout) override;
  bool was_refused() const override { return refused_; }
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
