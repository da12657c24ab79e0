// A line on standard error that is drawn over and over, on a terminal only.
#pragma once

#include <cstdint>
#include <string_view>

#include "platform/core/time.hpp"

namespace souk {

class ProgressBar {
 public:
  static constexpr Duration redraw_interval = 200ms;

  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  bool is_wanted() const { return is_wanted_; }
  void clear() const { draw(""); }
  void show(std::string_view before, std::uint64_t done, std::uint64_t total, std::string_view after) const;

 private:
  void draw(std::string_view line) const;

  bool is_wanted_;
};

}  // namespace souk
