// An HTTP server on loopback. Beast is slow to compile, so this header keeps it from the rest.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace souk::dashboard {

struct HttpRequest {
  std::string method;
  std::string target;
  std::string host;
  std::string authorization;
};

struct HttpResponse {
  unsigned status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
};

/// Called on several threads at once. It may block for a few seconds, and must not throw.
using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

/// Serves on threads of its own until the program ends, and returns the port. 0 asks for any that is free.
/// Throws Error.
std::uint16_t serve_http(std::uint16_t port, HttpHandler handler);

}  // namespace souk::dashboard
