// Framed messages over a stream socket, between a node and a keeper. Neither side ever blocks on it.
#pragma once

#include <cstdint>
#include <functional>

#include "platform/core/poller.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

struct Frame {
  MessageType type{};
  Bytes body;
  /// From a keeper: this ends the run, and the keeper is free for another.
  bool last = false;
};

/// Throws Error.
std::pair<Descriptor, Descriptor> make_socket_pair();

class Channel {
 public:
  /// Neither handler may destroy the channel. A frame larger than `largest_frame` closes it.
  Channel(Descriptor socket, Poller& poller, std::function<void(Frame)> on_frame,
          std::function<void()> on_close, std::size_t largest_frame = SIZE_MAX);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  void send(const Frame& frame);

 private:
  void write_pending();
  void read_available();
  void close();

  Descriptor socket_;
  Poller& poller_;
  std::function<void(Frame)> on_frame_;
  std::function<void()> on_close_;
  std::size_t largest_frame_;
  Bytes incoming_;
  Bytes outgoing_;
  bool waiting_for_room_ = false;
};

}  // namespace souk
