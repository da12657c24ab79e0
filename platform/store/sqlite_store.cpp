#include "platform/store/sqlite_store.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>

#include "platform/core/error.hpp"
#include "platform/core/log.hpp"
#include "platform/core/time.hpp"
#include "platform/store/ballast.hpp"

namespace souk {
namespace {

constexpr int application_id = 0x536f756b;  // "Souk"
constexpr auto room_check_interval = 500ms;
/// The first failures give up the ballast and shrink the log, either of which may make room.
constexpr int failures_before_flush_gives_up = 3;

/// "unix-excl" keeps the log's index in this process, not in shared memory, which NFS cannot provide.
SQLite::Database connect(const std::string& path, int flags = 0) {
  return {path, SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX | flags, 10'000, "unix-excl"};
}

Error damaged(const std::string& path, const std::string& cause) {
  return {Fault::operation, fmt::format("the store {} is damaged ({}); restore a backup, or move the "
                                        "directory aside to start afresh",
                                        path, cause)};
}

Error explain(const std::string& path, const SQLite::Exception& error) {
  const int code = error.getErrorCode();
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return damaged(path, error.what());
  return {Fault::operation, fmt::format("cannot use the store {}: {}", path, error.what())};
}

/// Builds the file under another name, so that an empty or half-made store is always a damaged one.
void create(const std::string& path) {
  const std::string draft = path + ".new";
  std::filesystem::remove(draft);
  connect(draft, SQLite::OPEN_CREATE)
      .exec(fmt::format(
          "PRAGMA auto_vacuum = FULL; BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {};"
          "CREATE TABLE records (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL); COMMIT",
          application_id, store_format_version));
  std::filesystem::permissions(draft,
                               std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  std::filesystem::rename(draft, path);
}

SQLite::Database open_for_writing(const std::string& path) {
  if (!std::filesystem::exists(path)) {
    if (std::filesystem::exists(path + "-wal")) throw damaged(path, "its log is there but it is not");
    create(path);
  }
  if (std::filesystem::is_empty(path)) throw damaged(path, "the file is empty");
  SQLite::Database database = connect(path);
  if (database.execAndGet("PRAGMA application_id").getInt() != application_id) {
    throw damaged(path, "it is not a Souk store");
  }
  const int version = database.execAndGet("PRAGMA user_version").getInt();
  if (version > store_format_version) {
    throw Error(Fault::operation, fmt::format("the store {} has format {} and this release reads up to {}; "
                                              "upgrade Souk",
                                              path, version, store_format_version));
  }
  database.exec(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST;"
      "PRAGMA journal_size_limit = 16777216");
  return database;
}

void bind_pair(SQLite::Statement& statement, const Bytes& first, const Bytes& second) {
  statement.tryReset();
  statement.bindNoCopy(1, first.data(), static_cast<int>(first.size()));
  statement.bindNoCopy(2, second.data(), static_cast<int>(second.size()));
}

class SqliteReader final : public StoreReader {
 public:
  explicit SqliteReader(const std::string& path)
      : database_(connect(path)),
        select_(database_, "SELECT key, value FROM records WHERE key >= ? AND key < ? ORDER BY key") {}

  std::vector<Row> scan(const KeyRange& range, ScanLimit limit) const override try {
    std::vector<Row> rows;
    bind_pair(select_, range.begin, range.end);
    for (std::size_t bytes = 0; rows.size() < limit.rows && bytes < limit.bytes && select_.executeStep();) {
      rows.push_back({select_.getColumn(0).getString(), select_.getColumn(1).getString()});
      bytes += rows.back().value.size();
    }
    select_.reset();
    return rows;
  } catch (const SQLite::Exception& error) {
    throw explain(database_.getFilename(), error);
  }

 private:
  SQLite::Database database_;
  mutable SQLite::Statement select_;
};

}  // namespace

class SqliteStore::Committer {
 public:
  Committer(const std::string& path, std::function<void()> on_progress)
      : database_(open_for_writing(path)),
        put_(database_, "INSERT INTO records VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value"),
        erase_(database_, "DELETE FROM records WHERE key >= ? AND key < ?"),
        ballast_(path + ".reserve"),
        on_progress_(std::move(on_progress)),
        full_(!ballast_.take()),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}

  void submit(std::vector<Write> batch) {
    {
      const std::scoped_lock lock(mutex_);
      queue_.push_back(std::move(batch));
      ++submitted_;
    }
    changed_.notify_all();
  }

  std::uint64_t committed() const {
    if (failed_) std::rethrow_exception(failure_);
    return committed_;
  }

  void flush() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] {
      return committed() == submitted_ || failures_for_room_ >= failures_before_flush_gives_up;
    });
    if (committed_ == submitted_) return;
    throw Error(Fault::operation,
                fmt::format("cannot write to {}: the disk is full; make room", database_.getFilename()));
  }

  bool is_full() const { return full_; }

 private:
  using Batches = std::vector<std::vector<Write>>;

  void run(const std::stop_token& stop) {
    Batches batches;
    bool stalled = false;
    while (!failed_ && !(stop.stop_requested() && stalled)) {
      collect(stop, batches, stalled);
      if (batches.empty() && stop.stop_requested()) return;
      const bool was_full = full_;
      stalled = !batches.empty() && !commit(batches) && was_full;
      if (was_full && batches.empty()) look_for_room();
      { const std::scoped_lock lock(mutex_); }  // a flush is either before its check or already waiting
      changed_.notify_all();
      on_progress_();
    }
  }

  void collect(const std::stop_token& stop, Batches& batches, bool stalled) {
    std::unique_lock lock(mutex_);
    const auto has_work = [&] { return !stalled && !(queue_.empty() && batches.empty()); };
    if (full_) {
      changed_.wait_for(lock, stop, room_check_interval, has_work);
    } else {
      changed_.wait(lock, stop, has_work);
    }
    std::move(queue_.begin(), queue_.end(), std::back_inserter(batches));
    queue_.clear();
  }

  /// Empties `batches` if they reached the disk.
  bool commit(Batches& batches) try {
    SQLite::Transaction transaction(database_);
    for (const auto& batch : batches) {
      for (const Write& write : batch) {
        const bool erases = !write.erase_until.empty();
        SQLite::Statement& statement = erases ? erase_ : put_;
        bind_pair(statement, write.key, erases ? write.erase_until : write.value);
        statement.exec();
      }
    }
    transaction.commit();
    failures_for_room_ = 0;
    committed_ += batches.size();
    batches.clear();
    return true;
  } catch (const SQLite::Exception& error) {
    // SQLite reports an exceeded quota as a failed write.
    if (error.getErrorCode() == SQLITE_FULL || error.getExtendedErrorCode() == SQLITE_IOERR_WRITE) {
      if (!full_.exchange(true)) log_warning("the disk is full: no new jobs or results until there is room");
      ++failures_for_room_;
      ballast_.release();
      shrink_log();
    } else {
      failure_ = std::make_exception_ptr(explain(database_.getFilename(), error));
      failed_ = true;
    }
    return false;
  }

  /// Erased records give their space back only when the log is folded into the database.
  void shrink_log() { database_.tryExec("PRAGMA wal_checkpoint(TRUNCATE)"); }

  void look_for_room() {
    shrink_log();
    full_ = !ballast_.take();
    if (!full_) log_info("the disk has room again");
  }

  SQLite::Database database_;
  SQLite::Statement put_;
  SQLite::Statement erase_;
  Ballast ballast_;
  std::function<void()> on_progress_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Batches queue_;
  std::uint64_t submitted_ = 0;
  std::atomic<std::uint64_t> committed_ = 0;
  std::atomic<bool> full_;
  std::atomic<int> failures_for_room_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

