// Finds out whether a guest's tasks could run here, by running one that does nothing.
#pragma once

#include "platform/files/files_protocol.hpp"
#include "platform/process/nursery.hpp"

namespace souk {

/// What stood in the way, to follow the node's name in a sentence; empty if nothing did. It blocks, and any
/// thread may call it.
std::string try_guest(Nursery& nursery, const CheckPaths& request);

}  // namespace souk
