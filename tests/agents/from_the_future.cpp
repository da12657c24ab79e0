// A library that was built for a later agent API.
#include <souk/agent_abi.hpp>

extern "C" std::uint32_t souk_agent_api_version() { return souk::agent_abi::version + 1; }
