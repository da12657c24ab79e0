// What clients ask about a job's staged outputs.
#pragma once

#include "agents/job/task_numbers.hpp"
#include "platform/content/manifest.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// To a request agent. Answered by OutputList.
struct ListOutputs {
  TaskIndex from = 0;
  SOUK_MESSAGE(ListOutputs, from)
};

struct OutputList {
  /// The outputs of some tasks that are done, in task order. Their content is on the node that answers.
  std::vector<ManifestEntry> entries;
  std::optional<TaskIndex> next;
  /// Whether the home writes this job's outputs into its directory itself.
  bool delivered = false;
  SOUK_MESSAGE(OutputList, entries, next, delivered)
};

}  // namespace souk
