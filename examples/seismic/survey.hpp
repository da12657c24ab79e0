// What the four programs share: the survey's geometry, and the files that pass between them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

namespace seismic {

/// Metres a second, everywhere in the ground.
inline constexpr double velocity = 2000;
/// The section is a grid of square cells, of this many metres.
inline constexpr double cell = 5;
inline constexpr int section_columns = 600;
inline constexpr int section_depths = 260;

/// Receivers and shots stand on the surface, evenly spaced.
inline constexpr int receivers = 120;
inline constexpr int shots = 24;
inline constexpr int samples = 1000;
inline constexpr double sample_seconds = 0.002;

inline int receiver_column(int receiver) { return (2 * receiver + 1) * section_columns / (2 * receivers); }
inline int shot_column(int shot) { return (2 * shot - 1) * section_columns / (2 * shots); }

[[noreturn]] inline void fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(1);
}

/// Traces side by side: what the receivers heard of one shot, or the columns of its image.
struct Panel {
  std::int32_t shot = 0;
  int length = 0;
  std::vector<float> values;

  float* trace(int index) { return &values[static_cast<std::size_t>(index) * length]; }
  const float* trace(int index) const { return &values[static_cast<std::size_t>(index) * length]; }
  std::streamsize bytes() const { return static_cast<std::streamsize>(values.size() * sizeof(float)); }

  void save(const std::string& path) const {
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(&shot), sizeof shot);
    file.write(reinterpret_cast<const char*>(values.data()), bytes());
    if (!file.flush()) fail("cannot write " + path);
  }

  void load(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    file.read(reinterpret_cast<char*>(&shot), sizeof shot);
    file.read(reinterpret_cast<char*>(values.data()), bytes());
    if (!file || file.get() != EOF || shot < 1 || shot > shots)
      fail(path + " is missing, or of another kind");
  }
};

inline Panel empty_gather() { return {0, samples, std::vector<float>(std::size_t{receivers} * samples)}; }
inline Panel empty_image() {
  return {0, section_depths, std::vector<float>(std::size_t{section_columns} * section_depths)};
}

/// Convolves each trace with a kernel of odd length, whose middle is at time zero.
inline Panel convolve(const Panel& gather, const std::vector<double>& kernel) {
  Panel result = gather;
  const int reach = static_cast<int>(kernel.size()) / 2;
  for (int receiver = 0; receiver < receivers; ++receiver) {
    const float* const trace = gather.trace(receiver);
    for (int sample = 0; sample < samples; ++sample) {
      double sum = 0;
      for (int other = std::max(0, sample - reach); other <= std::min(samples - 1, sample + reach); ++other)
        sum += trace[other] * kernel[sample - other + reach];
      result.trace(receiver)[sample] = static_cast<float>(sum);
    }
  }
  return result;
}

}  // namespace seismic
