// The nursery that the test binary makes at its start, while it still has one thread.
#pragma once

#include "platform/process/nursery.hpp"

namespace souk::test {

Nursery& shared_nursery();

}  // namespace souk::test
