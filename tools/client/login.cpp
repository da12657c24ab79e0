#include "tools/client/login.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "platform/net/joining.hpp"
#include "tools/client/private_file.hpp"
#include "tools/client/user_files.hpp"

namespace souk {
namespace {

constexpr std::size_t max_others = 32;
constexpr std::size_t max_file_bytes = 1 << 20;
constexpr Duration head_start_of_home = 2s;
constexpr Duration dial_timeout = 6s;
constexpr Duration turn = 2ms;

void check_room_for(const StateDirectory& directory, const Invitation& invitation) {
  if (directory.holds_node()) {
    throw Error(Fault::input, fmt::format("{} holds a node, and commands there act as its owner; log in with "
                                          "another --dir, or `souk down` and move it aside",
                                          directory.path().string()));
  }
  if (!directory.uses_login()) return StateDirectory(directory.login_file().parent_path()).create();
  const std::string account = Login(directory).account();
  if (account == invitation.account) return;
  throw Error(Fault::input, fmt::format("you are logged in as {} already; use another --dir, or delete {}",
                                        account, directory.login_file().string()));
}

}  // namespace

void Login::Kept::learn(const Members& roster) {
  std::vector<Member> members = roster.members;
  std::ranges::stable_sort(members, {}, &Member::rank);
  others.clear();
  for (const Member& member : members) {
    if (member.contact.key == home.key) {
      home = member.contact;
    } else if (!member.removed && !member.is_transient && others.size() < max_others) {
      others.push_back(member.contact);
    }
  }
}

Login::Login(const StateDirectory& directory) try
    : file_(directory.login_file()), kept_(unpack<Kept>(read_user_file(file_, max_file_bytes))) {
  key_pair_of(kept_.keys.secret_key);
} catch (const DecodeError&) {
  throw Error(Fault::input, fmt::format("{} is damaged; delete it, and `souk login` with a new invitation",
                                        directory.login_file().string()));
}

std::string Login::create(const StateDirectory& directory, const Invitation& invitation) {
  check_room_for(directory, invitation);
  Kept kept{.keys = generate_key_pair(), .home = invitation.inviter};
  const Members roster = log_in(invitation, kept.keys);
  kept.account = roster.people.at(0).name;
  kept.learn(roster);
  write_private_file(directory.login_file(), pack(kept));
  return std::ranges::find(roster.members, kept.home, &Member::contact)->name;
}

void Login::call(const Contact& node, std::vector<Line>& lines) const {
  for (const std::string& endpoint : endpoints_to_try(node)) {
    lines.push_back({std::make_unique<CurveCaller>(endpoint, node.key, kept_.keys), node_id_of(node.key)});
    lines.back().caller->send(make_envelope(address_at(this_node, kinds::census), {}, AskRoster{}));
  }
}

void Login::note(const Line& line) {
  const Bytes before = pack(kept_);
  kept_.learn(line.roster);
  kept_.has_strayed |= line.node != home();
  if (pack(kept_) == before) return;
  try {
    write_private_file(file_, pack(kept_));
  } catch (const Error&) {
    // A home directory that is full must not keep its user from cancelling the job that filled it.
  }
}

std::optional<Login::Line> Login::dial(const std::function<void()>& while_waiting) {
  const HostClock clock;
  const Instant began = clock.now();
  std::vector<Line> lines;
  call(kept_.home, lines);
  for (bool tries_all = false; clock.now() < began + dial_timeout; while_waiting()) {
    if (clock.now() >= began + head_start_of_home && !std::exchange(tries_all, true)) {
      for (const Contact& node : kept_.others) call(node, lines);
    }
    if (lines.empty()) std::this_thread::sleep_for(turn);
    for (Line& line : lines) {
      const std::optional<Envelope> answer = line.caller->receive(1, turn);
      if (line.node == home() && line.caller->was_refused()) revoked_login(account()).raise();
      if (!answer) continue;
      dispatch<Refusal>(*answer, [](const Refusal& refusal) { refusal.raise(); });
      line.roster = unpack<Members>(answer->body);
      note(line);
      return std::move(line);
    }
  }
  if (std::ranges::any_of(lines, [](const Line& line) { return line.caller->was_refused(); }))
    revoked_login(account()).raise();
  return std::nullopt;
}

Error Login::no_node_answers() const {
  if (kept_.home.endpoints.empty()) {
    return {Fault::unreachable,
            fmt::format("no node of your grid answers; the one that invited you must be up, "
                        "and without --listen serves only its own host, {}",
                        kept_.home.host)};
  }
  return {Fault::unreachable,
          fmt::format("no node of your grid answers; check the network, and that the one at {} is up",
                      fmt::join(kept_.home.endpoints, ", "))};
}

}  // namespace souk
