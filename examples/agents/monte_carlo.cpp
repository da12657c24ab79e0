// Estimates pi, and leaves any node that gets dear. Arguments: STEPS MOST_PRICE
#include <cstdint>
#include <random>
#include <souk/agent.hpp>
#include <string>
#include <vector>

struct MonteCarlo : souk::Agent {
  static constexpr int darts_a_step = 10'000;

  std::uint64_t steps = 0;
  std::uint64_t done = 0;
  std::uint64_t hits = 0;
  double most_price = 0;
  /// After a search in vain it works for a while before it looks again.
  std::uint64_t settled_until = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& steps& done& hits& most_price& settled_until;
  }

  void on_start(souk::Context& /*context*/, const std::vector<std::string>& arguments) override {
    steps = std::stoull(arguments.at(0));
    most_price = std::stod(arguments.at(1));
  }

  bool step(souk::Context& context) override {
    if (context.market().price > most_price && done >= settled_until) {
      context.move_where({.max_price = most_price});
      return true;
    }
    std::mt19937_64 random(context.self().task << 32 | done);
    std::uniform_real_distribution<double> place;
    for (int dart = 0; dart < darts_a_step; ++dart) {
      const double x = place(random);
      const double y = place(random);
      hits += x * x + y * y < 1 ? 1 : 0;
    }
    if (++done < steps) return true;
    const double pi = 4.0 * static_cast<double>(hits) / static_cast<double>(steps * darts_a_step);
    context.print(std::to_string(pi) + " on " + context.node() + "\n");
    context.finish();
    return false;
  }

  void on_stuck(souk::Context& /*context*/, std::string_view /*reason*/) override {
    settled_until = done + 1000;
  }
};

SOUK_AGENT(MonteCarlo)
