#include <gtest/gtest.h>

#include <map>

#include "platform/codec/archive.hpp"
#include "platform/codec/digest.hpp"
#include "platform/codec/value_count.hpp"
#include "platform/core/range_set.hpp"
#include "platform/delivery/packet.hpp"
#include "platform/process/process_protocol.hpp"
#include "tests/support/failure.hpp"
#include "tools/sim/virtual/random.hpp"

namespace souk::test {
namespace {

using namespace std::string_literals;

struct FirstRelease {
  static constexpr std::uint32_t state_version = 1;
  std::uint32_t count = 0;
  std::string name;

  SOUK_FIELDS(count, name)
};

struct SecondRelease {
  static constexpr std::uint32_t state_version = 2;
  std::uint32_t count = 0;
  std::string name;
  std::vector<std::int64_t> added{42};

  SOUK_FIELDS(count, name, added)
};

struct EveryType {
  static constexpr std::uint32_t state_version = 1;
  bool flag = false;
  std::int32_t negative = 0;
  double real = 0;
  Bytes bytes;
  Duration duration{};
  Instant instant;
  Stream stream{};
  std::optional<NodeId> present;
  std::optional<NodeId> absent;
  std::map<std::string, std::vector<Range>> nested;
  std::array<std::uint8_t, 2> fixed{};

