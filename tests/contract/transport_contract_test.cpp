#include "tests/support/contract.hpp"
#include "tests/support/echo_peer.hpp"
#include "tests/support/inbox.hpp"
#include "tests/support/real_endpoint.hpp"
#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::test {
namespace {

/// A transport, and a peer that returns what it is sent. At first neither knows the other.
struct TransportRig {
  virtual ~TransportRig() = default;
  virtual Transport& transport() = 0;
  virtual Roster& roster() = 0;
  virtual Member peer() const = 0;
  virtual void tell_peer_of(const Member& member) = 0;
  virtual void stop_peer() = 0;
  /// Makes time pass between looks.
  virtual bool run_until(const std::function<bool()>& condition) = 0;

  NodeId peer_id() const { return sim::id_of(peer()); }
  bool send(const Bytes& packet) { return transport().send(peer_id(), packet); }
  bool has_received(const Bytes& packet) const {
    return std::ranges::count(received, std::pair(peer_id(), packet)) > 0;
  }
  bool connect() {
    roster().merge(peer());
    return run_until([this] { return send("hello") && has_received("hello"); });
  }

  std::vector<std::pair<NodeId, Bytes>> received;
};

struct CurveRig final : TransportRig {
  CurveRig() {
    node.transport.deliver_to(
        [this](NodeId sender, std::string_view packet) { received.emplace_back(sender, packet); }, gate);
  }
  Transport& transport() override { return node.transport; }
  Roster& roster() override { return node.roster; }
  Member peer() const override { return member; }
  void tell_peer_of(const Member& newcomer) override { echo->tell_of(newcomer); }
  void stop_peer() override { echo.reset(); }
  bool run_until(const std::function<bool()>& condition) override { return node.loop.run_until(condition); }

  RealEndpoint node;
  Inbox calls;
  Gate gate{node.local_endpoint(), node.roster, node.loop.poller, calls, allow_every_call};
  std::optional<EchoPeer> echo{node.loop};
  Member member = echo->member();
};

struct VirtualTransportRig final : TransportRig {
  VirtualTransportRig() {
    echo.emplace(network, peer_roster,
                 [this](NodeId sender, const Bytes& packet) { echo->send(sender, packet); });
  }
  Transport& transport() override { return own; }
  Roster& roster() override { return own_roster; }
  Member peer() const override { return members[1]; }
  void tell_peer_of(const Member& member) override { peer_roster.merge(member); }
  void stop_peer() override { echo.reset(); }
  bool run_until(const std::function<bool()>& condition) override {
    for (int look = 0; look < 1000; ++look, world.run_for(10ms)) {
      if (condition()) return true;
    }
    return false;
  }

  sim::World world{1};
  sim::VirtualNetwork network{world};
  std::vector<Member> members = sim::make_members(2);
  Roster own_roster = sim::make_roster({members[0]});
  Roster peer_roster = sim::make_roster({members[1]});
  sim::VirtualTransport own{network, own_roster, [this](NodeId sender, const Bytes& packet) {
                              received.emplace_back(sender, packet);
                            }};
  std::optional<sim::VirtualTransport> echo;
};

using TransportContract = Contract<TransportRig>;

TEST_P(TransportContract, CarriesPacketsOfAnySizeBetweenMembers) {
  rig->tell_peer_of(rig->roster().own());
  ASSERT_TRUE(rig->connect());
  for (const Bytes& packet : {Bytes(), Bytes("\0\xff", 2), Bytes(4 << 20, 'x')}) {
    EXPECT_TRUE(rig->send(packet));
    EXPECT_TRUE(rig->run_until([&] { return rig->has_received(packet); })) << packet.size();
  }
}

TEST_P(TransportContract, AnswersANodeThatCanOnlyDialOut) {
  Member hidden = rig->roster().own();
  hidden.contact = {.key = hidden.contact.key};
  ++hidden.revision;
  rig->roster().merge(hidden);
  rig->tell_peer_of(hidden);
  EXPECT_TRUE(rig->connect());
}

TEST_P(TransportContract, SaysSoWhenANodeIsUnknownOrCannotBeDialled) {
  EXPECT_FALSE(rig->send("to a stranger"));
  rig->roster().merge({.contact = {.key = rig->peer().contact.key}});
  EXPECT_FALSE(rig->send("to a hidden node"));
}

TEST_P(TransportContract, ConnectsOnceThePeerHasHeardOfANewMember) {
  rig->roster().merge(rig->peer());
  rig->send("too early");
  rig->tell_peer_of(rig->roster().own());
  EXPECT_TRUE(rig->connect());
}

TEST_P(TransportContract, ComesToDoubtAPeerThatHasStopped) {
  rig->tell_peer_of(rig->roster().own());
  ASSERT_TRUE(rig->connect());
  rig->stop_peer();
  EXPECT_TRUE(rig->run_until([&] { return !rig->send("anyone?"); }));
}

SOUK_CONTRACT(TransportContract, (make_rig<TransportRig, CurveRig>),
              (make_rig<TransportRig, VirtualTransportRig>));

}  // namespace
}  // namespace souk::test
