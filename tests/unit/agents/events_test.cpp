#include <gmock/gmock.h>

#include "agents/census/noticeboard.hpp"
#include "agents/census/witness_agent.hpp"
#include "agents/protocol/grant_protocol.hpp"
#include "agents/resource/resource_agent.hpp"
#include "agents/staff.hpp"
#include "tools/cli/price_screen.hpp"
#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::test {
namespace {

TEST(Noticeboard, HoldsNoMoreHoweverFarBehindAReaderIs) {
  Noticeboard<int> board;
  for (int change = 1; change <= 100'000; ++change) {
    board.pin(change % 2 == 0 ? "even" : "odd", -change);
    board.add(change);
  }
  std::vector<int> read;
  board.read_since(0, [&](int notice) { read.push_back(notice); });
  ASSERT_EQ(read.size(), Noticeboard<int>::max_passing + 2);
  EXPECT_THAT(std::vector(read.end() - 3, read.end()), testing::ElementsAre(100'000, -99'999, -100'000));
}

class WatchedGrid : public testing::Test {
 protected:
  WatchedGrid() {
    grid_.boot();
    grid_.world.run_for(60s);
  }

  /// Reads for that long, as a client of that account would, and returns the moves.
  std::vector<Json> read_for(Duration time, const std::string& account = founding_account) {
    std::vector<Json> moves;
    sim::VirtualHost& host = grid_.hosts[0];
    host.client().account = account;
    EventCursor cursor;
    for (const auto end = grid_.world.now() + time; grid_.world.now() < end;) {
      const AskEvents question{"", cursor, 500ms};
      const auto news =
          host.client().ask_for<GridEvents>(address_at(host.id(), kinds::ticker), question).value();
      cursor = news.cursor;
      for (Json& move : view_.apply(news).moves) moves.push_back(std::move(move));
    }
    return moves;
  }

  std::uint64_t bytes_sent_in(Duration time) {
    const std::uint64_t before = grid_.network.traffic().bytes;
    grid_.world.run_for(time);
    return grid_.network.traffic().bytes - before;
  }

  sim::VirtualGrid grid_{1, sim::make_members(3), [](sim::VirtualHost& host) {
                           staff_node(host.container(), host.roster(), {.capacity = {2, 1 << 30}});
                         }};
  GridView view_;
};

TEST_F(WatchedGrid, NothingIsSentOnceTheLastReaderHasGone) {
  const std::uint64_t unwatched = bytes_sent_in(10min);
  read_for(5s);
  ASSERT_EQ(view_.nodes().size(), 3);
  grid_.world.run_for(10s);
  EXPECT_LT(bytes_sent_in(10min), unwatched * 1.1);
}

TEST_F(WatchedGrid, AFloodOfMovesComesAsFewEventsThatCountThemAll) {
  constexpr std::uint64_t jobs = 200;
  read_for(1s);
  const NodeId from = grid_.hosts[1].id();
  Grant grant{.home = from, .lease = 30s};
  grant.recipe.needs.account = "alice";
  const auto flood_as_seen_by = [&](const std::string& account, std::uint64_t first_job) {
    for (std::uint64_t job = first_job; job < first_job + jobs; ++job) {
      const Arrival arrival{{task_agent_id(job_id(from, job), 1), 1, archive(grant)}};
      grid_.hosts[1].mailbox().post(make_envelope(address_at(grid_.hosts[2].id(), kinds::container),
                                                  address_at(from, kinds::container), arrival));
    }
    return read_for(1s, account);
  };
  const std::vector<Json> moves = flood_as_seen_by("alice", 1);
  ASSERT_EQ(moves.size(), WitnessAgent::max_told_apart + 1);
  EXPECT_EQ(moves.front()["job"], "1@n1");
  EXPECT_EQ(moves.back()["count"], jobs - WitnessAgent::max_told_apart);
  const std::vector<Json> hidden = flood_as_seen_by("bob", 1 + jobs);
  ASSERT_EQ(hidden.size(), moves.size()) << "a new reader gets no old moves";
  for (const Json& move : hidden) EXPECT_EQ(move["job"], "");
}

void show_node(GridView& grid, const std::string& name, std::uint64_t cpus, double price) {
  Json fields{{"node", name},   {"cluster", "eu/lab"}, {"cpus", cpus}, {"state", "up"},
              {"roles", ""},    {"pause", ""},         {"gpus", 0},    {"busy_gpus", 0},
              {"price", price}, {"busy", 1},           {"bidders", 1}};
  Bytes payload;
  Json::to_msgpack(fields, payload);
  grid.apply({.events = {{"node/", payload}, {"price/", payload}}});
}

TEST(PriceHistory, KeepsAFixedNumberOfMeansWithGapsForOutages) {
  GridView grid;
  PriceHistory history;
  show_node(grid, "large", 3, 8);
  Instant now;
  for (int second = 0; second < 1000; ++second, now += 1s) {
    show_node(grid, "small", 1, second % 2 == 0 ? 0 : 8);
    history.record(now, grid);
  }
  EXPECT_EQ(history.readings("small", 0).size(), 600);
  EXPECT_FLOAT_EQ(history.readings("small", 1).back().price, 4);
  EXPECT_FLOAT_EQ(history.readings("/eu", 1).back().price, 7);
  history.record(now + 1000h, grid);
  for (std::size_t scale = 0; scale < PriceHistory::scales.size(); ++scale) {
    const auto& readings = history.readings("large", scale);
    EXPECT_EQ(readings.size(), PriceHistory::scales[scale].length);
    EXPECT_EQ(std::ranges::count_if(readings, &PriceHistory::Reading::is_known), 1);
  }
  grid.apply({.nodes = {{"large"}}});
  history.record(now + 1001h, grid);
  EXPECT_TRUE(history.readings("small", 0).empty());
}

TEST(PriceScreen, AThousandNodesFitWithTheDearestFirst) {
  GridView grid;
  for (int number = 1; number <= 1000; ++number) show_node(grid, "n" + std::to_string(number), 1, number);
  PriceHistory history;
  history.record({}, grid);
  const std::vector<std::string> lines = draw_prices(grid, history, 80, 24);
  ASSERT_EQ(lines.size(), 24);
  EXPECT_THAT(lines[2], testing::MatchesRegex("whole grid +500.5 +1000/1000 +▅"));
  EXPECT_THAT(lines[3], testing::MatchesRegex("eu/lab/n1000 +1000 +1/1 +1  █"));
  EXPECT_EQ(lines.back(), "and 980 more, none dearer");
}

}  // namespace
}  // namespace souk::test
