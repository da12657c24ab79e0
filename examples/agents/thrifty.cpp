// Works for a number of steps, and bids just enough to match its rivals. Arguments: STEPS LEAST_BID
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <souk/agent.hpp>
#include <string>
#include <vector>

struct Thrifty : souk::Agent {
  std::uint64_t steps_left = 0;
  double least_bid = 0;
  double value = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& steps_left& least_bid& value;
  }

  void on_start(souk::Context& /*context*/, const std::vector<std::string>& arguments) override {
    steps_left = std::stoull(arguments.at(0));
    least_bid = std::stod(arguments.at(1));
  }

  std::optional<double> bid(const souk::Market& market) const override {
    return std::max({market.rivals, market.floor, least_bid});
  }

  bool step(souk::Context& context) override {
    for (int round = 0; round < 10'000; ++round) value = std::cos(value);
    if (--steps_left > 0) return true;
    context.print(std::to_string(value) + "\n");
    context.finish();
    return false;
  }
};

SOUK_AGENT(Thrifty)
