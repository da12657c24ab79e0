#include "market/ledger.hpp"

#include <gtest/gtest.h>

#include "market/meter.hpp"

namespace souk::test {
namespace {

class Books : public testing::Test {
 protected:
  Books() { ledger.grant("ada", {100}); }

  std::int64_t balance(const std::string& name) const { return ledger.wallets().at(name).balance.micro; }

  Ledger ledger;
  Tab tab{"ada"};
};

TEST_F(Books, AnOwnerEarnsAChargeOnceHoweverOftenItIsStated) {
  for (const std::int64_t total : {10, 30, 30, 10}) ledger.charge(tab, {{"bo", {total}}});
  EXPECT_EQ(balance("ada"), 70);
  EXPECT_EQ(balance("bo"), 30);
  EXPECT_EQ(ledger.minted().micro, 100);
}

TEST_F(Books, ChargesOnOnesOwnNodeAreRetired) {
  ledger.charge(tab, {{"ada", {30}}});
  EXPECT_EQ(balance("ada"), 70);
  EXPECT_EQ(ledger.minted().micro, 70);
}

TEST_F(Books, AHoldGoesAsFarAsTheBalanceIsSpentFirstAndIsReleased) {
  Tab second{"ada"};
  ledger.cover(tab, {60});
  ledger.cover(second, {60});
  EXPECT_EQ(second.cover().micro, 40);
  ledger.charge(tab, {{"bo", {25}}});
  EXPECT_EQ(tab.cover().micro, 60);
  EXPECT_EQ(balance("ada"), 0);
  ledger.cover(tab, {});
  EXPECT_EQ(balance("ada"), 35);
  EXPECT_EQ(ledger.wallets().at("ada").held.micro, 40);
}

TEST_F(Books, HeldCreditsCountTowardsTheCapOnSavings) {
  ledger.cover(tab, {100});
  ledger.pay_income("ada", {50}, {120});
  EXPECT_EQ(balance("ada"), 20);
  ledger.pay_income("ada", {50}, {10});
  EXPECT_EQ(balance("ada"), 20);
}

TEST_F(Books, AnEndowmentIsOnlyEverToppedUp) {
  for (const std::int64_t amount : {10, 10, 5, 25}) ledger.endow("bo", {amount});
  EXPECT_EQ(balance("bo"), 25);
}

TEST(Meter, ChargesATurnFromWhatTheBidSavedAndNeverMore) {
  Meter meter;
  const Rate a_credit_a_second = Rate::of_credits(3600);
  EXPECT_DOUBLE_EQ(meter.pay(a_credit_a_second, 7200, 1), 1);
  EXPECT_DOUBLE_EQ(meter.pay(a_credit_a_second, 0, 1), 0);
  EXPECT_DOUBLE_EQ(meter.pay(a_credit_a_second, 7200, 1), 2);
}

}  // namespace
}  // namespace souk::test
