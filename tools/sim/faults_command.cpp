#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/sim/commands.hpp"
#include "tools/sim/faults/trial.hpp"

namespace souk::sim {
namespace {

int faults(const Arguments& arguments) {
  const std::uint64_t first = seed_of(arguments);
  const std::string usual_count = arguments.has("seed") ? "1" : "100";
  const std::uint64_t seeds =
      parse_count("--seeds", arguments.value("seeds").value_or(usual_count), 1, 100'000'000);
  if (arguments.has("trace") && seeds > 1)
    throw Error(Fault::input, "--trace follows one seed; give --seed alone");
  const Verdict verdict = arguments.has("trace")
                              ? run_trial(first, [](const std::string& line) { notice(line); })
                              : run_trials(first, seeds);
  const std::string digest = fmt::format("{:016x}", verdict.digest);
  if (arguments.has("json")) {
    const auto& breach = verdict.breach;
    print(dump({{"seeds", seeds},
                {"first_seed", first},
                {"failed_seed", breach ? Json(breach->seed) : Json()},
                {"failure", breach ? Json(breach->what) : Json()},
                {"events", verdict.events},
                {"digest", digest},
                {"counters", verdict.tallies}}) +
          '\n');
  } else if (!verdict.breach) {
    TextTable table({"COUNT", "OF"});
    for (const auto& [name, count] : verdict.tallies) table.add({std::to_string(count), name});
    table.flush();
    print(fmt::format("{} from {} kept every promise, in {} events with digest {}\n", count_of(seeds, "seed"),
                      first, verdict.events, digest));
  }
  if (!verdict.breach) return 0;
  throw Error(
      Fault::operation,
      fmt::format("seed {0} broke a promise: {1}; replay it with `souk sim faults --seed {0} --trace`",
                  verdict.breach->seed, verdict.breach->what));
}

}  // namespace

Command faults_command() {
  return {.name = "faults",
          .group = "Experiments",
          .summary = "Run jobs through crashes, partitions and full disks, and check the promises",
          .options = {{"seeds", "N", "How many trials to run (default 100, or 1 with --seed)"},
                      {"seed", "N", "The first trial's seed (default 1)"},
                      {"trace", "", "Tell the story of one trial"},
                      json_option()},
          .footer = "Exits 1 with the lowest seed that broke a promise. A seed always gives the same trial.",
          .run = faults};
}

}  // namespace souk::sim
