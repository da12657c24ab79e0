#include "tools/cli/commands.hpp"

#include "platform/core/error.hpp"
#include "platform/process/launch.hpp"
#include "tools/cli/reservation_commands.hpp"

namespace souk {
namespace {

/// The simulator is a program of its own, so that no node carries it.
Command sim_command() {
  return {.name = "sim",
          .summary = "Run the real agents on a simulated grid",
          .operands = Operands::unparsed,
          .run = [](const Arguments& arguments) -> int {
            std::vector<std::string> words = arguments.operands;
            words.insert(words.begin(),
                         std::filesystem::read_symlink("/proc/self/exe").replace_filename("souk-sim"));
            execv(words.front().c_str(), pointers_to(words).data());
            throw_errno("cannot run the simulator, " + words.front());
          }};
}

}  // namespace

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  const auto add = [&](const char* group, std::initializer_list<Command> members) {
    for (const Command& command : members) commands.emplace_back(command).group = group;
  };
  add("Everyday", {run_command(), submit_command(), status_command(), wait_command(), logs_command(),
                   cancel_command(), up_command(), down_command()});
  add("Jobs",
      {tasks_command(), fetch_command(), explain_command(), graph_command(), retry_command(), bid_command(),
       forget_command(), reserve_command(), reservations_command(), snakemake_command()});
  add("The grid", {nodes_command(), invite_command(), deploy_command(), node_command(), prices_command(),
                   agents_command(), route_command()});
  add("People", {login_command(), accounts_command(), account_command(), revoke_command()});
  add("Upkeep", {drain_command(), resume_command(), remove_command(), backup_command(), restore_command(),
                 sim_command()});
  return commands;
}

}  // namespace souk
