// The order to copy a running node's store.
#pragma once

#include <string>

#include "platform/delivery/envelope.hpp"

namespace souk {

/// From a client on the same node. Answered by Agreed.
struct CopyStore {
  std::string path;
  SOUK_MESSAGE(CopyStore, path)
};

}  // namespace souk
