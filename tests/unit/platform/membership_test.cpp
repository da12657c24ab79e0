#include <gtest/gtest.h>

#include "platform/membership/membership_agent.hpp"
#include "tests/support/failure.hpp"
#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::test {
namespace {

TEST(Roster, EndsTheSameWhateverOrderEntriesComeIn) {
  std::vector<Member> entries(4, sim::make_members(1)[0]);
  entries[1].revision = 2;
  entries[2].revision = 1;
  entries[2].removed = true;
  entries[3].revision = 9;
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  do {
    Roster roster(sim::id_of(entries[0]));
    for (const std::size_t index : order) roster.merge(entries[index]);
    ASSERT_EQ(roster.own(), entries[2]);
    ASSERT_EQ(roster.digest(), sim::make_roster({entries[2]}).digest());
    ASSERT_FALSE(roster.admits_node(entries[0].contact.key));
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(Roster, ChangingACopyLeavesTheOriginal) {
  std::vector<Member> members = sim::make_members(2);
  const Roster original = sim::make_roster(members);
  Roster copy = original.copy_for(sim::id_of(members[1]));
  members[0].removed = true;
  copy.merge(members[0]);
  EXPECT_EQ(copy.current(), std::vector{copy.self()});
  EXPECT_EQ(original.current().size(), 2U);
  EXPECT_NE(copy.digest(), original.digest());
}

TEST(Roster, PrefersACurrentMemberToARemovedNamesake) {
  for (const std::size_t removed : {0, 1}) {
    std::vector<Member> members = sim::make_members(2);
    members[0].name = members[1].name = "twin";
    members[removed].removed = true;
    EXPECT_FALSE(sim::make_roster(members).find("twin")->removed);
  }
}

TEST(Roster, KeepsEveryKeyAndARevocationWhateverOrderEntriesComeIn) {
  const std::array<Person, 4> entries{{{.name = "alice", .keys = {"a"}},
                                       {.name = "alice", .keys = {"a", "c"}, .admin = true, .revision = 5},
                                       {.name = "alice", .keys = {"b"}, .unix_login = "al", .revision = 5},
                                       {.name = "alice", .revoked = true}}};
  const Person expected{
      .name = "alice", .keys = {"a", "b", "c"}, .unix_login = "al", .revoked = true, .revision = 5};
  Roster direct({});
  direct.merge(expected);
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  do {
    Roster roster({});
    for (const std::size_t index : order) roster.merge(entries[index]);
    ASSERT_EQ(*roster.person("alice"), expected);
    ASSERT_EQ(roster.digest(), direct.digest());
    ASSERT_FALSE(roster.merge(entries[1]));
    ASSERT_FALSE(roster.admits_login("c"));
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(Roster, TheFirstNodesOwnerStandsInWhenNoAdministratorIsLeft) {
  Roster roster = sim::make_roster(sim::make_members(1));
  roster.merge(Person{.name = "alice", .admin = true});
  roster.merge(Person{.name = founding_account, .revision = 1});
  EXPECT_FALSE(roster.is_admin(founding_account));
  roster.merge(Person{.name = "alice", .revision = 1});
  EXPECT_TRUE(roster.is_admin(founding_account));
  EXPECT_FALSE(roster.is_admin("alice"));
}

struct MembershipTest : testing::Test, sim::VirtualGrid {
  MembershipTest()
      : VirtualGrid(1, sim::make_members(4), [](sim::VirtualHost& host) {
          host.container().station(kinds::membership, std::make_shared<MembershipAgent>(host.roster()));
        }) {
    boot();
  }

  template <class Question>
  Envelope ask(const Question& question, std::size_t host = 0) {
    return hosts[host].client().ask(address_at(hosts[host].id(), kinds::membership), question).value();
  }
  void log_in(const KeyText& key, std::size_t host) {
    ask(Invite{"ticket", 1, 1h, "alice"}, host);
    ASSERT_TRUE(ask(LogIn{.key = key, .presented_key = "ticket"}, host).holds<Members>());
  }
  /// Gives them time to commit it, too.
  bool all_agree() {
    const auto agrees = [&](sim::VirtualHost& host) {
      return host.roster().digest() == hosts[0].roster().digest();
    };
    const bool agreed = world.run_until([&] { return std::ranges::all_of(hosts, agrees); }, 5min);
    world.run_for(1s);
    return agreed;
  }
  /// The others are down meanwhile, and its mail for them is lost.
  void alone(std::size_t host, const std::function<void()>& change) {
    for (sim::VirtualHost& each : hosts) each.crash();
    hosts[host].boot();
    change();
    hosts[host].crash();
  }
  /// The refusal, or nothing.
  std::string join(const std::string& key, const std::string& name, bool may_rename = false) {
    const Envelope answer = ask(Join{protocol_version, {{key}, name}, may_rename, "ticket"});
    return answer.holds<Refusal>() ? unpack<Refusal>(answer.body).sentence : "";
  }
};

TEST_F(MembershipTest, AnInvitationAdmitsAsManyAsItSaysAcrossRestarts) {
  ask(Invite{"ticket", 2, 1h});
  EXPECT_EQ(join("first key", "first"), "");
  hosts[0].restart();
  EXPECT_EQ(join("second key", "second"), "");
  hosts[0].restart();
  EXPECT_TRUE(mentions(join("third key", "third"), "used up"));
  EXPECT_EQ(join("first key", "first"), "") << "a member that lost the answer may ask again";
  EXPECT_EQ(hosts[0].roster().current().size(), 6U);
}

TEST_F(MembershipTest, AnInvitationExpires) {
  ask(Invite{"ticket", 1, 1h});
  hosts[0].clock().set_wall_ahead(1h);
  EXPECT_TRUE(mentions(join("key", "late"), "expired"));
}

TEST_F(MembershipTest, ATakenNameIsRefusedOrNumbered) {
  ask(Invite{"ticket", 1, 1h});
  EXPECT_TRUE(mentions(join("key", "n1"), "already has a node named n1"));
  EXPECT_EQ(join("key", "n1", true), "");
  EXPECT_EQ(hosts[0].roster().name_of(node_id_of("key")), "n1-2");
}

TEST_F(MembershipTest, AnotherProtocolIsRefusedWithBothVersions) {
  EXPECT_TRUE(
      mentions(unpack<Refusal>(ask(Join{.protocol = 99}).body).sentence, "protocol 1 and this node 99"));
}

TEST_F(MembershipTest, ANodeThatWasDownCatchesUpFromAnyOther) {
  hosts[3].crash();
  ask(Invite{"ticket", 1, 1h});
  ASSERT_EQ(join("key", "newcomer"), "");
  ASSERT_TRUE(world.run_until([&] { return hosts[1].roster().admits_node("key"); }, 1s));
  hosts[0].crash();
  hosts[3].boot();
  EXPECT_TRUE(world.run_until([&] { return hosts[3].roster().admits_node("key"); }, 5min));
}

TEST_F(MembershipTest, EveryoneHearsOfARemovalAndTheNodeIsShutOut) {
  const NodeId outcast = hosts[3].id();
  EXPECT_TRUE(ask(RemoveMember{outcast}).holds<Agreed>());
  const auto knows = [&](sim::VirtualHost& host) { return host.roster().is_removed(outcast); };
  EXPECT_TRUE(world.run_until([&] { return std::ranges::all_of(hosts, knows); }, 1s));
  EXPECT_FALSE(hosts[3].client().ask(address_at(hosts[1].id(), kinds::membership), RosterDigest{}));
  EXPECT_TRUE(ask(RemoveMember{hosts[0].id()}).holds<Refusal>());
}

TEST_F(MembershipTest, KeysAddedOnTwoNodesApartAreBothKept) {
  const KeyText first(key_length, '1');
  const KeyText second(key_length, '2');
  alone(0, [&] { log_in(first, 0); });
  alone(1, [&] { log_in(second, 1); });
  boot();
  ASSERT_TRUE(all_agree());
  EXPECT_EQ(hosts[3].roster().person("alice")->keys, (std::vector{first, second}));
}

TEST_F(MembershipTest, ARevocationOvertakesWhatAnotherNodeAdmittedMeanwhile) {
  const KeyText key(key_length, '1');
  ask(Invite{"ticket", 1, 1h, "alice", {}, true});
  ASSERT_TRUE(all_agree());
  alone(1, [&] { ASSERT_TRUE(ask(RevokeAccount{"alice"}, 1).holds<Agreed>()); });
  alone(0, [&] {
    ASSERT_EQ(join("node key", "hers"), "");
    log_in(key, 0);
    ask(Invite{"spare", 1, 1h, "alice"});
    ask(ChangeAccount{"alice", true});
  });
  boot();
  ASSERT_TRUE(all_agree());
  hosts[0].restart();
  EXPECT_FALSE(hosts[0].roster().admits_login(key));
  EXPECT_FALSE(hosts[0].roster().admits_node("node key"));
  EXPECT_FALSE(hosts[0].roster().is_admin("alice"));
  EXPECT_TRUE(hosts[0].roster().invitations().empty());
}

TEST_F(MembershipTest, InvitationsDieWithTheirIssuersPowers) {
  log_in(KeyText(key_length, '1'), 0);
  ask(ChangeAccount{"alice", true});
  hosts[0].client().account = "alice";
  ask(Invite{"ticket", 1, 1h, "friend", {}, true});
  ask(ChangeAccount{"alice", false});
  EXPECT_TRUE(mentions(join("key", "late"), "used up"));
}

}  // namespace
}  // namespace souk::test
