// Lends each of a node's GPUs to one run at a time.
#pragma once

#include <optional>

#include "platform/host/gpus.hpp"
#include "platform/process/process_protocol.hpp"
#include "platform/process/run_key.hpp"

namespace souk {

class GpuRack {
 public:
  explicit GpuRack(std::vector<Gpu> gpus) : gpus_(std::move(gpus)), holders_(gpus_.size()) {}

  /// Writes the run's GPUs into its order. Returns false if too few are free, and throws Error if there are
  /// too few at all.
  bool lend(const RunKey& run, StartProcess& order);
  /// Returns true if it had any.
  bool take_back(const RunKey& run);

 private:
  std::vector<Gpu> gpus_;
  std::vector<std::optional<RunKey>> holders_;
};

}  // namespace souk
