// The commands of `souk`, each made by the file that implements it.
#pragma once

#include "tools/cli/command_line.hpp"
#include "tools/client/connection.hpp"

namespace souk {

/// In the order of the help: everyday commands first.
std::vector<Command> all_commands();

Command run_command();
Command submit_command();
Command retry_command();
Command wait_command();
Command logs_command();
Command fetch_command();
Command bid_command();
Command cancel_command();
Command forget_command();
Command status_command();
Command tasks_command();
Command explain_command();
Command graph_command();
Command up_command();
Command down_command();
Command node_command();
Command deploy_command();
Command snakemake_command();
Command invite_command();
Command login_command();
Command accounts_command();
Command account_command();
Command revoke_command();
Command backup_command();
Command restore_command();
Command drain_command();
Command pause_command();
Command resume_command();
Command remove_command();
Command nodes_command();
Command agents_command();
Command prices_command();
Command events_command();
Command dashboard_command();
Command route_command();

inline StateDirectory directory_of(const Arguments& arguments) {
  return StateDirectory::chosen(arguments.value("dir"));
}
inline Option json_option() { return {"json", "", "Print JSON"}; }

}  // namespace souk
