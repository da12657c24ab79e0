// What an administrator may learn of other people's jobs: whether a node has any.
#pragma once

#include <optional>
#include <string>

#include "platform/delivery/envelope.hpp"

namespace souk {

/// To the desk. Answered by HasJobs.
struct AskForJobs {
  /// An account whose jobs do not count.
  std::optional<std::string> except;
  SOUK_MESSAGE(AskForJobs, except)
};

struct HasJobs {
  bool any = false;
  /// It is the home of a booking that is open.
  bool has_bookings = false;
  SOUK_MESSAGE(HasJobs, any, has_bookings)
};

}  // namespace souk
