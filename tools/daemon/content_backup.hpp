// The part of a backup that is not in the store: the files that jobs have pinned.
#pragma once

#include "tools/client/state_directory.hpp"

namespace souk {

/// Adds to `copy` the content that the store there says is pinned. Throws Error.
void copy_pinned_content(const StateDirectory& original, const StateDirectory& copy);

}  // namespace souk
