#include "platform/delivery/courier.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::test {
namespace {

using Serials = std::vector<std::uint64_t>;

Serials first_serials(std::size_t count) {
  Serials serials(count);
  std::iota(serials.begin(), serials.end(), 0);
  return serials;
}

/// A courier on the virtual network. It keeps the numbers that it is sent, even across restarts.
class PostOffice {
 public:
  PostOffice(sim::World& world, sim::VirtualNetwork& network, Roster roster)
      : clock_(world),
        roster_(std::move(roster)),
        transport_(network, roster_,
                   [this](NodeId neighbour, const Bytes& packet) { accept(neighbour, packet); }),
        alarm_(world, [this] { flush(); }) {
    restart();
  }

  NodeId id() const { return roster_.self(); }
  bool is_idle() const { return is_flushed_ && courier_->deadline() == never; }
  void restart() { courier_.emplace(roster_, ++incarnation_, transport_); }
  void send(const PostOffice& to, std::uint64_t serial, Delivery delivery = Delivery::mail,
            std::size_t size = 0) {
    courier_->send({.to = address_at(to.id(), Kind{16}, serial), .body = Bytes(size, 'x')}, delivery);
    flush_soon();
  }
  void accept(NodeId neighbour, const Bytes& packet) {
    const Courier::Arrivals arrivals = courier_->accept(neighbour, packet, clock_.now());
    for (const Envelope& envelope : arrivals.envelopes) received.push_back(envelope.to.agent.serial);
    if (arrivals.restarted) ++restarts_seen;
    flush_soon();
  }

  Serials received;
  int restarts_seen = 0;

 private:
  void flush_soon() {
    is_flushed_ = false;
    alarm_.ring_by(0s);
  }
  void flush() {
    is_flushed_ = true;
    courier_->flush(clock_.now());
    alarm_.ring_by(clock_.world_time_of(courier_->deadline()));
  }

  sim::VirtualClock clock_;
  Roster roster_;
  sim::VirtualTransport transport_;
  sim::Alarm alarm_;
  bool is_flushed_ = true;
  Incarnation incarnation_ = 0;
  std::optional<Courier> courier_;
};

struct Town {
  explicit Town(std::uint64_t seed = 1, std::vector<Member> all = sim::make_members(3))
      : world(seed), members(std::move(all)) {}

  /// Returns false if the couriers never fall silent.
  bool settle() {
    world.run_for(1s);
    return world.run_until([this] { return alice.is_idle() && bob.is_idle(); }, 10min);
  }
  Roster roster_of(std::size_t index) const {
    return sim::make_roster(members).copy_for(sim::id_of(members[index]));
  }

  sim::World world;
  sim::VirtualNetwork network{world};
  std::vector<Member> members;
  PostOffice gateway{world, network, roster_of(0)};
  PostOffice alice{world, network, roster_of(1)};
  PostOffice bob{world, network, roster_of(2)};
};

constexpr sim::NetworkFaults bad_weather{.loss = 0.25, .repeat = 0.25, .jitter = 300ms};

TEST(Courier, DeliversMailOnceAndInOrderOverABadNetwork) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Town town(seed);
    town.network.faults = bad_weather;
    for (const std::uint64_t serial : first_serials(50)) {
      town.alice.send(town.bob, serial);
      town.bob.send(town.alice, serial);
      town.world.run_for(town.world.random().between(0s, 100ms));
    }
    ASSERT_TRUE(town.settle()) << "seed " << seed;
    ASSERT_EQ(town.bob.received, first_serials(50)) << "seed " << seed;
    ASSERT_EQ(town.alice.received, first_serials(50)) << "seed " << seed;
  }
}

TEST(Courier, RestartsLoseMailButNeverRepeatOrReorderIt) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Town town(seed);
    town.network.faults = bad_weather;
    sim::Random& random = town.world.random();
    for (const std::uint64_t serial : first_serials(60)) {
      if (random.chance(0.05)) town.bob.restart();
      town.alice.send(town.bob, serial);
      town.world.run_for(random.between(0s, 200ms));
    }
    // Mail for an incarnation that has ended is dropped, so contact is made before the last is sent.
    town.alice.send(town.bob, 100);
    ASSERT_TRUE(town.settle()) << "seed " << seed;
    town.alice.send(town.bob, 101);
    ASSERT_TRUE(town.settle()) << "seed " << seed;
    const Serials& received = town.bob.received;
    ASSERT_EQ(std::ranges::adjacent_find(received, std::greater_equal<>()), received.end())
        << "seed " << seed;
    ASSERT_EQ(std::ranges::count(received, 101), 1) << "seed " << seed;
  }
}

