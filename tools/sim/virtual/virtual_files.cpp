#include "tools/sim/virtual/virtual_files.hpp"

#include "platform/files/directory_identity.hpp"

namespace souk::sim {

VirtualFiles::VirtualFiles(World& world, VirtualFileSystem& system, const StoreReader& store,
                           Mailbox& mailbox)
    : world_(world),
      agenda_(world),
      system_(system),
      store_(store),
      mailbox_(mailbox),
      boot_(std::to_string(world.random().next())) {}

void VirtualFiles::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node) return;
  dispatch<CheckPaths, PlantMarker, ExportFiles>(envelope, [&](auto request) {
    agenda_.after(system_.delay,
                  [this, to = envelope.from, from = envelope.to, request = std::move(request)] {
                    mailbox_.post(make_envelope(to, from, answer(request)));
                  });
  });
}

DirectoryIdentity VirtualFiles::make_directory(const std::string& path) {
  system_.directories.try_emplace(path, world_.random().next());
  return *identify(path);
}

std::optional<DirectoryIdentity> VirtualFiles::identify(const std::string& path) const {
  const auto found = system_.directories.find(path);
  if (found == system_.directories.end()) return std::nullopt;
  return DirectoryIdentity{.path = path, .boot = boot_, .inode = found->second};
}

PathsChecked VirtualFiles::answer(const CheckPaths& request) const {
  return check_paths(request, {.exists =
                                   [this](const std::string& path) {
                                     return system_.files.contains(path) ||
                                            system_.directories.contains(path);
                                   },
                               .identify = [this](const std::string& path) { return identify(path); }});
}

MarkerPlanted VirtualFiles::answer(const PlantMarker& request) {
  const std::optional<DirectoryIdentity> here = identify(request.directory.path);
  if (!here || here->inode != request.directory.inode || system_.is_full) return {request.token};
  const std::string marker = ".souk-probe-" + std::to_string(world_.random().next());
  const std::string path = here->path + '/' + marker;
  system_.files.try_emplace(path);
  agenda_.after(marker_lifetime, [this, path] { system_.files.erase(path); });
  return {request.token, marker};
}

FilesExported VirtualFiles::answer(const ExportFiles& request) {
  FilesExported report;
  for (const FileExport& file : request.files) {
    std::string& problem = report.problems[file.token];
    if (system_.directories.contains(file.path)) {
      problem = file.path + " is not a regular file";
    } else if (system_.is_full) {
      problem = "cannot write " + file.path + ": No space left on device";
    } else {
      Bytes content;
      for (const FilePart& part : file.parts) {
        store_.for_each(part.records, [&](const Row& row) { content += unpack<Bytes>(row.value); });
        content += part.tail;
      }
      if (content.size() != file.size) problem = "the content of " + file.path + " is no longer stored here";
      if (problem.empty()) system_.files[file.path] = std::move(content);
    }
  }
  return report;
}

}  // namespace souk::sim
