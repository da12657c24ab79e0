// How content is named on disk: a folder for each shelf, and a file for each blob, or for a draft of it.
#pragma once

#include <filesystem>

#include "platform/content/stock_protocol.hpp"
#include "platform/core/descriptor.hpp"

namespace souk {

class StockFiles {
 public:
  explicit StockFiles(std::filesystem::path root) : root_(std::move(root)) {}

  const std::filesystem::path& root() const { return root_; }
  static std::string name_of(const Blob& blob);
  std::filesystem::path sealed(const StockKey& key) const;
  std::string draft(const StockKey& key) const;
  /// For reading, whichever there is.
  Descriptor open(const StockKey& key) const;
  /// Oldest first.
  std::vector<StockItem> list() const;

 private:
  std::filesystem::path root_;
};

}  // namespace souk
