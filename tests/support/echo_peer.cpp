#include "tests/support/echo_peer.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "tests/support/inbox.hpp"
#include "tests/support/real_endpoint.hpp"

namespace souk::test {

int serve_as_echo_peer() {
  RealEndpoint node;
  Inbox calls;
  Gate gate(node.local_endpoint(), node.roster, node.loop.poller, calls, allow_every_call);
  node.transport.deliver_to(
      [&](NodeId sender, std::string_view packet) { node.transport.send(sender, Bytes(packet)); }, gate);
  bool test_is_over = false;
  const Frame report{.body = pack(node.roster.own())};
  Channel channel(
      Descriptor(STDIN_FILENO), node.loop.poller,
      [&](const Frame& frame) {
        node.roster.merge(unpack<Member>(frame.body));
        channel.send(report);
      },
      [&] { test_is_over = true; });
  channel.send(report);
  while (!test_is_over) node.loop.poller.wait(never);
  return 0;
}

EchoPeer::EchoPeer(RealLoop& loop) : loop_(loop) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot make a socket");
  const Descriptor other_end(ends[1]);
  const auto on_report = [this](const Frame& frame) {
    member_ = unpack<Member>(frame.body);
    has_reported_ = true;
  };
  channel_.emplace(Descriptor(ends[0]), loop.poller, on_report, [] {});

  std::string program = "/proc/self/exe";
  std::string flag(echo_peer_flag);
  const std::array<char*, 3> arguments{program.data(), flag.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, other_end.get(), STDIN_FILENO);
  errno = posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (process_ == 0) throw_errno("cannot start the echo peer");
  await_report();
}

EchoPeer::~EchoPeer() {
  channel_.reset();
  waitpid(process_, nullptr, 0);
}

void EchoPeer::tell_of(const Member& member) {
  channel_->send({.body = pack(member)});
  await_report();
}

void EchoPeer::await_report() {
  if (!loop_.run_until([this] { return std::exchange(has_reported_, false); })) {
    throw Error(Fault::operation, "the echo peer does not answer");
  }
}

}  // namespace souk::test
