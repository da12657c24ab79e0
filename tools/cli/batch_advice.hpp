// Puts a gateway's state into words and into JSON.
#pragma once

#include "tools/cli/json_output.hpp"
#include "tools/cli/obstacles.hpp"

namespace souk {

/// These two follow the gateway's name in a sentence.
std::string describe(const BatchState& batch);
std::string describe_trouble(const BatchState& batch);
/// Those sentences, to go below a table.
void print_batch(const std::string& gateway, const BatchState& batch);
/// Null for a node that is no gateway.
Json json_of_batch(const std::optional<BatchState>& batch);

/// As `obstacle_at`, for the pilots of a gateway.
Obstacle obstacle_to_pilots(const Census::Entry& gateway, const Needs& needs, const Stay& stay);

}  // namespace souk
