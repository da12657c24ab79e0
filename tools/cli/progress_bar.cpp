#include "tools/cli/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <tuple>

#include "platform/core/descriptor.hpp"

namespace souk {

ProgressBar::ProgressBar() : is_wanted_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(std::string_view before, std::uint64_t done, std::uint64_t total,
                       std::string_view after) const {
  constexpr std::uint64_t width = 24;
  const std::uint64_t filled = done >= total ? width : done * width / total;
  draw(fmt::format("{} [{:#<{}}{:.<{}}] {}", before, "", filled, "", width - filled, after));
}

void ProgressBar::draw(std::string_view line) const {
  if (!is_wanted_) return;
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  std::ignore = write_all(
      STDERR_FILENO, fmt::format("\r{}\x1b[K", line.substr(0, window.ws_col > 0 ? window.ws_col - 1 : 79)));
}

}  // namespace souk