TEST(Courier, ReportsARestartOnceAndTakesTheNewIncarnationsMail) {
  Town town;
  town.alice.send(town.bob, 0);
  ASSERT_TRUE(town.settle());
  EXPECT_EQ(town.bob.restarts_seen, 0);
  town.alice.restart();
  town.alice.send(town.bob, 1);
  ASSERT_TRUE(town.settle());
  EXPECT_EQ(town.bob.restarts_seen, 1);
  EXPECT_EQ(town.bob.received, first_serials(2));
}

TEST(Courier, MailOutlastsAShortOutageAndANoticeDoesNot) {
  Town town;
  town.network.isolate(town.bob.id());
  town.alice.send(town.bob, 0);
  town.alice.send(town.bob, 1, Delivery::notice);
  town.world.run_for(Link::give_up_after / 2);
  town.network.heal();
  ASSERT_TRUE(town.settle());
  EXPECT_EQ(town.bob.received, Serials{0});
}

TEST(Courier, GivesUpOnALongSilenceWithoutBlockingLaterMail) {
  Town town;
  town.alice.send(town.bob, 0);
  ASSERT_TRUE(town.settle());
  town.network.isolate(town.bob.id());
  town.alice.send(town.bob, 1);
  ASSERT_TRUE(town.settle());
  town.network.heal();
  town.alice.send(town.bob, 2);
  ASSERT_TRUE(town.settle());
  EXPECT_EQ(town.bob.received, (Serials{0, 2}));
}

TEST(Courier, SendsNothingTwiceOverALinkThatIsMerelySlow) {
  Town town;
  town.network.delay = [](NodeId, NodeId) { return 3s; };
  for (const std::uint64_t serial : first_serials(40))
    town.alice.send(town.bob, serial, Delivery::mail, 1 << 20);
  ASSERT_TRUE(town.settle());
  EXPECT_EQ(town.bob.received, first_serials(40));
  EXPECT_LT(town.network.sent_by(town.alice.id()).bytes, 41U << 20);
}

TEST(Courier, RelaysBetweenNodesThatCanOnlyDialOut) {
  std::vector<Member> members = sim::make_members(3);
  members[1].contact.endpoints = members[2].contact.endpoints = {};
  Town town(1, members);
  town.alice.send(town.bob, 0);
  town.world.run_for(5s);
  EXPECT_EQ(town.bob.received, Serials{});
  town.bob.send(town.gateway, 9, Delivery::notice);
  ASSERT_TRUE(town.settle());
  EXPECT_EQ(town.bob.received, Serials{0});
  EXPECT_EQ(town.gateway.received, Serials{9});
}

TEST(Courier, GoesRoundALinkThatIsCutOneWay) {
  Town town;
  town.network.cut(town.alice.id(), town.bob.id());
  town.alice.send(town.bob, 0);
  ASSERT_TRUE(town.settle());
  EXPECT_EQ(town.bob.received, Serials{0});
}

TEST(Courier, IgnoresNoiseAndOtherProtocols) {
  Town town;
  Packet packet{.protocol = protocol_version + 1, .destination = town.bob.id(), .notices = {{}}};
  town.bob.accept(town.alice.id(), "noise");
  town.bob.accept(town.alice.id(), pack(packet));
  EXPECT_EQ(town.bob.received.size(), 0U);
  packet.protocol = protocol_version;
  town.bob.accept(town.alice.id(), pack(packet));
  EXPECT_EQ(town.bob.received.size(), 1U);
}

TEST(Link, MailTooLargeForAPacketHoldsUpNoOther) {
  Link link(1);
  link.queue({.body = Bytes(max_packet_size, 'x')}, Delivery::mail);
  link.queue({.body = "next"}, Delivery::mail);
  const std::vector<Packet> packets = link.take_packets(Instant(1h));
  ASSERT_FALSE(packets.empty());
  for (const Packet& packet : packets) EXPECT_LT(pack(packet).size(), 1000);
}

}  // namespace
}  // namespace souk::test
