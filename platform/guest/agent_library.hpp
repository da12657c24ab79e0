// The shared library that holds a user's agent. Each function throws Error, naming the file.
#pragma once

#include <string>

#include "include/souk/agent_abi.hpp"

namespace souk {

/// The processor that the library was built for, such as x86-64. Runs none of its code.
std::string architecture_of_library(const std::string& path);
std::string own_architecture();

/// How the file names of Boost.Serialization begin. One that lies in the working directory is loaded first.
inline constexpr const char* boost_library_prefix = "libboost_serialization";

/// Runs its code, so only a guest process may call this. The path is relative to the working directory.
agent_abi::Library& load_agent_library(const std::string& path);

}  // namespace souk
