// Framed messages over a stream socket, between a node and a process on its host. Neither side blocks.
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

  void send(MessageType type, std::string_view body, bool last = false);
  void send(const Frame& frame) { send(frame.type, frame.body, frame.last); }
  /// Both ends then find the channel closed.
  void hang_up() const;

 private:
  void write_pending();
  void read_available();
  void close();
  void take_frames(std::string_view bytes);

  Descriptor socket_;
  Poller& poller_;
  std::function<void(Frame)> on_frame_;
  std::function<void()> on_close_;
  std::size_t largest_frame_;
  /// The start of a header, or else a frame that lacks `missing_` bytes.
  Bytes incoming_;
  Frame unfinished_;
  std::size_t missing_ = 0;
  Bytes outgoing_;
  std::size_t written_ = 0;
};

}  // namespace souk
