// A real transport on loopback, with the roster and gate that it needs. A process can have one at a time.
#pragma once

#include "platform/net/curve_transport.hpp"
#include "tests/support/real_loop.hpp"
#include "tests/support/temporary_directory.hpp"

namespace souk::test {

inline std::optional<Refusal> allow_every_call(const Roster& /*roster*/, const Credentials& /*caller*/,
                                               Envelope& /*call*/) {
  return std::nullopt;
}

struct RealEndpoint {
  explicit RealEndpoint(const std::string& listen = "127.0.0.1:0")
      : transport(keys, listen, roster, loop.poller) {
    roster.merge({.contact = transport.contact(), .name = "first", .gateway = roster.self()});
  }

  std::string local_endpoint() const { return directory / "socket"; }

  TemporaryDirectory directory;
  RealLoop loop;
  KeyPair keys = generate_key_pair();
  Roster roster{node_id_of(keys.public_key)};
  CurveTransport transport;
};

}  // namespace souk::test
