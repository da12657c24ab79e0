// The commands that book cores ahead.
#pragma once

#include "tools/cli/commands.hpp"

namespace souk {

Command reserve_command();
Command reservations_command();

}  // namespace souk
