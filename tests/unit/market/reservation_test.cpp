#include <gtest/gtest.h>

#include "market/reservation/booking.hpp"
#include "tools/sim/reserve/season.hpp"

namespace souk::reservation {
namespace {

constexpr WallTime noon(12h);
constexpr Slot lunch{4, noon, noon + 1h};

NodeOffer offer_of(std::uint64_t node, Tender tender = {.limit = 4, .price = 1}) {
  return {{NodeId{node}, "owner" + std::to_string(node)}, std::move(tender)};
}

void agree(Booking& booking, std::uint32_t part) {
  booking.answer(part, booking.parts().at(part).hold.stage, Fate::none);
}

/// On node 1, with its cores claimed.
Booking claimed_booking() {
  Booking booking("r1", "ada");
  booking.propose(lunch, 1, Pools({offer_of(1)}, {}).allocate(lunch, 1));
  agree(booking, 0);
  booking.confirm();
  booking.advance(noon, true);
  agree(booking, 0);
  return booking;
}

TEST(Diary, ServesNoMoreThanItsLimitHoweverMuchItHasPromised) {
  Diary diary;
  for (const char* name : {"r1", "r2"})
    EXPECT_TRUE(diary.commit({.booking = name, .hold = {lunch}, .overbooking = 2}, 4, {}));
  EXPECT_FALSE(diary.commit({.booking = "r3", .hold = {lunch}, .overbooking = 2}, 4, {}));
  EXPECT_TRUE(diary.commit({.booking = "r2", .hold = {lunch, Stage::claimed}}, 4, {}));
  EXPECT_FALSE(diary.commit({.booking = "r1", .hold = {lunch, Stage::claimed}}, 4, {}));
}

TEST(Diary, IgnoresACommitThatComesAfterItsCancel) {
  Diary diary;
  EXPECT_TRUE(diary.commit({.booking = "r1", .hold = {lunch, Stage::released}}, 4, {}));
  EXPECT_FALSE(diary.commit({.booking = "r1", .hold = {lunch}}, 4, {}));
  EXPECT_TRUE(diary.entries().empty());
}

TEST(Pools, OverbookOnlyOnEvidenceAndKeepStandbyOnlyForNodesThatFail) {
  const auto reserve_for = [](const Tender& tender) {
    std::vector<NodeOffer> offers;
    for (std::uint64_t node = 0; node < 40; ++node) offers.push_back(offer_of(node, tender));
    return Pools(offers, {}).reserve_of("");
  };
  EXPECT_EQ(reserve_for({.limit = 4}).ceiling, 160);
  EXPECT_GT(reserve_for({.limit = 4, .shows = {40, 10}}).ceiling, 180);
  EXPECT_GE(reserve_for({.limit = 4, .availability = 0.9}).standby, 16);
}

TEST(Backups, GoByRiskByLeadAndByTheWorkAtStake) {
  EXPECT_FALSE(deserves_backup(0.05, 1h, lunch, 0));
  EXPECT_TRUE(deserves_backup(0.3, 1h, lunch, 0));
  EXPECT_TRUE(deserves_backup(0.05, 20 * 24h, lunch, 0));
  EXPECT_TRUE(deserves_backup(0.05, 1h, lunch, 40));
}

TEST(Booking, OnASuspectNodeGoesToItsBackupWhichEarnsTheDeposit) {
  Booking booking = claimed_booking();
  ASSERT_FALSE(booking.lacks_backup(noon, 0));
  ASSERT_TRUE(booking.back_up(Pools({offer_of(1), offer_of(2)}, {}), noon - 29 * 24h, 0));
  booking.suspect(NodeId{1});
  booking.advance(noon + 15min, true);
  EXPECT_FALSE(booking.lacks_cores());
  agree(booking, 1);
  booking.advance(noon + 15min, true);
  booking.advance(lunch.end, true);
  EXPECT_EQ(booking.status(), Status::done);
  EXPECT_EQ(booking.dealings().at(0), (Dealing{"ada", {{"owner2", Credits::of(3)}}}));
  EXPECT_EQ(booking.dealings().at(1), (Dealing{"owner1", {{"owner2", Credits::of(2)}}}));
}

TEST(Booking, ThatNoNodeTakesOverCostsNothingAndPaysTheDepositToItsCustomer) {
  Booking booking = claimed_booking();
  booking.suspect(NodeId{1});
  booking.advance(noon, true);
  booking.advance(noon + longest_shortfall, true);
  EXPECT_EQ(booking.status(), Status::broken);
  EXPECT_EQ(booking.dealings(), (std::vector<Dealing>{{"ada"}, {"owner1", {{"ada", Credits::of(2)}}}}));
}

TEST(Season, ThePoolHonoursAndAcceptsMoreThanStrictAndUnreliableNodesEarnLess) {
  const sim::SeasonFigures strict = sim::run_season(1, 200, 48h, {false, false, false, false});
  const sim::SeasonFigures pool = sim::run_season(1, 200, 48h, {});
  EXPECT_LE(200 * pool.broken, pool.claimed);
  EXPECT_LE(10 * pool.broken, strict.broken);
  EXPECT_GE(10 * pool.accepted, 11 * strict.accepted);
  EXPECT_LT(pool.earnings_of_unreliable, pool.earnings_of_reliable);
}

}  // namespace
}  // namespace souk::reservation
