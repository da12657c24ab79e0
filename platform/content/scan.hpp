// Finds the files that patterns match on a real file system, and hashes them.
#pragma once

#include <functional>
#include <map>

#include "platform/content/manifest.hpp"

namespace souk {

struct ScannedTree {
  Manifest manifest;
  /// A path at which each content was found: relative to the directory that was scanned, or absolute.
  std::map<Blob, std::string> origins;
};

/// Told how many bytes are done, of how many. It may throw.
using Progress = std::function<void(std::uint64_t done, std::uint64_t total)>;

/// A user's inputs. A match outside the directory is entered under its last name, so `/data/ref` becomes
/// `ref`: see `workspace_name`. A link that a pattern matches is followed. One that lies in a matched
/// directory stays a link, and must not lead out of that. Throws Error, naming the file.
ScannedTree scan_inputs(const std::string& directory, const std::vector<std::string>& patterns,
                        const Progress& progress = {});

/// The paths that a pattern matches, as it spells them, without what lies below them.
std::vector<std::string> find_matches(const std::string& directory, const std::string& pattern);

/// A task's outputs, in the same way, except that nothing outside the directory is ever looked at.
ScannedTree scan_outputs(const std::string& directory, const std::vector<std::string>& patterns);

}  // namespace souk
