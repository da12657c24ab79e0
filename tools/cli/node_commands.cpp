// The commands that start, stop and save this host's nodes: up, down, node, backup and restore.
#include "tools/cli/node_commands.hpp"

#include <fmt/format.h>

#include "platform/net/listen_address.hpp"
#include "platform/process/private_directory.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/environment.hpp"
#include "tools/daemon/background.hpp"
#include "tools/daemon/backup.hpp"
#include "tools/daemon/config_file.hpp"
#include "tools/daemon/daemon.hpp"

namespace souk {
namespace {

std::vector<Option> node_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"name", "NAME", "The node's name in the grid (default: the host's)"},
       {"listen", "HOST:PORT",
        "Accept other hosts here, as in 0.0.0.0:7700; without it the node only dials out"},
       {"join", "INVITATION", "Join the grid that made this; $SOUK_JOIN does the same and stays out of ps"},
       {"cluster", "PATH", "The node's cluster, such as eu/lab1 (default: default)"},
       {"cpus", "N", "Cores to sell; 0 sells none (default: all that it may use)"},
       {"mem", "SIZE", "Memory to sell, such as 16G (default: what it may use, less headroom)"},
       {"gpus", "LIST", "GPUs to sell, such as 0,1, or none (default: all that it may use)"},
       {"when-idle", "D", "Run tasks only once nobody has used this machine for D"},
       {"priority", "low|normal",
        "Whether tasks give way to other work (default: low; normal in a batch job)"},
       {"share-path", "DIR", "Show this folder of programs or data, read-only, in guests' sandboxes", true},
       {"label", "KEY=VALUE", "A label that jobs can --require", true},
       {"cache", "SIZE", "Disk for staged files that no job needs now (default 10G)"},
       {"lease", "D", "How long tasks run on without word from their job's home (default 30s)"},
       {"booking-share", "SHARE", "How much of the node can be booked ahead, from 0 to 1 (default 0.75)"},
       {"floor-price", "P", "The least that a core-hour sells for, in credits, or auto (default 0)"},
       {"only-account", "NAME", "Run tasks only for the accounts named", true},
       {"speed", "X", "How fast its cores are, where 1 is usual (default: measured)"},
       {"lifetime", "D", "Leave after this long, and take only tasks that should end by then"},
       {"idle-exit", "D", "Leave after this long without a task"},
       {"gateway", "SYSTEM",
        "Sell a slurm or htcondor pool, by submitting pilots: nodes that run as its jobs"},
       {"pilots", "N", "The most pilots at once, queued or running (default 4)"},
       {"pilot-cpus", "N", "Cores for each pilot (default 1)"},
       {"pilot-mem", "SIZE", "Memory for each pilot (default: the batch system's)"},
       {"pilot-gpus", "N", "GPUs for each pilot (default 0)"},
       {"pilot-lifetime", "D", "A pilot's time limit (default 1h)"},
       {"pilot-idle-exit", "D", "How long a pilot stays without a task (default 1m)"},
       {"pilot-program", "PATH", "Where compute nodes have souk (default: where it is here)"},
       {"pilot-dir", "DIR",
        "For pilots' logs; Slurm's compute nodes must see it (default: in the state directory)"},
       {"batch-option", "KEY=VALUE", "An option for pilots' jobs, such as partition=short", true},
       {"config", "FILE", "Read these options from a TOML file; the command line overrides it"}});
  return options;
}

int up(const Arguments& arguments) {
  const StateDirectory directory = directory_of(arguments);
  const Started started = bring_up(directory, settings_from(arguments),
                                   arguments.has("reset") ? Remembered::forget : Remembered::keep);
  if (const std::size_t known = directory.existing_siblings().size() + 1; known > started.nodes) {
    notice(fmt::format("left {} from before stopped, which shows as lost; `souk up --nodes {}` starts all",
                       count_of(known - started.nodes, "node"), known));
  }
  notice(fmt::format("{} {} {}up", count_of(started.nodes, "node"), started.nodes == 1 ? "is" : "are",
                     started.new_ones == 0 ? "already " : ""));
  return 0;
}

int down(const Arguments& arguments) {
  const std::uint32_t stopped = bring_down(directory_of(arguments));
  notice(stopped == 0 ? "no node was running" : fmt::format("stopped {}", count_of(stopped, "node")));
  return 0;
}

