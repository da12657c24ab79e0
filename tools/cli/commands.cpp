#include "tools/cli/commands.hpp"

#include "platform/core/error.hpp"
#include "platform/process/launch.hpp"
#include "tools/cli/reservation_commands.hpp"

namespace souk {
namespace {

/// The simulator and the dashboard are programs of their own, so that no node or other command carries them.
[[noreturn]] void hand_over_to(const std::string& program, std::vector<std::string> words) {
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe").replace_filename(program));
  execv(words.front().c_str(), pointers_to(words).data());
  throw_errno("cannot run " + words.front());
}

Command sim_command() {
  return {.name = "sim",
          .summary = "Run the real agents on a simulated grid",
          .operands = Operands::unparsed,
          .run = [](const Arguments& arguments) -> int { hand_over_to("souk-sim", arguments.operands); }};
}

}  // namespace

Command dashboard_command() {
  return {
      .name = "dashboard",
      .summary = "Serve a live page of the grid, and /metrics, on this host; print its URL",
      .options = {{"port", "PORT", "On 127.0.0.1 (default: any that is free)"},
                  {"token-file", "FILE", "Keep the token there, so that it stays the same from run to run"}},
      .footer =
          "It changes nothing, and shows what your account may see to whoever has the URL.\n\n"
          "Example, for a grid that you reach by ssh:\n"
          "  ssh -t -L 8700:127.0.0.1:8700 HOST souk dashboard --port 8700",
      .run = [](const Arguments& arguments) -> int {
        std::vector<std::string> words;
        for (const auto& [name, values] : arguments.options)
          words.insert(words.end(), {"--" + name, values.back()});
        hand_over_to("souk-dashboard", words);
      }};
}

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
  add("The grid", {nodes_command(), invite_command(), deploy_command(), node_command(), dashboard_command(),
                   prices_command(), events_command(), agents_command(), route_command()});
  add("People", {login_command(), accounts_command(), account_command(), revoke_command()});
  add("Upkeep", {pause_command(), drain_command(), resume_command(), remove_command(), backup_command(),
                 restore_command(), sim_command()});
  return commands;
}

}  // namespace souk
