// Writes a manifest into a user's directory. Both functions throw Error, naming the file.
#pragma once

#include <functional>

#include "platform/content/tree.hpp"

namespace souk {

/// Writes an entry's content from `offset` on, to that place in the open file.
using Filler = std::function<void(const ManifestEntry& entry, int file, std::uint64_t offset)>;

/// The entries that the directory does not hold exactly.
Manifest outdated_in(Tree& tree, const Manifest& files);

/// Each file appears whole, checked and on disk, and none outside the directory. After a crash, a file that
/// was partly written is taken up where it stopped.
void write_into(Tree& tree, const Manifest& files, const Filler& fill);

}  // namespace souk