SqliteStore::SqliteStore(const std::string& path, std::function<void()> on_progress) try
    : path_(path),
      committer_(std::make_unique<Committer>(path, std::move(on_progress))),
      reader_(open_reader()) {
} catch (const SQLite::Exception& error) {
  throw explain(path, error);
}

SqliteStore::~SqliteStore() = default;

std::vector<Row> SqliteStore::scan(const KeyRange& range, ScanLimit limit) const {
  return reader_->scan(range, limit);
}

void SqliteStore::submit(std::vector<Write> batch) { committer_->submit(std::move(batch)); }

std::uint64_t SqliteStore::committed() const { return committer_->committed(); }

bool SqliteStore::is_full() const { return committer_->is_full(); }

void SqliteStore::flush() { committer_->flush(); }

void SqliteStore::copy_to(const std::string& path) const try {
  const SQLite::Database database = connect(path_, SQLite::OPEN_CREATE);
  SQLite::Statement copy(database, "VACUUM INTO ?");
  copy.bind(1, path);
  copy.exec();
} catch (const SQLite::Exception& error) {
  throw explain(path_, error);
}

std::unique_ptr<StoreReader> SqliteStore::read_copy(const std::string& path) {
  return std::make_unique<SqliteReader>(path);
}

std::unique_ptr<StoreReader> SqliteStore::open_reader() const {
  return std::make_unique<SqliteReader>(path_);
}

}  // namespace souk
