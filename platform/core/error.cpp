#include "platform/core/error.hpp"

#include <cerrno>
#include <system_error>

namespace souk {

std::string errno_text(int number) { return std::generic_category().message(number); }

void throw_errno(const std::string& action) {
  throw Error(Fault::operation, action + ": " + errno_text(errno));
}

}  // namespace souk
