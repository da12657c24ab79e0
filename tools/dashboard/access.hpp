// Who may read the dashboard: whoever has its token, and calls it by a name of this host.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace souk::dashboard {

/// A new one or, given a file, the one in it, which is written first if the file is missing. Throws Error.
std::string obtain_token(const std::optional<std::string>& file);
/// Takes as long however much of it is right.
bool is_token(std::string_view given, std::string_view token);

/// Any other name may be one that a web site has pointed at this host. Any port will do, for a tunnel's sake.
bool names_loopback(std::string_view host_header);

}  // namespace souk::dashboard
