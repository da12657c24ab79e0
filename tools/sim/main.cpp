#include "platform/core/log.hpp"
#include "tools/sim/commands.hpp"

int main(int count, char** words) {
  souk::set_log_threshold(souk::Severity::silent);
  return souk::run_command_line(
      "souk sim", "Runs the real agents on a virtual network, disk and clock.",
      {souk::sim::faults_command(), souk::sim::routing_command(), souk::sim::workflow_command(),
       souk::sim::planning_command(), souk::sim::feed_command(), souk::sim::market_command(),
       souk::sim::predict_command(), souk::sim::reserve_command(), souk::sim::forecast_command()},
      {words + 1, words + count});
}
