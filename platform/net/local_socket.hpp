// Unix stream sockets with a name in the file system. Neither end blocks.
#pragma once

#include <string>

#include "platform/core/descriptor.hpp"

namespace souk {

/// Throws Error.
Descriptor listen_locally(const std::string& path);
/// These two return no descriptor if nobody is there.
Descriptor accept_locally(const Descriptor& listener);
Descriptor connect_locally(const std::string& path);

}  // namespace souk
