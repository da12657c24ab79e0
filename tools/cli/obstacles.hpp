// Puts into words what keeps a job off each node, and what would change that.
#pragma once

#include "agents/job/stay.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "tools/client/job_handle.hpp"

namespace souk {

struct Obstacle {
  enum class Sort { none, unfit, lost, closed, files, architecture };
  Sort sort = Sort::none;
  /// To follow the node's name in a sentence.
  std::string why;
  std::string remedy;
};

Obstacle obstacle_at(const Census::Entry& node, const Needs& needs, const Stay& stay);

/// Says so if no node fits the job. It is only advice, so it never fails. At submission it also names the
/// nodes that the job's directory or environment leaves out, and makes do with a recent census, for speed.
void advise_on_placement(Connection& connection, const JobHandle& job, const Needs& needs, bool at_submission,
                         const Stay& stay = {});

}  // namespace souk
