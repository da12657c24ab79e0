// Where a stockroom keeps content, and the threads that it works on. The simulator swaps these two.
#pragma once

#include <functional>

#include "platform/content/stock_protocol.hpp"

namespace souk {

/// Calls may block, come from several threads, and throw Error.
class Volume {
 public:
  virtual ~Volume() = default;

  /// Removes the workspaces of an earlier run, and lists the content.
  virtual std::vector<StockItem> open() = 0;
  /// What there is of that content; of length zero if nothing.
  virtual StockItem find(const StockKey& key) = 0;
  /// Nothing unless all those bytes are there.
  virtual std::optional<Bytes> read(const StockKey& key, std::uint64_t offset, std::size_t length) = 0;
  /// To a draft, of which a crash may lose or spoil any part.
  virtual void append(const StockKey& key, std::string_view bytes) = 0;
  virtual void seal(const std::vector<StockKey>& keys) = 0;
  virtual void remove(const StockKey& key) = 0;

  /// Returns the workspace's directory.
  virtual std::string prepare(const PrepareWorkspace& order) = 0;
  /// Writes a file into a workspace, in place of any that has that path.
  virtual void plant(std::uint64_t workspace, const std::string& path, std::string_view content) = 0;
  /// Sets the content aside for `adopt`. What is the task's fault is thrown as Fault::input.
  virtual Manifest harvest(std::uint64_t workspace, const std::vector<std::string>& patterns) = 0;
  /// Makes a whole draft of harvested content.
  virtual void adopt(std::uint64_t workspace, const StockKey& key) = 0;
  /// It may keep unchanged copies for later workspaces, until `drop_spares` has been called twice.
  virtual void discard(std::uint64_t workspace) = 0;
  /// Says whether any are left.
  virtual bool drop_spares() = 0;

  virtual void deliver(const Deliver& order) = 0;
};

class Lanes {
 public:
  /// Runs on the event loop when its errand is done.
  using Sequel = std::function<void()>;
  using Errand = std::function<Sequel()>;

  virtual ~Lanes() = default;
  /// In each lane, errands without a delay run in order, and so do their sequels.
  virtual void add(std::size_t lane, Errand errand, Duration delay) = 0;
};

inline Error content_gone(const ManifestEntry& entry) {
  return {Fault::operation, "the content of " + entry.path + " is no longer stored here"};
}

}  // namespace souk
