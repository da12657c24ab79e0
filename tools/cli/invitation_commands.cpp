// The commands that let nodes and people in: invite and login.
#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/environment.hpp"
#include "tools/client/quantities.hpp"
#include "tools/client/user_files.hpp"
#include "tools/daemon/background.hpp"

namespace souk {
namespace {

constexpr std::size_t max_invitation_bytes = 64 << 10;

int invite(const Arguments& arguments) {
  const auto uses = parse_count("--uses", arguments.value("uses").value_or("1"), 1, 1'000'000);
  const Invite terms{
      .uses = static_cast<std::uint32_t>(uses),
      .valid_for = parse_positive_duration("--expires", arguments.value("expires").value_or("1d")),
      .account = arguments.value("user"),
      .unix_login = arguments.value("unix"),
      .for_node = arguments.has("node")};
  if (terms.unix_login && !terms.account) throw Error(Fault::input, "--unix goes with --user NAME");
  Connection connection(directory_of(arguments));
  const Invitation invitation = make_invitation(connection, terms);
  print(format_invitation(invitation) + '\n');
  if (invitation.inviter.endpoints.empty()) {
    notice(
        fmt::format("only {} on this host can use it; for others, start this node with --listen 0.0.0.0:PORT",
                    terms.account && !terms.for_node ? "people" : "nodes"));
  }
  return 0;
}

std::string invitation_text(const Arguments& arguments) {
  std::string text = arguments.operands.empty() ? own_environment()["SOUK_JOIN"] : arguments.operands.front();
  if (text.empty())
    throw Error(Fault::input, "give the line that `souk invite --user NAME` printed, or set SOUK_JOIN to it");
  return text == "-" ? read_user_file(text, max_invitation_bytes) : text;
}

int login(const Arguments& arguments) {
  const Invitation invitation = parse_invitation(invitation_text(arguments));
  const std::string home = Login::create(directory_of(arguments), invitation);
  notice(fmt::format("logged in as {}; your jobs' home is node {}", invitation.account, home));
  return 0;
}

}  // namespace

Command invite_command() {
  return {
      .name = "invite",
      .summary = "Print an invitation for another node, or for a person",
      .options = {{"user", "NAME", "For this person to log in; the account is made if need be"},
                  {"node", "", "With --user: for a node that this person owns, and not for a login"},
                  {"unix", "LOGIN", "The Unix user that nodes run by root give that person's tasks"},
                  {"uses", "N", "How many nodes or logins it admits (default 1)"},
                  {"expires", "D", "How long it lasts (default 1d)"}},
      .footer =
          "Pass it on as you would a password. A person's invitation opens that account alone. One for a\n"
          "node opens the whole grid, since nodes trust each other fully.\n\n"
          "Example:\n  admin$ souk invite --user alice\n  alice$ souk login INVITATION",
      .run = invite};
}

Command login_command() {
  return {.name = "login",
          .summary = "Use someone's grid under your own account, without running a node",
          .operands = Operands::at_most_one,
          .operand_name = "INVITATION",
          .footer =
              "To keep the invitation out of ps, set SOUK_JOIN, or give - and paste it.\n"
              "Your jobs live on the inviting node, so they go on when this machine is off.",
          .run = login};
}

}  // namespace souk
