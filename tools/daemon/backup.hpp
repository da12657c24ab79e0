// Backups: a tar file of the stores of a directory's nodes, each a consistent copy, with their pinned
// files and what `up` remembers.
#pragma once

#include "tools/client/state_directory.hpp"

namespace souk {

/// The nodes may be running. Throws Error, and then leaves any earlier file as it was.
void back_up(const StateDirectory& directory, const std::filesystem::path& file);

/// Only into a directory that holds no node. Throws Error.
void restore(const StateDirectory& directory, const std::filesystem::path& file);

}  // namespace souk