  SOUK_FIELDS(flag, negative, real, bytes, duration, instant, stream, present, absent, nested, fixed)
  bool operator==(const EveryType&) const = default;
};

EveryType every_type() {
  return {true,    -70'000,     2.0,           "\0\xff"s, -5s,
          never,   Stream::err, NodeId{~0ULL}, {},        {{"a", {{1, 2}}}, {"b", {}}},
          {1, 255}};
}

TEST(Codec, BothFormatsCarryEveryKindOfField) {
  EXPECT_EQ(unpack<EveryType>(pack(every_type())), every_type());
  EXPECT_EQ(unarchive<EveryType>(archive(every_type())), every_type());
}

TEST(Codec, MessagesKeepTheirBytes) {
  EXPECT_EQ(pack(SecondRelease{300, "hi", {-1}}), "\x93\xcd\x01\x2c\xc4\x02hi\x91\xff"s);
  static_assert(message_type_of("foobar") == MessageType{0xbf9cf968}, "a published FNV-1a vector");
  const Envelope envelope{address_at(NodeId{1}, Kind{2}, 3), {}, MessageType{4}, "b", 5};
  EXPECT_EQ(pack(envelope),
            "\x95\x92\x01\x94\x02\x01\x03\x00\x92\x00\x94\x00\x00\x00\x00\x04\xc4\x01\x62\x05"s);
}

TEST(Codec, ArchivesKeepTheirBytes) {
  const Bytes golden =
      "\x03\0\0\0"
      "\x2c\x01\0\0\0\0\0\0"
      "\x02\0\0\0hi"
      "\x01\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff"s;
  EXPECT_EQ(archive(SecondRelease{300, "hi", {-1}}).bytes, golden);
  EXPECT_EQ(unarchive<SecondRelease>({2, digest(golden), golden}).added, std::vector<std::int64_t>{-1});
}

TEST(Codec, DigestsStayTheSame) { EXPECT_EQ(digest(""), 0x1e924b9d737700d7U); }

TEST(Codec, FieldsThatALaterReleaseAddedAreSkipped) {
  const auto read =
      unpack<std::vector<FirstRelease>>(pack(std::vector<SecondRelease>{{1, "a", {7, 8}}, {2, "b"}}));
  ASSERT_EQ(read.size(), 2U);
  EXPECT_EQ(read[1].name, "b");
}

TEST(Codec, FieldsThatAnEarlierReleaseLacksKeepTheirDefaults) {
  for (const SecondRelease& read : {unpack<SecondRelease>(pack(FirstRelease{1, "a"})),
                                    unarchive<SecondRelease>(archive(FirstRelease{1, "a"}))}) {
    EXPECT_EQ(read.name, "a");
    EXPECT_EQ(read.added, std::vector<std::int64_t>{42});
  }
}

TEST(Codec, ALaterStateVersionIsRefusedByNumber) {
  EXPECT_TRUE(mentions(failure_of([] { unarchive<FirstRelease>(archive(SecondRelease{})); }),
                       "state version 2 and this node reads up to 1"));
}

TEST(Codec, ADamagedArchiveFailsItsChecksum) {
  Archive damaged = archive(FirstRelease{1, "a"});
  damaged.bytes.back() = 'b';
  EXPECT_TRUE(mentions(failure_of([&] { unarchive<FirstRelease>(damaged); }), "checksum"));
}

TEST(Codec, ValuesOutsideTheirTypeAreRefused) {
  EXPECT_THROW(unpack<std::uint8_t>(pack(256)), DecodeError);
  EXPECT_THROW(unpack<std::uint64_t>(pack(-1)), DecodeError);
  EXPECT_THROW(unpack<bool>(pack(2)), DecodeError);
  EXPECT_THROW(unpack<Stream>(pack(3)), DecodeError);
  EXPECT_THROW(unpack<FirstRelease>(pack("text"s)), DecodeError);
  EXPECT_THROW(unpack<int>(pack(1) + pack(2)), DecodeError);
  EXPECT_THROW(unpack<RangeSet>(pack(std::vector<std::vector<Range>>{{{5, 9}, {1, 2}}})), DecodeError);
}

TEST(Codec, ClaimedLengthsAndDepthsAreNotBelieved) {
  EXPECT_THROW(unpack<std::vector<int>>("\xdd\xff\xff\xff\xff"), DecodeError);
  EXPECT_THROW(unpack<std::vector<int>>(Bytes(100'000, '\x91')), DecodeError);
}

TEST(Codec, InputCutShortAnywhereIsRefused) {
  const Bytes message = pack(every_type());
  for (std::size_t size = 0; size < message.size(); ++size) {
    EXPECT_THROW(unpack<EveryType>(message.substr(0, size)), DecodeError) << size;
  }
  for (Bytes bytes = archive(every_type()).bytes; !bytes.empty();) {
    bytes.pop_back();
    EXPECT_THROW(unarchive<EveryType>({1, digest(bytes), bytes}), DecodeError) << bytes.size();
  }
}

TEST(Codec, GarbledInputRaisesNothingButDecodeError) {
  sim::Random random(1);
  const auto garble = [&](Bytes bytes) {
    for (int count = 0; count < 2; ++count) random.pick(bytes) = static_cast<char>(random.next());
    return bytes;
  };
  for (int round = 0; round < 3000; ++round) {
    const Bytes message = garble(pack(every_type()));
    const Bytes state = garble(archive(every_type()).bytes);
    EXPECT_NO_THROW(failure_of([&] { unpack<EveryType>(message); }));
    EXPECT_NO_THROW(failure_of([&] { unarchive<EveryType>({1, digest(state), state}); }));
  }
}

TEST(Codec, EmptyRecordsCannotStandForFarMoreMemoryThanTheyTake) {
  const Bytes hollow = pack(std::vector<std::vector<int>>(100'000));
  EXPECT_EQ(unpack<std::vector<std::uint64_t>>(pack(std::vector<int>(100'000))).size(), 100'000);
  EXPECT_TRUE(mentions(failure_of([&] { unpack<std::vector<EveryType>>(hollow); }), "too much memory"));
  EXPECT_EQ(unpack<std::vector<EveryType>>(pack(std::vector<EveryType>(20'000))).size(), 20'000);
}

TEST(ValueCount, CountsTheElementsOfNestedListsTogether) {
  const Bytes bytes = pack(std::vector<std::vector<int>>(10, std::vector<int>(10)));
  EXPECT_TRUE(has_at_most_values(bytes, 110));
  EXPECT_FALSE(has_at_most_values(bytes, 109));
  EXPECT_FALSE(has_at_most_values(bytes.substr(0, 20), 110));
}

}  // namespace
}  // namespace souk::test
