#include "platform/net/joining.hpp"

#include <fmt/format.h>

#include <list>

#include "platform/net/caller.hpp"
#include "platform/net/listen_address.hpp"

namespace souk {
namespace {

constexpr Duration join_timeout = 8s;
constexpr Duration turn = 20ms;

/// Tries all the inviter's addresses at once. Nothing if the key was refused.
std::optional<Envelope> ask(const Contact& inviter, const KeyPair& keys, const Envelope& request) {
  const auto endpoints = endpoints_to_try(inviter);
  std::list<CurveCaller> callers;
  for (const std::string& endpoint : endpoints) {
    callers.emplace_back(endpoint, inviter.key, keys).send(request);
  }
  const HostClock clock;
  for (const Instant deadline = clock.now() + join_timeout; clock.now() < deadline;) {
    for (CurveCaller& caller : callers) {
      const std::optional<Envelope> answer = caller.receive(1, turn);
      if (!answer) continue;
      const bool is_spent =
          answer->holds<Refusal>() && unpack<Refusal>(answer->body).sentence == spent_invitation;
      return is_spent ? std::nullopt : answer;
    }
    // The invitation may have been used up by this very node, at another of the addresses.
    if (std::ranges::any_of(callers, &CurveCaller::was_refused)) return std::nullopt;
    if (std::ranges::all_of(callers, &CurveCaller::met_stranger)) {
      throw Error(Fault::input,
                  fmt::format("the node at {} is not the one that made this invitation; get a new "
                              "one with `souk invite`",
                              fmt::join(endpoints, ", ")));
    }
  }
  if (inviter.endpoints.empty()) {
    throw Error(Fault::unreachable,
                fmt::format("the inviting node is not running here; to be joined from other "
                            "hosts, the node on {} needs --listen 0.0.0.0:PORT",
                            inviter.host));
  }
  throw Error(Fault::unreachable,
              fmt::format("the inviting node does not answer at {}; check that it is up and "
                          "that no firewall blocks the port",
                          fmt::join(endpoints, ", ")));
}

Members present(const Invitation& invitation, const KeyPair& own, const Envelope& request) {
  std::optional<Envelope> answer = ask(invitation.inviter, key_pair_of(invitation.secret_key), request);
  // If the newcomer was admitted but did not hear so, or live to note it, its own key works.
  if (!answer) answer = ask(invitation.inviter, own, request);
  if (!answer) throw Error(Fault::input, spent_invitation);
  dispatch<Refusal>(*answer, [](const Refusal& refusal) { refusal.raise(); });
  return unpack<Members>(answer->body);
}

}  // namespace

std::vector<std::string> endpoints_to_try(const Contact& node) {
  // A host name may change while the host does not.
  return node.endpoints_from(node.endpoints.empty() ? node.host : host_name());
}

Members join_grid(const Invitation& invitation, const KeyPair& own, const Join& request) {
  return present(invitation, own, make_envelope({}, {}, request));
}

Members log_in(const Invitation& invitation, const KeyPair& own) {
  return present(invitation, own, make_envelope({}, {}, LogIn{.key = own.public_key}));
}

}  // namespace souk
