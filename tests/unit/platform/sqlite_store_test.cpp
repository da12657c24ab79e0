#include "platform/store/sqlite_store.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>

#include "tests/support/failure.hpp"
#include "tests/support/real_loop.hpp"
#include "tests/support/temporary_directory.hpp"

namespace souk::test {
namespace {

/// Makes writes fail as they do over a quota.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limited{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limited);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

struct SqliteStoreTest : testing::Test {
  SqliteStoreTest() {
    SqliteStore(path, [] {}).submit({{"key", Bytes(100'000, 'x')}});
  }
  std::string failure_to_read() const {
    return failure_of([this] { SqliteStore(path, [] {}).get("key"); });
  }

  TemporaryDirectory directory;
  std::string path = directory / "store";
};

TEST_F(SqliteStoreTest, CommitsWhatIsQueuedBeforeItCloses) {
  EXPECT_TRUE(SqliteStore(path, [] {}).open_reader()->get("key"));
}

TEST_F(SqliteStoreTest, NamesDamageAndNeverReplacesTheFile) {
  const Bytes whole = read_file(path);
  for (const Bytes& damaged : {Bytes(), Bytes(8192, '?'), whole.substr(0, whole.size() / 2),
                               whole.substr(0, 4096) + Bytes(whole.size() - 4096, '?')}) {
    write_file(path, damaged);
    EXPECT_TRUE(mentions(failure_to_read(), "is damaged")) << failure_to_read();
    EXPECT_TRUE(read_file(path) == damaged);
  }
}

TEST_F(SqliteStoreTest, NoticesALogWhoseDatabaseHasGone) {
  std::filesystem::rename(path, path + "-wal");
  EXPECT_TRUE(mentions(failure_to_read(), "is damaged"));
}

TEST_F(SqliteStoreTest, RefusesALaterFormatByNumber) {
  constexpr std::size_t user_version_low_byte = 63;
  Bytes bytes = read_file(path);
  bytes[user_version_low_byte] = 99;
  write_file(path, bytes);
  EXPECT_TRUE(mentions(failure_to_read(), "has format 99 and this release reads up to 1"));
}

TEST_F(SqliteStoreTest, KeepsABatchWhileTheDiskIsFullAndCommitsItOnceThereIsRoom) {
  RealLoop loop;
  SqliteStore store(path, [] {});
  {
    const FileSizeLimit limit(1 << 20);
    store.submit({{"large", Bytes(2 << 20, 'x')}});
    ASSERT_TRUE(loop.run_until([&] { return store.is_full(); }));
    EXPECT_EQ(store.committed(), 0U);
    EXPECT_TRUE(store.get("key"));
  }
  ASSERT_TRUE(loop.run_until([&] { return store.committed() == 1 && !store.is_full(); }));
  EXPECT_TRUE(store.get("large"));
}

}  // namespace
}  // namespace souk::test
