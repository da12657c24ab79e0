// Gives a shell script its placeholders' values, in such a way that the shell never reads them as code.
#pragma once

#include <string_view>

#include "agents/job/placeholders.hpp"

namespace souk {

/// One word of a POSIX shell that stands for exactly this text.
Bytes shell_quote(std::string_view text);

/// The values are assigned to variables at the start, and each placeholder becomes a use of one, quoted as
/// its place needs. So a place that is misjudged can at worst split a value into words.
Bytes fill_in_script(std::string_view script, const TaskValues& values);

}  // namespace souk
