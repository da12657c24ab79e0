#include "platform/net/listen_address.hpp"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

#include "platform/core/error.hpp"

namespace souk {
namespace {

std::string numeric_host(const sockaddr* address) {
  std::array<char, NI_MAXHOST> text{};
  const bool is_v6 = address->sa_family == AF_INET6;
  getnameinfo(address, is_v6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in), text.data(), text.size(), nullptr,
              0, NI_NUMERICHOST);
  return is_v6 ? fmt::format("[{}]", text.data()) : text.data();
}

}  // namespace

ListenAddress resolve_listen_address(const std::string& host_and_port) {
  const std::size_t colon = host_and_port.rfind(':');
  ListenAddress address{.port = -1};
  const char* const end = host_and_port.data() + host_and_port.size();
  if (colon == std::string::npos ||
      std::from_chars(&host_and_port[colon + 1], end, address.port).ptr != end || address.port < 0 ||
      address.port > 65'535) {
    throw Error(Fault::input,
                fmt::format("--listen needs HOST:PORT, such as 0.0.0.0:7700, not '{}'", host_and_port));
  }
  std::string host = host_and_port.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty() || host == "*") host = "0.0.0.0";

  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int status = getaddrinfo(host.c_str(), nullptr, &hints, &first); status != 0) {
    throw Error(Fault::input,
                fmt::format("cannot look up the --listen host {}: {}", host, gai_strerror(status)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    const std::string numeric = numeric_host(entry->ai_addr);
    if (std::ranges::count(address.hosts, numeric) == 0) address.hosts.push_back(numeric);
  }
  return address;
}

std::vector<std::string> reachable_hosts(const std::string& bound_host) {
  const bool any_v6 = bound_host == "[::]";
  if (!any_v6 && bound_host != "0.0.0.0") return {bound_host};
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw_errno("cannot list this host's addresses");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<std::string> hosts;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_UP) == 0) continue;
    const int family = entry->ifa_addr->sa_family;
    if (family != AF_INET && !(any_v6 && family == AF_INET6)) continue;
    const std::string host = numeric_host(entry->ifa_addr);
    if (!host.starts_with("[fe80:")) hosts.push_back(host);
  }
  return hosts;
}

bool is_loopback(const std::string& host) { return host.starts_with("127.") || host == "[::1]"; }

std::string host_name() {
  utsname names{};
  uname(&names);
  const std::string name = names.nodename;
  return name.substr(0, name.find('.'));
}

}  // namespace souk
