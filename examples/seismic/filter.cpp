// A band-pass filter. It keeps the echoes, and removes the slow ground roll below them and the hiss above.
#include <cmath>
#include <numbers>

#include "examples/seismic/survey.hpp"

namespace seismic {
namespace {

constexpr double lowest_hertz = 16;
constexpr double highest_hertz = 65;
constexpr int reach = 50;

/// The difference of two ideal low-pass filters, in a Hann window. It is symmetric, so it shifts no echo.
std::vector<double> band_pass() {
  std::vector<double> kernel;
  for (int sample = -reach; sample <= reach; ++sample) {
    const double angle = std::numbers::pi * sample;
    const auto low_pass = [&](double hertz) {
      const double band = 2 * hertz * sample_seconds;
      return sample == 0 ? band : std::sin(band * angle) / angle;
    };
    kernel.push_back((low_pass(highest_hertz) - low_pass(lowest_hertz)) * (1 + std::cos(angle / reach)) / 2);
  }
  return kernel;
}

}  // namespace
}  // namespace seismic

int main(int count, char** words) {
  using namespace seismic;
  if (count != 3) fail("usage: filter GATHER FILTERED");
  Panel gather = empty_gather();
  gather.load(words[1]);
  convolve(gather, band_pass()).save(words[2]);
}
