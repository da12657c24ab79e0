// A stockroom's volume and lanes in memory.
#pragma once

#include "platform/content/volume.hpp"
#include "tools/sim/virtual/memory_store.hpp"
#include "tools/sim/virtual/virtual_files.hpp"
#include "tools/sim/virtual/virtual_tree.hpp"

namespace souk::sim {

class VirtualVolume final : public Volume {
 public:
  /// Content is kept on the disk, and delivered to the file system.
  VirtualVolume(World& world, VirtualDisk& disk, VirtualFileSystem& system)
      : world_(world), disk_(disk), system_(system) {}

  std::vector<StockItem> open() override;
  StockItem find(const StockKey& key) override;
  std::optional<Bytes> read(const StockKey& key, std::uint64_t offset, std::size_t length) override;
  void append(const StockKey& key, std::string_view bytes) override;
  void seal(const std::vector<StockKey>& keys) override;
  void remove(const StockKey& key) override { disk_.content.erase(pack(key)); }

  std::string prepare(const PrepareWorkspace& order) override;
  void plant(std::uint64_t workspace, const std::string& path, std::string_view content) override;
  Manifest harvest(std::uint64_t workspace, const std::vector<std::string>& patterns) override;
  void adopt(std::uint64_t workspace, const StockKey& key) override;
  void discard(std::uint64_t workspace) override;
  bool drop_spares() override { return false; }

  void deliver(const Deliver& order) override;

  /// Null if there is no such workspace.
  std::shared_ptr<VirtualTree> workspace_at(const std::string& directory) const;
  std::size_t workspace_count() const { return workspaces_.size(); }
  /// Cuts short or spoils some of the content that was not sealed.
  void crash();

 private:
  void require_room() const;
  Bytes content_of(const ManifestEntry& entry, const std::string& account);

  World& world_;
  VirtualDisk& disk_;
  VirtualFileSystem& system_;
  std::map<std::string, std::shared_ptr<VirtualTree>> workspaces_;
  std::map<std::uint64_t, std::map<Blob, Bytes>> harvests_;
};

class VirtualLanes final : public Lanes {
 public:
  VirtualLanes(World& world, const VirtualDisk& disk) : world_(world), agenda_(world), disk_(disk) {}

  void add(std::size_t lane, Errand errand, Duration delay) override;

 private:
  World& world_;
  Agenda agenda_;
  const VirtualDisk& disk_;
  /// When each lane's last errand is done.
  std::map<std::size_t, WorldTime> busy_until_;
};

}  // namespace souk::sim
