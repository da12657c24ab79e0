// How much may be on its way from one holder: enough to fill the link, and too little to delay other mail.
#pragma once

#include <algorithm>
#include <cstdint>

#include "platform/core/time.hpp"

namespace souk {

class TransferWindow {
 public:
  std::uint64_t size() const { return size_; }
  std::uint64_t request_size() const { return std::min(size_ / 4, largest_request); }
  /// How long to wait for an answer before asking again.
  Duration patience() const { return patience_; }

  /// Answers that take longer than the quickest did have stood in a queue, as other mail must have.
  void answered(std::uint64_t bytes, Duration round_trip) {
    quickest_ = std::min(quickest_, round_trip);
    if (round_trip < quickest_ + tolerated_delay) size_ = std::min(size_ + bytes, largest);
    if (round_trip > quickest_ + 2 * tolerated_delay)
      size_ = std::max(size_ - std::min(size_, bytes / 2), smallest);
    patience_ = std::clamp(4 * round_trip, least_patience, most_patience);
  }

  void lost() { size_ = std::max(size_ / 2, smallest); }
  void timed_out() {
    size_ = smallest;
    patience_ = std::min(2 * patience_, most_patience);
  }

 private:
  static constexpr std::uint64_t smallest = 32 << 10;
  static constexpr std::uint64_t largest = 8 << 20;
  static constexpr std::uint64_t largest_request = 256 << 10;
  static constexpr Duration tolerated_delay = 50ms;
  static constexpr Duration least_patience = 1s;
  static constexpr Duration most_patience = 3s;

  std::uint64_t size_ = 4 * smallest;
  Duration quickest_ = 1h;
  Duration patience_ = least_patience;
};

}  // namespace souk
