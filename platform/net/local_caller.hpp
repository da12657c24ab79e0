// The calling end of a node's own socket. It is no ZeroMQ socket, whose threads would double a call's time.
#pragma once

#include "platform/net/caller.hpp"
#include "platform/process/channel.hpp"

namespace souk {

class LocalCaller final : public Caller {
 public:
  /// The node need not be listening yet.
  explicit LocalCaller(std::string path) : path_(std::move(path)) {}

  std::uint64_t send(const Envelope& question) override;
  std::optional<Envelope> receive(std::uint64_t number, Duration timeout) override;

 private:
  void send_unsent();

  std::string path_;
  Poller poller_;
  std::optional<Channel> channel_;
  bool is_connected_ = false;
  Bytes unsent_;
  std::uint64_t calls_ = 0;
  std::vector<Bytes> answers_;
};

}  // namespace souk
