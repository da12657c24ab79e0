// Kirchhoff migration of one shot. Each point in the ground gets the sum of what the receivers heard at the
// times when an echo from there would have come. Where there is a reflector, those samples agree.
#include <cmath>

#include "examples/seismic/survey.hpp"

namespace seismic {
namespace {

/// Rays that lean further from the vertical add more noise than signal.
constexpr double least_cosine = 0.5;

/// From the surface to each point, by its distance across in columns and its depth.
struct Rays {
  Panel samples = empty_image();
  Panel weights = empty_image();
};

Rays trace_rays() {
  Rays rays;
  for (int across = 0; across < section_columns; ++across) {
    for (int depth = 1; depth < section_depths; ++depth) {
      const double cells = std::sqrt(across * across + depth * depth);
      rays.samples.trace(across)[depth] = static_cast<float>(cells * cell / velocity / sample_seconds);
      rays.weights.trace(across)[depth] = static_cast<float>(std::max(0.0, depth / cells - least_cosine));
    }
  }
  return rays;
}

Panel migrate(const Panel& gather) {
  const Rays rays = trace_rays();
  Panel image = empty_image();
  image.shot = gather.shot;
  for (int column = 0; column < section_columns; ++column) {
    const int down = std::abs(column - shot_column(gather.shot));
    for (int receiver = 0; receiver < receivers; ++receiver) {
      const int up = std::abs(column - receiver_column(receiver));
      const float* const heard = gather.trace(receiver);
      // Above this depth, one of the two rays leans too far.
      for (int depth = std::max(down, up) / 2; depth < section_depths; ++depth) {
        const float arrival = rays.samples.trace(down)[depth] + rays.samples.trace(up)[depth];
        const int sample = static_cast<int>(arrival);
        if (sample + 1 >= samples) break;
        const float fraction = arrival - static_cast<float>(sample);
        const float echo = heard[sample] + fraction * (heard[sample + 1] - heard[sample]);
        image.trace(column)[depth] += echo * rays.weights.trace(down)[depth] * rays.weights.trace(up)[depth];
      }
    }
  }
  return image;
}

}  // namespace
}  // namespace seismic

int main(int count, char** words) {
  using namespace seismic;
  if (count != 3) fail("usage: migrate GATHER IMAGE");
  Panel gather = empty_gather();
  gather.load(words[1]);
  migrate(gather).save(words[2]);
}
