// Visits every node that will have it, and counts the lines and bytes of a file on each. Argument: PATH
// NODE in the path stands for the node's name.
#include <algorithm>
#include <fstream>
#include <souk/agent.hpp>
#include <string>
#include <vector>

struct Tour : souk::Agent {
  std::string path;
  std::vector<std::string> nodes_left;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& path& nodes_left;
  }

  void on_start(souk::Context& context, const std::vector<std::string>& arguments) override {
    path = arguments.at(0);
    context.ask_prices();
  }

  void on_prices(souk::Context& context, const std::vector<souk::Quote>& quotes) override {
    for (const souk::Quote& quote : quotes) nodes_left.push_back(quote.node);
    std::sort(nodes_left.rbegin(), nodes_left.rend());
    go_on(context);
  }

  void on_arrival(souk::Context& context) override {
    // It may also arrive because a node had to let it go.
    if (nodes_left.empty()) return;
    if (context.node() == nodes_left.back()) report(context, summary_on(context.node()));
    go_on(context);
  }

  void on_stuck(souk::Context& context, std::string_view reason) override {
    report(context, std::string(reason));
    go_on(context);
  }

  std::string summary_on(const std::string& node) const {
    std::string name = path;
    if (const std::size_t at = name.find("NODE"); at != std::string::npos) name.replace(at, 4, node);
    std::ifstream file(name);
    if (!file) return "no such file";
    std::size_t lines = 0;
    std::size_t bytes = 0;
    for (char next = 0; file.get(next); ++bytes) lines += next == '\n' ? 1 : 0;
    return std::to_string(lines) + " lines, " + std::to_string(bytes) + " bytes";
  }

  void report(souk::Context& context, const std::string& finding) {
    context.print(nodes_left.back() + ": " + finding + "\n");
    nodes_left.pop_back();
  }

  void go_on(souk::Context& context) {
    nodes_left.empty() ? context.finish() : context.move_to(nodes_left.back());
  }
};

SOUK_AGENT(Tour)
