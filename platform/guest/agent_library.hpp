// The shared library that holds a user's agent. Each function throws Error, naming the file.
#pragma once

#include <string>

#include "include/souk/agent_abi.hpp"

namespace souk {

/// The processor that the library was built for, such as x86-64. Runs none of its code.
std::string architecture_of_library(const std::string& path);

/// Runs its code, so only a guest process may call this. The path is relative to the working directory.
agent_abi::Library& load_agent_library(const std::string& path);

}  // namespace souk
