// The files of the page, which the build puts into the program.
#pragma once

#include <map>
#include <string_view>

namespace souk::dashboard {

/// By name.
const std::map<std::string_view, std::string_view>& assets();

}  // namespace souk::dashboard
