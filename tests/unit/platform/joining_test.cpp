#include "platform/net/joining.hpp"

#include <gtest/gtest.h>

#include <future>

#include "platform/container/container.hpp"
#include "platform/membership/membership_agent.hpp"
#include "platform/net/caller.hpp"
#include "platform/net/listen_address.hpp"
#include "platform/net/local_caller.hpp"
#include "platform/store/sqlite_store.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/inbox.hpp"
#include "tests/support/real_endpoint.hpp"

namespace souk::test {
namespace {

/// A real node with a membership agent and nothing else.
struct InvitingNode : RealEndpoint {
  explicit InvitingNode(const std::string& listen = "127.0.0.1:0") : RealEndpoint(listen) {
    transport.deliver_to([](NodeId, std::string_view) {}, gate);
    container.attach(kinds::client, gate);
    container.station(kinds::membership, std::make_shared<MembershipAgent>(roster));
  }

  /// Runs the node until `visit`, which blocks, is done on another thread.
  template <class Visit>
  auto serve(Visit visit) {
    auto outcome = std::async(std::launch::async, visit);
    loop.run_until([&] {
      container.run_batch();
      return outcome.wait_for(0s) == std::future_status::ready;
    });
    return outcome.get();
  }

  Invitation invite() {
    const KeyPair ticket = generate_key_pair();
    const Envelope answer = serve([&] {
      LocalCaller caller(local_endpoint());
      const Envelope question =
          make_envelope(address_at(this_node, kinds::membership), {}, Invite{ticket.public_key, 1, 1h});
      return caller.receive(caller.send(question), RealLoop::patience).value();
    });
    return {unpack<Members>(answer.body).members.at(0).contact, ticket.secret_key};
  }

  /// The refusal, or nothing.
  std::string admit(const Invitation& invitation, const KeyPair& newcomer) {
    const Join request{.member = {{newcomer.public_key}, "newcomer"}, .may_rename = true};
    return serve([&] { return failure_of([&] { join_grid(invitation, newcomer, request); }); });
  }

  SqliteStore store{directory / "store", [] {}};
  Container container{{loop.clock, store, roster, [] { return 0; }, [](std::string_view) {}}, 1, transport};
  Gate gate{local_endpoint(), roster, loop.poller, container, allow_every_call};
};

TEST(Joining, AnInvitationAdmitsOneNodeOverTcpOrOnTheHost) {
  for (const char* listen : {"127.0.0.1:0", ""}) {
    InvitingNode node(listen);
    const Invitation invitation = parse_invitation(format_invitation(node.invite()));
    const KeyPair newcomer = generate_key_pair();
    EXPECT_EQ(node.admit(invitation, newcomer), "");
    EXPECT_TRUE(load_roster(node.store, node.roster.self()).admits_node(newcomer.public_key));
    EXPECT_TRUE(mentions(node.admit(invitation, generate_key_pair()), "used up"));
    EXPECT_EQ(node.admit(invitation, newcomer), "") << "a member that lost the answer may ask again";
  }
}

TEST(Joining, NoticesAnotherNodeAtTheInvitersAddress) {
  InvitingNode node;
  Invitation invitation = node.invite();
  invitation.inviter.key = generate_key_pair().public_key;
  EXPECT_TRUE(
      mentions(node.admit(invitation, generate_key_pair()), "is not the one that made this invitation"));
}

TEST(Joining, AGuestMayAskNothingButToJoin) {
  InvitingNode node;
  const Invitation invitation = node.invite();
  const KeyPair own = generate_key_pair();
  node.serve([&] {
    CurveCaller caller(invitation.inviter.loopback, invitation.inviter.key,
                       key_pair_of(invitation.secret_key));
    caller.send(make_envelope(address_at(this_node, kinds::membership), {}, Invite{"smuggled", 1, 1h}));
    const Join request{.member = {{own.public_key}, "guest"}};
    return caller.receive(caller.send(make_envelope({}, {}, request)), RealLoop::patience).value();
  });
  EXPECT_TRUE(node.roster.admits_node(own.public_key));
  EXPECT_FALSE(node.roster.invitations().contains("smuggled"));
}

TEST(Gate, OneAccountsUnansweredCallsDoNotPushOutAnothers) {
  RealEndpoint node;
  const KeyPair alice = generate_key_pair();
  node.roster.merge(Person{.name = "alice", .keys = {alice.public_key}});
  Inbox calls;
  Gate gate(node.local_endpoint(), node.roster, node.loop.poller, calls, allow_every_call);
  node.transport.deliver_to([](NodeId, std::string_view) {}, gate);
  const Envelope question = make_envelope(address_at(this_node, kinds::membership), {}, AskPeople{});
  const auto ask = [&](Caller& caller, std::size_t times) {
    const std::size_t total = calls.envelopes.size() + times;
    while (times-- > 0) caller.send(question);
    node.loop.run_until([&] { return calls.envelopes.size() == total; });
  };
  LocalCaller owner(node.local_endpoint());
  CurveCaller busy(node.transport.contact().loopback, node.keys.public_key, alice);
  ask(owner, 1);
  while (calls.envelopes.size() <= Gate::max_pending + 1) ask(busy, 200);
  gate.handle(make_envelope(calls.envelopes.front().from, {}, Agreed{}));
  EXPECT_TRUE(owner.receive(1, RealLoop::patience));
}

TEST(InvitationText, SurvivesWrappingAndCatchesMistakes) {
  const Invitation invitation{{"key", {"tcp://127.0.0.1:7700"}}, "secret"};
  const std::string text = format_invitation(invitation);
  EXPECT_EQ(parse_invitation(" " + text.substr(0, 20) + "\n " + text.substr(20) + "\n").inviter,
            invitation.inviter);
  for (std::size_t position = 0; position < text.size(); ++position) {
    std::string mistyped = text;
    mistyped[position] = text[position] == 'A' ? 'w' : 'A';
    EXPECT_THROW(parse_invitation(mistyped), Error) << position;
    EXPECT_THROW(parse_invitation(text.substr(0, position)), Error) << position;
  }
}

TEST(ListenAddresses, NeedAHostAndAPortInRange) {
  EXPECT_EQ(resolve_listen_address("[::1]:7700").hosts, std::vector<std::string>{"[::1]"});
  EXPECT_EQ(resolve_listen_address("*:7700").hosts, std::vector<std::string>{"0.0.0.0"});
  for (const char* text : {"", "7700", "127.0.0.1:", "127.0.0.1:x", "127.0.0.1:-1", "127.0.0.1:65536"}) {
    EXPECT_TRUE(mentions(failure_of([&] { resolve_listen_address(text); }), "HOST:PORT")) << text;
  }
}

}  // namespace
}  // namespace souk::test
