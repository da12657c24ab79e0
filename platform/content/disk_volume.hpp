// A node's content and workspaces, in a folder of its state directory.
#pragma once

#include "platform/content/volume.hpp"
#include "platform/content/workspaces.hpp"
#include "platform/files/privacy.hpp"

namespace souk {

/// Within the state directory.
inline constexpr const char* stock_folder = "content";

class DiskVolume final : public Volume {
 public:
  /// The path must be absolute.
  DiskVolume(const std::filesystem::path& state_directory, Privacy privacy)
      : stock_(state_directory / stock_folder),
        workspaces_(state_directory / "workspaces", stock_),
        privacy_(std::move(privacy)) {}

  std::vector<StockItem> open() override;
  StockItem find(const StockKey& key) override;
  std::optional<Bytes> read(const StockKey& key, std::uint64_t offset, std::size_t length) override;
  void append(const StockKey& key, std::string_view bytes) override;
  void seal(const std::vector<StockKey>& keys) override;
  void remove(const StockKey& key) override;

  std::string prepare(const PrepareWorkspace& order) override { return workspaces_.prepare(order); }
  void plant(std::uint64_t workspace, const std::string& path, std::string_view content) override {
    workspaces_.plant(workspace, path, content);
  }
  Manifest harvest(std::uint64_t workspace, const std::vector<std::string>& patterns) override {
    return workspaces_.harvest(workspace, patterns);
  }
  void adopt(std::uint64_t workspace, const StockKey& key) override;
  void discard(std::uint64_t workspace) override { workspaces_.discard(workspace); }
  bool drop_spares() override { return workspaces_.drop_spares(); }

  void deliver(const Deliver& order) override;

 private:
  void make_shelf(const StockKey& key);
  void check(bool succeeded) const;
  void sync(const std::string& path, int (*how)(int)) const;

  StockFiles stock_;
  Workspaces workspaces_;
  Privacy privacy_;
  std::set<Shelf> shelves_;
};

}  // namespace souk
