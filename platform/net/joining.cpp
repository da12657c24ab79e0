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
std::optional<Envelope> ask(const Contact& inviter, const KeyPair& keys, const Join& request) {
  // A host name may change while the host does not.
  const auto endpoints = inviter.endpoints_from(inviter.endpoints.empty() ? inviter.host : host_name());
  std::list<Caller> callers;
  for (const std::string& endpoint : endpoints) {
    callers.emplace_back(endpoint, inviter.key, keys).send(make_envelope({}, {}, request));
  }
  const HostClock clock;
  for (const Instant deadline = clock.now() + join_timeout; clock.now() < deadline;) {
    for (Caller& caller : callers) {
      if (auto answer = caller.receive(1, turn)) return answer;
    }
    // The invitation may have been used up by this very node, at another of the addresses.
    if (std::ranges::any_of(callers, &Caller::was_refused)) return std::nullopt;
    if (std::ranges::all_of(callers, &Caller::met_stranger)) {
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

}  // namespace

std::vector<Member> join_grid(const Invitation& invitation, const KeyPair& own, const Join& request) {
  std::optional<Envelope> answer = ask(invitation.inviter, key_pair_of(invitation.secret_key), request);
  // If this node was admitted but did not live to note it, its own key works.
  if (!answer) answer = ask(invitation.inviter, own, request);
  if (!answer)
    throw Error(Fault::input, "the invitation is used up or has expired; get a new one with `souk invite`");
  dispatch<Refusal>(*answer, [](const Refusal& refusal) { refusal.raise(); });
  return unpack<Members>(answer->body).members;
}

}  // namespace souk
