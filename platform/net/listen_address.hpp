// Turns the HOST:PORT that a user gave into endpoints to bind and to tell others about.
#pragma once

#include <string>
#include <vector>

namespace souk {

struct ListenAddress {
  /// Numeric, with IPv6 ones in brackets.
  std::vector<std::string> hosts;
  /// 0 lets the system choose.
  int port = 0;
};

/// Throws Error if it is malformed or the name is unknown.
ListenAddress resolve_listen_address(const std::string& host_and_port);

/// The addresses at which a bound host can be dialled: itself or, for a wildcard, every interface.
std::vector<std::string> reachable_hosts(const std::string& bound_host);
bool is_loopback(const std::string& host);

std::string host_name();

}  // namespace souk
