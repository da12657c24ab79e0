// The store as one SQLite database. A thread commits whatever has queued up, as one transaction.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "platform/store/store.hpp"

namespace souk {

/// Kept in the database's `user_version`.
inline constexpr int store_format_version = 1;

class SqliteStore final : public Store {
 public:
  /// Creates the file if there is none. Throws Error if it is damaged or from a later release.
  /// `on_progress` is called on the writing thread after each commit or failure.
  SqliteStore(const std::string& path, std::function<void()> on_progress);
  ~SqliteStore() override;

  std::vector<Row> scan(const KeyRange& range, ScanLimit limit) const override;
  void submit(std::vector<Write> batch) override;
  /// Throws Error once a write has failed for any reason but lack of room.
  std::uint64_t committed() const override;
  bool is_full() const override;

  /// Blocks until everything submitted is on disk. Throws Error if there is no room for it.
  void flush();
  /// A connection of its own, for another thread.
  std::unique_ptr<StoreReader> open_reader() const;
  /// Only reads a file that `copy_to` has written, and puts nothing beside it.
  static std::unique_ptr<StoreReader> read_copy(const std::string& path);
  /// Writes what is committed now to a new file. Any thread may call it. Throws Error.
  void copy_to(const std::string& path) const;

 private:
  class Committer;

  std::string path_;
  std::unique_ptr<Committer> committer_;
  std::unique_ptr<StoreReader> reader_;
};

}  // namespace souk
