// souk-bench: times jobs through the client library, leaving out the start of a `souk` process.
#include <fmt/format.h>

#include <souk/client.hpp>

#include "agents/job/limits.hpp"
#include "platform/core/error.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr const char* usage =
    "usage: souk-bench run|submit JOBS TASKS PROGRAM [ARGUMENT...]\n"
    "Sends jobs one by one to the node in $SOUK_DIR, and prints the seconds that each took to end or to be\n"
    "accepted.";

void time_jobs(const std::vector<std::string>& words) {
  if (words.size() < 4 || (words[0] != "run" && words[0] != "submit")) throw Error(Fault::input, usage);
  const std::uint64_t jobs = parse_count("JOBS", words[1], 1, limits::open_jobs_at_home);
  const client::Grid grid;
  const HostClock clock;
  for (std::uint64_t turn = 0; turn < jobs; ++turn) {
    const Instant start = clock.now();
    const client::Job job = grid.submit({words.begin() + 3, words.end()}, {{"array", "1-" + words[2]}});
    if (words[0] == "run" && job.wait().state != client::State::done)
      throw Error(Fault::operation, fmt::format("job {} failed", job.id()));
    fmt::print("{}\n", in_seconds(clock.now() - start));
  }
}

}  // namespace
}  // namespace souk

int main(int count, char** arguments) try {
  souk::time_jobs({arguments + 1, arguments + count});
} catch (const std::runtime_error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
