// Sums the squares up to a million, and moves on after each eleventh. Arguments: the nodes to visit.
#include <souk/agent.hpp>

struct Wanderer : souk::Agent {
  std::vector<std::string> route;
  std::uint64_t next = 1;
  std::uint64_t sum = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& route& next& sum;
  }

  void on_start(souk::Context& /*context*/, const std::vector<std::string>& nodes) override { route = nodes; }

  bool step(souk::Context& context) override {
    for (const auto end = next + 90'910; next < end && next <= 1'000'000; ++next) sum += next * next;
    if (next > 1'000'000) {
      context.print(std::to_string(sum) + " after " + std::to_string(context.hops()) + " moves\n");
      context.finish();
    } else if (!route.empty()) {
      context.move_to(route[context.hops() % route.size()]);
    }
    return true;
  }
};

SOUK_AGENT(Wanderer)
