#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/client/quantities.hpp"
#include "tools/dashboard/access.hpp"
#include "tools/dashboard/website.hpp"

namespace souk::dashboard {
namespace {

int run_dashboard(const Arguments& arguments) {
  const std::uint16_t wanted_port = parse_count("--port", arguments.value("port").value_or("0"), 0, 65'535);
  Connection connection(directory_of(arguments));
  // With the roster, the events go on through another node while this one is down.
  connection.roster();
  const std::string token = obtain_token(arguments.value("token-file"));
  // The server's threads outlive this function if printing fails.
  const auto live = std::make_shared<LiveGrid>();
  const auto website = std::make_shared<Website>(directory_of(arguments), token, *live);
  const std::uint16_t port = serve_http(
      wanted_port, [live, website](const HttpRequest& request) { return website->answer(request); });
  print(fmt::format("http://127.0.0.1:{}/?token={}\n", port, token));
  notice(fmt::format("open that in a browser to see the grid as {}; Ctrl-C stops the dashboard",
                     connection.account()));
  live->follow(connection);
}

}  // namespace
}  // namespace souk::dashboard

int main(int count, char** words) {
  std::vector<std::string> command_line{"dashboard"};
  command_line.insert(command_line.end(), words + 1, words + count);
  souk::Command command = souk::dashboard_command();
  command.run = souk::dashboard::run_dashboard;
  return souk::run_command_line("souk", "", {command}, command_line);
}
