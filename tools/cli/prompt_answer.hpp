// For programs that call `souk`, and must have an answer soon whatever state the grid is in.
#pragma once

#include <functional>
#include <string>

#include "platform/core/time.hpp"

namespace souk {

/// Prints what `answer` returns, or `fallback` if it throws or takes too long, and exits with status 0.
[[noreturn]] void answer_within(Duration limit, const std::function<std::string()>& answer,
                                const std::string& fallback);

}  // namespace souk
