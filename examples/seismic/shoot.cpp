// Fires one shot over a made-up earth, and records what the receivers hear: echoes, ground roll and noise.
#include <cmath>
#include <numbers>
#include <random>

#include "examples/seismic/survey.hpp"

namespace seismic {
namespace {

constexpr double source_hertz = 30;
constexpr double ground_roll_hertz = 4;
constexpr double ground_roll_velocity = 600;

struct Scatterer {
  double x;
  double depth;
  double strength;
};

/// Each reflector is a row of points that scatter the wave, as Huygens has it.
std::vector<Scatterer> earth() {
  const auto bell = [](double x, double middle, double width) {
    return std::exp(-std::pow((x - middle) / width, 2));
  };
  std::vector<Scatterer> points;
  for (int column = 0; column < section_columns; ++column) {
    const double x = column * cell;
    points.push_back({x, 170 + 0.07 * x, 1});                   // a dipping bed
    points.push_back({x, 450 + 190 * bell(x, 1000, 380), -1});  // a trough
    points.push_back({x, 900 - 230 * bell(x, 2050, 420), 1});   // a dome
    points.push_back({x, x < 1400 ? 1050.0 : 1140.0, 1});       // a bed that a fault has broken
  }
  return points;
}

double ricker(double hertz, double seconds) {
  const double phase = std::pow(std::numbers::pi * hertz * seconds, 2);
  return (1 - 2 * phase) * std::exp(-phase);
}

Panel echoes_of(int shot) {
  Panel spikes = empty_gather();
  spikes.shot = shot;
  for (const Scatterer& point : earth()) {
    const auto distance_to = [&](int column) {
      return std::sqrt(std::pow(point.x - column * cell, 2) + point.depth * point.depth);
    };
    const double down = distance_to(shot_column(shot));
    for (int receiver = 0; receiver < receivers; ++receiver) {
      const double up = distance_to(receiver_column(receiver));
      const double arrival = (down + up) / velocity / sample_seconds;
      const int sample = static_cast<int>(arrival);
      if (sample + 1 >= samples) continue;
      const double amplitude = 100 * point.strength / std::sqrt(down * up);
      spikes.trace(receiver)[sample] += static_cast<float>(amplitude * (sample + 1 - arrival));
      spikes.trace(receiver)[sample + 1] += static_cast<float>(amplitude * (arrival - sample));
    }
  }
  std::vector<double> wavelet;
  for (int sample = -20; sample <= 20; ++sample)
    wavelet.push_back(ricker(source_hertz, sample * sample_seconds));
  return convolve(spikes, wavelet);
}

void add_noise(Panel& gather) {
  // The standard fixes this generator's numbers, but not those of its distributions.
  std::mt19937 random(gather.shot);
  for (int receiver = 0; receiver < receivers; ++receiver) {
    const double offset = std::abs(receiver_column(receiver) - shot_column(gather.shot)) * cell;
    for (int sample = 0; sample < samples; ++sample) {
      const double late = sample * sample_seconds - offset / ground_roll_velocity;
      const double roll = std::abs(late) < 0.4 ? 20 * ricker(ground_roll_hertz, late) : 0;
      const double hiss = 4 * (static_cast<double>(random()) / std::mt19937::max() - 0.5);
      gather.trace(receiver)[sample] += static_cast<float>(roll + hiss);
    }
  }
}

}  // namespace
}  // namespace seismic

int main(int count, char** words) {
  using namespace seismic;
  const long shot = count == 3 ? std::strtol(words[1], nullptr, 10) : 0;
  if (shot < 1 || shot > shots)
    fail("usage: shoot NUMBER GATHER, with a number from 1 to " + std::to_string(shots));
  Panel gather = echoes_of(static_cast<int>(shot));
  add_noise(gather);
  gather.save(words[2]);
}
