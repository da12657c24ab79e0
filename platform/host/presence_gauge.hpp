// Tells whether someone is using the host: at its keyboard or mouse, on a terminal, or by computing.
#pragma once

#include <cstdint>

#include "platform/host/host_gauge.hpp"

namespace souk {

class PresenceGauge {
 public:
  /// `root` is / but in tests.
  PresenceGauge(const std::filesystem::path& root, std::set<unsigned> cores);

  /// Whether there has been a sign of life since the last call. True the first time.
  bool read();

 private:
  /// A number that changes with each use of an input device.
  std::uint64_t count_input() const;

  std::filesystem::path root_;
  HostGauge load_;
  std::optional<std::uint64_t> input_;
  std::int64_t typed_at_ = 0;
  /// One busy moment is a timer or an update, and no person.
  bool was_busy_ = true;
};

}  // namespace souk
