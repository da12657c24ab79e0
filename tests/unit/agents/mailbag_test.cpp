#include "agents/guest/mailbag.hpp"

#include <gmock/gmock.h>

#include <random>

namespace souk {
namespace {

using testing::ElementsAre;

const GuestName writer{.task = 2};

Parcel parcel_of(std::uint32_t attempt, std::uint64_t unreceipted, std::uint64_t first, std::uint64_t count) {
  Parcel parcel{.from = {writer}, .attempt = attempt, .unreceipted = unreceipted, .first = first};
  for (std::uint64_t number = first; number < first + count; ++number)
    parcel.letters.push_back({std::to_string(number)});
  return parcel;
}

std::vector<Bytes> take_topics(Mailbag& bag) {
  std::vector<Bytes> topics;
  for (const GuestEvent& event : std::exchange(bag.events, {})) topics.push_back(event.topic);
  return topics;
}

TEST(Mailbag, RepeatedAndShuffledParcelsGiveEachLetterOnceAndInOrder) {
  std::mt19937 random(7);
  Mailbag bag;
  std::uint64_t read = 0;
  for (std::uint64_t receipted = 0; receipted < 10'000;) {
    const auto next =
        accept_letters(bag, parcel_of(1, receipted, receipted + random() % 40, 1 + random() % 60));
    if (random() % 2 == 0) receipted = next.value();
    for (const Bytes& topic : take_topics(bag)) ASSERT_EQ(topic, std::to_string(read++));
  }
  EXPECT_GE(read, 10'000);
}

TEST(Mailbag, AFullBagGivesNoReceiptForWhatItCouldNotTake) {
  Mailbag bag;
  const std::uint64_t next = accept_letters(bag, parcel_of(1, 0, 0, 9000)).value();
  EXPECT_LT(next, 9000);
  EXPECT_EQ(take_topics(bag).size(), next);
  accept_letters(bag, parcel_of(1, next, next, 1));
  EXPECT_EQ(take_topics(bag).at(0), std::to_string(next));
}

TEST(Mailbag, AReplacedSenderStartsAfreshAndItsFormerSelfIsIgnored) {
  Mailbag bag;
  accept_letters(bag, parcel_of(1, 0, 0, 2));
  EXPECT_EQ(accept_letters(bag, parcel_of(2, 1, 1, 1)), 2);
  EXPECT_EQ(accept_letters(bag, parcel_of(1, 2, 2, 1)), std::nullopt);
  EXPECT_THAT(take_topics(bag), ElementsAre("0", "1", "1"));
}

TEST(Mailbag, AReplacedReceiverDoesNotWaitForLettersThatItsFormerSelfTook) {
  Mailbag bag;
  EXPECT_EQ(accept_letters(bag, parcel_of(1, 50, 50, 1)), 51);
  EXPECT_THAT(take_topics(bag), ElementsAre("50"));
}

}  // namespace
}  // namespace souk
