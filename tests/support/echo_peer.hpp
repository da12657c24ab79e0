// A second real node, which returns each packet to its sender. It is a child process, since ZeroMQ allows a
// process one authenticator.
#pragma once

#include <optional>

#include "platform/membership/roster.hpp"
#include "platform/process/channel.hpp"
#include "tests/support/real_loop.hpp"

namespace souk::test {

inline constexpr std::string_view echo_peer_flag = "--echo-peer";

/// The child's side. Returns its exit status once the test hangs up.
int serve_as_echo_peer();

class EchoPeer {
 public:
  /// Returns once the peer listens.
  explicit EchoPeer(RealLoop& loop);
  EchoPeer(const EchoPeer&) = delete;
  EchoPeer& operator=(const EchoPeer&) = delete;
  ~EchoPeer();

  const Member& member() const { return member_; }
  /// Returns once the entry is in the peer's roster.
  void tell_of(const Member& member);

 private:
  void await_report();

  RealLoop& loop_;
  std::optional<Channel> channel_;
  pid_t process_ = 0;
  Member member_;
  bool has_reported_ = false;
};

}  // namespace souk::test