int node(const Arguments& arguments) {
  const std::optional<std::string> background_name = arguments.value("background");
  Descriptor report(background_name ? report_descriptor : -1);
  const auto tell_starter = [&](std::string_view words) {
    if (report) std::ignore = write_all(report.get(), words);
    report.reset();
  };
  try {
    NodeOptions options = interpret(settings_from(arguments));
    options.is_throwaway = arguments.has("throwaway");
    if (options.nodes > 1) throw Error(Fault::input, "`souk node` runs one node; use `souk up` for several");
    std::optional<PrivateDirectory> throwaway;
    if (options.is_throwaway) {
      if (options.invitation.empty() || arguments.has("dir"))
        throw Error(Fault::input,
                    "--throwaway needs an invitation, in SOUK_JOIN or --join, and takes no --dir");
      throwaway.emplace(std::filesystem::absolute(std::filesystem::temp_directory_path()));
    }
    const StateDirectory directory = throwaway ? StateDirectory(throwaway->path()) : directory_of(arguments);
    check_not_logged_in(directory, options);
    const std::string remembered = directory.file(StateDirectory::remembered_options);
    if (!background_name && !arguments.has("config") && std::filesystem::exists(remembered) &&
        !directory.running_node())
      notice(fmt::format("not using the options that `souk up` remembers; for those, add --config {}",
                         remembered));
    run_node(directory, options, background_name.value_or(host_name()), [&] { tell_starter(ready_word); });
  } catch (const std::exception& error) {
    tell_starter(error.what());
    throw;
  }
  return 0;
}

int backup(const Arguments& arguments) {
  if (directory_of(arguments).uses_login())
    throw Error(Fault::input, "a login has no node to back up; run this in a node's state directory");
  back_up(directory_of(arguments), arguments.operands.front());
  notice(fmt::format("wrote {}; it holds secret keys, so keep it private", arguments.operands.front()));
  return 0;
}

int restore_backup(const Arguments& arguments) {
  restore(directory_of(arguments), arguments.operands.front());
  notice("restored; `souk up` starts it, once the node that it was taken from is gone for good");
  return 0;
}

}  // namespace

Settings settings_from(const Arguments& arguments) {
  Settings settings;
  if (const auto path = arguments.value("config")) settings = read_config(*path);
  const std::string invitation = own_environment()["SOUK_JOIN"];
  if (!invitation.empty()) settings.push_back({"join", invitation, "SOUK_JOIN"});
  for (const auto& [key, values] : arguments.options) {
    if (key == "config" || key == "dir" || key == "background" || key == "reset" || key == "throwaway")
      continue;
    for (const std::string& value : values) settings.push_back({key, value, "--" + key});
  }
  return settings;
}

Command up_command() {
  return {.name = "up",
          .summary = "Start a node on this machine, in the background",
          .options =
              node_options({{"nodes", "N", "Start N nodes, named n1, n2 and so on, each with these options"},
                            {"reset", "", "Forget the remembered options, and use only those given now"}}),
          .footer =
              "The options are remembered for next time, in up.toml in the state directory.\n\n"
              "Example:\n  first$  souk up --listen 0.0.0.0:7700 && souk invite\n  second$ souk up --join "
              "INVITATION",
          .run = up};
}

Command down_command() {
  return {.name = "down",
          .summary = "Stop this machine's nodes; their jobs go on at the next `souk up`",
          .run = down};
}

Command node_command() {
  return {
      .name = "node",
      .summary = "Run one node in the foreground, for systemd or a batch system",
      .options = node_options({{"throwaway", "", "Keep its state in $TMPDIR, and only while it runs"},
                               {"background", "NAME", ""}}),
      .footer =
          "A restart needs no new invitation. SIGTERM stops the node in good order: its tasks checkpoint\n"
          "if they can, and run again elsewhere.",
      .run = node};
}

Command backup_command() {
  return {.name = "backup",
          .summary = "Save this machine's keys and jobs to a file, while its nodes run",
          .operands = Operands::one,
          .operand_name = "FILE",
          .run = backup};
}

Command restore_command() {
  return {.name = "restore",
          .summary = "Fill an empty state directory from a backup",
          .operands = Operands::one,
          .operand_name = "FILE",
          .run = restore_backup};
}

}  // namespace souk
