#include "platform/store/sqlite_store.hpp"
#include "tests/support/contract.hpp"
#include "tests/support/real_loop.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tools/sim/virtual/memory_store.hpp"

namespace souk::test {
namespace {

struct StoreRig {
  virtual ~StoreRig() = default;
  virtual void reopen() = 0;
  virtual bool await_commits(std::uint64_t count) = 0;

  void commit(std::vector<Write> batch) {
    const std::uint64_t before = store().committed();
    store().submit(std::move(batch));
    ASSERT_TRUE(await_commits(before + 1));
  }
  std::vector<Row> everything(ScanLimit limit = {}) { return store().scan({"", "\xff\xff"}, limit); }
  virtual Store& store() = 0;
};

struct SqliteRig final : StoreRig {
  SqliteRig() { reopen(); }
  Store& store() override { return *sqlite; }
  void reopen() override {
    sqlite.emplace(directory / "store", [this] { loop.poller.interrupt(); });
  }
  bool await_commits(std::uint64_t count) override {
    return loop.run_until([&] { return sqlite->committed() == count; });
  }

  TemporaryDirectory directory;
  RealLoop loop;
  std::optional<SqliteStore> sqlite;
};

struct MemoryRig final : StoreRig {
  MemoryRig() { reopen(); }
  Store& store() override { return *memory; }
  void reopen() override {
    memory.emplace(world, disk, [] {});
  }
  bool await_commits(std::uint64_t count) override {
    return world.run_until([&] { return memory->committed() == count; }, 1s);
  }

  sim::World world{1};
  sim::VirtualDisk disk;
  std::optional<sim::MemoryStore> memory;
};

using StoreContract = Contract<StoreRig>;
using Rows = std::vector<Row>;

TEST_P(StoreContract, KeepsCommitsAcrossReopeningAndCountsAfresh) {
  rig->commit({{"key", "value"}});
  rig->reopen();
  EXPECT_EQ(rig->store().get("key"), "value");
  EXPECT_EQ(rig->store().get("ke"), std::nullopt);
  EXPECT_EQ(rig->store().committed(), 0U);
  EXPECT_FALSE(rig->store().is_full());
}

TEST_P(StoreContract, OrdersKeysAsUnsignedBytes) {
  const Bytes with_zero("a\0b", 3);
  rig->commit({{"\x80", "4"}, {with_zero, with_zero}, {"\x7f", "3"}, {"a", ""}});
  EXPECT_EQ(rig->everything(), (Rows{{"a", ""}, {with_zero, with_zero}, {"\x7f", "3"}, {"\x80", "4"}}));
}

TEST_P(StoreContract, AppliesWritesAndBatchesInOrder) {
  for (int batch = 0; batch < 100; ++batch) {
    rig->store().submit({{"a", "early"}, {.key = "a", .erase_until = "z"}, {"b", std::to_string(batch)}});
  }
  ASSERT_TRUE(rig->await_commits(100));
  EXPECT_EQ(rig->everything(), (Rows{{"b", "99"}}));
}

TEST_P(StoreContract, RangesIncludeTheirBeginningAndNotTheirEnd) {
  rig->commit({{"a", "1"}, {"b", "2"}, {"c", "3"}, {"d", "4"}});
  EXPECT_EQ(rig->store().scan({"b", "d"}, {}), (Rows{{"b", "2"}, {"c", "3"}}));
  EXPECT_EQ(rig->store().scan({"d", "b"}, {}), Rows{});
  rig->commit({{.key = "b", .erase_until = "d"}, {.key = "d", .erase_until = "a"}});
  EXPECT_EQ(rig->everything(), (Rows{{"a", "1"}, {"d", "4"}}));
}

TEST_P(StoreContract, ScanStopsAtEitherLimitButAlwaysAdvances) {
  rig->commit({{"a", "12345"}, {"b", "12345"}, {"c", "12345"}});
  EXPECT_EQ(rig->everything({.rows = 2}).size(), 2U);
  EXPECT_EQ(rig->everything({.bytes = 6}).size(), 2U);
  EXPECT_EQ(rig->everything({.bytes = 1}).size(), 1U);
}

TEST_P(StoreContract, VisitsRangesLongerThanAPage) {
  std::vector<Write> batch;
  for (int number = 10'000; number < 20'000; ++number) batch.push_back({std::to_string(number), "v"});
  rig->commit(batch);
  int next = 10'000;
  rig->store().for_each({"1", "2"}, [&](const Row& row) { ASSERT_EQ(row.key, std::to_string(next++)); });
  EXPECT_EQ(next, 20'000);
}

SOUK_CONTRACT(StoreContract, (make_rig<StoreRig, SqliteRig>), (make_rig<StoreRig, MemoryRig>));

}  // namespace
}  // namespace souk::test
