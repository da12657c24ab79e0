#include "agents/resource/speedometer.hpp"

#include <algorithm>
#include <cmath>

#include "platform/host/host_protocol.hpp"
#include "platform/membership/membership_protocol.hpp"

namespace souk {
namespace {

/// Speeds within this factor count as the same.
constexpr double speed_noise = 1.2;
/// The first job goes first.
constexpr Duration first_measure_delay = 1s;
/// The waits between them double from a minute.
constexpr int most_measures = 10;
/// A busy host may seem slow for a while, so it takes this many to lower a remembered speed.
constexpr int measures_to_lower = 5;

}  // namespace

double speed_among_peers(const Roster& roster) {
  const double own = roster.own().speed;
  if (own <= 0) return 1;
  const auto is_alike = [&](double speed) {
    return speed * speed_noise >= own && speed <= own * speed_noise;
  };
  // Nodes that have not been measured count as usual, and must not look different for that.
  if (is_alike(1)) return 1;
  const std::vector<NodeId>& nodes = roster.current();
  const auto peer =
      std::ranges::find_if(nodes, [&](NodeId node) { return is_alike(roster.find(node)->speed); });
  return peer == nodes.end() ? own : roster.find(*peer)->speed;
}

void Speedometer::receive(Context& context, const Envelope& envelope) {
  dispatch<CoreSpeed>(envelope, [&](const CoreSpeed& measured) {
    best_ = std::max(best_, std::round(100 * measured.speed) / 100);
    const double known = context.roster().own().speed;
    const double margin = std::sqrt(speed_noise);
    const bool is_news = best_ > known * margin || (measures_ >= measures_to_lower && best_ < known / margin);
    if (is_news && !context.disk_is_full())
      context.notify(context.local(kinds::membership), DeclareSpeed{best_});
  });
}

void Speedometer::settle(Context& context) {
  const Roster& roster = context.roster();
  if (std::exchange(roster_seen_, roster.digest()) != roster.digest()) speed_ = speed_among_peers(roster);
  if (!measure_at_) measure_at_ = context.now() + first_measure_delay;
  if (context.now() >= *measure_at_) {
    context.notify(context.local(kinds::host), MeasureSpeed{});
    measure_at_ = ++measures_ < most_measures ? context.now() + 30s * (1 << measures_) : never;
  }
  context.wake_at(*measure_at_);
}

}  // namespace souk
