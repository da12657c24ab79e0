// Which of a user's environment variables travel with a job.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace souk {

using Environment = std::map<std::string, std::string>;

Environment parse_environment(const std::vector<std::string>& assignments);
std::vector<std::string> assignments_of(const Environment& environment);
Environment own_environment();

/// Paths, locale, and conda and virtualenv activation: no token in a shell reaches another machine by
/// default.
Environment travelling_environment();
/// Set for each task by its node, or holding an invitation.
bool is_reserved(const std::string& name);

/// The active conda or virtual environments, each with its Python if it has one here. A node without them
/// would quietly run another Python.
std::vector<std::string> paths_needed_by(const Environment& environment);

}  // namespace souk
