// An agent may be saved under one version of Boost and loaded under another, so its bytes must not drift.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <boost/serialization/map.hpp>
#include <boost/serialization/version.hpp>
#include <cstdint>
#include <map>
#include <souk/agent.hpp>
#include <string>
#include <vector>

namespace {

struct Sighting {
  std::string place;
  double weight = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& place& weight;
  }
  bool operator==(const Sighting&) const = default;
};

struct Rover : souk::api::Agent {
  bool is_done = false;
  std::int32_t steps = 0;
  souk::Name friend_name;
  std::vector<std::uint16_t> counts;
  std::vector<Sighting> sightings;
  std::map<std::string, std::int64_t> totals;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& is_done& steps& friend_name& counts& sightings& totals;
  }
};

}  // namespace

BOOST_CLASS_VERSION(Sighting, 2)

namespace {

constexpr std::string_view golden =
    "000000000001f9ffffff000000000001000000000000000200000000000000030000000000000004000000000000000200"
    "000000000000050058020000000000020000000000000002000000000200000003000000000000006f616b000000000000"
    "e03f000000000000000000000000000000c000000000000200000000000000000000000000000000010000000000000061"
    "010000000000000002000000000000006263ffffffffffffffff";

TEST(GoldenUserAgent, IsWrittenTheSameEverywhereAndReadBack) {
  Rover rover;
  rover.is_done = true;
  rover.steps = -7;
  rover.friend_name = {1, 2, 3, 4};
  rover.counts = {5, 600};
  rover.sightings = {{"oak", 0.5}, {"", -2}};
  rover.totals = {{"a", 1}, {"bc", -1}};
  const std::string bytes = souk::to_bytes(rover);
  EXPECT_EQ(fmt::format("{:02x}", fmt::join(std::vector<std::uint8_t>(bytes.begin(), bytes.end()), "")),
            golden);

  Rover copy;
  souk::from_bytes(bytes, copy);
  EXPECT_EQ(copy.sightings, rover.sightings);
  EXPECT_EQ(souk::to_bytes(copy), bytes);
}

}  // namespace
