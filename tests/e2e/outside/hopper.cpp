// Visits the nodes that its arguments name, and prints where it has been.
#include <souk/agent.hpp>
#include <string>
#include <vector>

struct Hopper : souk::Agent {
  std::vector<std::string> stops;
  std::vector<std::string> visited;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& stops& visited;
  }

  void on_start(souk::Context& context, const std::vector<std::string>& arguments) override {
    stops = arguments;
    context.move_to(stops.at(0));
  }

  void on_arrival(souk::Context& context) override {
    visited.push_back(context.node());
    if (visited.size() < stops.size()) return context.move_to(stops[visited.size()]);
    for (const std::string& node : visited) context.print(node + '\n');
    context.finish();
  }
};

SOUK_AGENT(Hopper)
