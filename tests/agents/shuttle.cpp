// The benchmark's agent. Without arguments it does nothing. With one it prints that, and fails if it ends in
// 0000. With BYTES MOVES NODE NODE it goes back and forth with that much state, and prints the seconds that a
// move took.
#include <chrono>
#include <souk/agent.hpp>

struct Shuttle : souk::Agent {
  /// These start the processes, and are not timed.
  static constexpr std::uint64_t first_moves = 10;

  std::string cargo;
  std::vector<std::string> nodes;
  std::uint64_t moves = 0;
  std::uint64_t made = 0;
  double began = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& cargo& nodes& moves& made& began;
  }

  void on_start(souk::Context& context, const std::vector<std::string>& arguments) override {
    if (arguments.empty()) return context.finish();
    if (arguments.size() == 1) {
      context.print(arguments[0] + '\n');
      return context.finish(arguments[0].ends_with("0000") ? 1 : 0);
    }
    cargo.assign(std::stoull(arguments.at(0)), 'x');
    moves = std::stoull(arguments.at(1));
    nodes = {arguments.at(2), arguments.at(3)};
    context.move_to(nodes[0]);
  }

  /// Both nodes are on one host, and share its clock.
  void on_arrival(souk::Context& context) override {
    const double now =
        std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    if (++made == first_moves) began = now;
    if (made < first_moves + moves) return context.move_to(nodes[made % 2]);
    std::ostringstream seconds;
    seconds << (now - began) / static_cast<double>(moves);
    context.print(seconds.str());
    context.finish();
  }
};

SOUK_AGENT(Shuttle)
