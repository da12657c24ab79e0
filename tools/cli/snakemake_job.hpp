// Turns a job script that Snakemake wrote into the arguments of `souk submit`.
#pragma once

#include <string>

#include "tools/client/arguments.hpp"

namespace souk {

/// What the rule declares overrides the options in `defaults`. Throws Error.
Arguments snakemake_job(const std::string& script, Arguments defaults);

}  // namespace souk
