// The file service, on a file system in memory that hosts may share.
#pragma once

#include <set>

#include "platform/files/files_protocol.hpp"
#include "tools/sim/virtual/world.hpp"

namespace souk::sim {

struct VirtualFileSystem {
  /// Each directory's inode, by path.
  std::map<std::string, std::uint64_t> directories;
  std::map<std::string, Bytes> files;
  /// While set, nothing can be written.
  bool is_full = false;
  /// How long each request takes.
  Duration delay = 1ms;
};

class VirtualFiles final : public Service {
 public:
  VirtualFiles(World& world, VirtualFileSystem& system, const StoreReader& store, Mailbox& mailbox);

  void handle(const Envelope& envelope) override;

  /// Makes the directory if there is none, and says how this host sees it until it next boots.
  DirectoryIdentity make_directory(const std::string& path);

 private:
  std::optional<DirectoryIdentity> identify(const std::string& path) const;
  PathsChecked answer(const CheckPaths& request) const;
  MarkerPlanted answer(const PlantMarker& request);
  FilesExported answer(const ExportFiles& request);

  World& world_;
  Agenda agenda_;
  VirtualFileSystem& system_;
  const StoreReader& store_;
  Mailbox& mailbox_;
  std::string boot_;
};

}  // namespace souk::sim
