// Tasks' directories on disk. Each gets private copies, and a large one that comes back unchanged serves
// again.
#pragma once

#include <sys/stat.h>

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "platform/content/stock_files.hpp"
#include "platform/content/tree.hpp"

namespace souk {

/// The methods are those of Volume. Threads may work on different workspaces at once.
class Workspaces {
 public:
  Workspaces(std::filesystem::path root, const StockFiles& stock) : root_(std::move(root)), stock_(stock) {}

  void clear();
  std::string prepare(const PrepareWorkspace& order);
  void plant(std::uint64_t workspace, const std::string& path, std::string_view content) const;
  Manifest harvest(std::uint64_t workspace, const std::vector<std::string>& patterns);
  /// Where `harvest` has left that content.
  std::string harvested(std::uint64_t workspace, const Blob& blob) const;
  void discard(std::uint64_t workspace);
  bool drop_spares();

 private:
  struct Loan {
    StockKey key;
    std::string path;
    struct stat status;
  };

  std::string directory_of(std::uint64_t workspace) const;
  std::string harvest_of(std::uint64_t workspace) const { return directory_of(workspace) + ".harvest"; }
  Descriptor place_copy(const Tree::Place& place, const ManifestEntry& entry, const StockKey& key);
  std::optional<std::string> take_spare(const StockKey& key);
  void take_back(Tree& tree, const Loan& loan);

  std::filesystem::path root_;
  const StockFiles& stock_;
  std::atomic<std::uint64_t> spares_made_ = 0;
  std::mutex mutex_;
  std::map<std::uint64_t, std::vector<Loan>> loans_;
  /// The newer, and those that go at the next `drop_spares`.
  std::array<std::multimap<StockKey, std::string>, 2> spares_;
};

}  // namespace souk
