#include "tools/sim/virtual/virtual_volume.hpp"

#include "platform/content/hashing.hpp"
#include "platform/content/pattern.hpp"

namespace souk::sim {
namespace {

std::string directory_of(std::uint64_t workspace) { return "/workspaces/" + std::to_string(workspace); }

void require_acceptable(const Manifest& files, Fault fault) {
  if (const std::string objection = objection_to(files); !objection.empty()) throw Error(fault, objection);
}

ManifestEntry entry_for(const std::string& path, const VirtualFile& file) {
  ManifestEntry entry{path, file.kind, file.mode};
  if (file.kind == EntryKind::file) entry.blob = blob_of(file.content);
  if (file.kind == EntryKind::link) entry.target = file.content;
  return entry;
}

}  // namespace

void VirtualVolume::require_room() const {
  if (disk_.room != VirtualDisk::Room::plenty)
    throw Error(Fault::operation, "cannot store files: No space left on device");
}

std::vector<StockItem> VirtualVolume::open() {
  std::vector<StockItem> items;
  for (const auto& [key, file] : disk_.content)
    items.push_back({unpack<StockKey>(key), file.bytes.size(), file.is_synced});
  return items;
}

StockItem VirtualVolume::find(const StockKey& key) {
  const auto found = disk_.content.find(pack(key));
  if (found == disk_.content.end()) return {key};
  return {key, found->second.bytes.size(), found->second.is_synced};
}

std::optional<Bytes> VirtualVolume::read(const StockKey& key, std::uint64_t offset, std::size_t length) {
  const auto found = disk_.content.find(pack(key));
  if (found == disk_.content.end()) return std::nullopt;
  const Bytes& bytes = found->second.bytes;
  if (offset > bytes.size() || length > bytes.size() - offset) return std::nullopt;
  return bytes.substr(offset, length);
}

void VirtualVolume::append(const StockKey& key, std::string_view bytes) {
  require_room();
  disk_.content[pack(key)].bytes += bytes;
}

void VirtualVolume::seal(const std::vector<StockKey>& keys) {
  for (const StockKey& key : keys) {
    if (find(key).length != key.blob.size) throw Error(Fault::operation, "cannot store files: one has gone");
    disk_.content.at(pack(key)).is_synced = true;
  }
}

void VirtualVolume::crash() {
  Random& random = world_.random();
  for (auto& [key, file] : disk_.content) {
    if (file.is_synced) continue;
    if (random.chance(0.3)) file.bytes[random.below(file.bytes.size())] ^= 1;
    if (random.chance(0.5)) file.bytes.resize(random.below(file.bytes.size()));
  }
  std::erase_if(disk_.content, [](const auto& entry) { return entry.second.bytes.empty(); });
}

Bytes VirtualVolume::content_of(const ManifestEntry& entry, const std::string& account) {
  if (entry.blob.size == 0) return entry.target;
  std::optional<Bytes> content = read({entry.blob, shelf_of(account)}, 0, entry.blob.size);
  if (!content) throw content_gone(entry);
  return std::move(*content);
}

std::string VirtualVolume::prepare(const PrepareWorkspace& order) {
  require_acceptable(order.files, Fault::operation);
  require_room();
  const auto tree = std::make_shared<VirtualTree>();
  for (const ManifestEntry& entry : order.files)
    (*tree)[entry.path] = {content_of(entry, order.account), entry.kind, entry.mode};
  return workspaces_.emplace(directory_of(order.workspace), tree).first->first;
}

std::shared_ptr<VirtualTree> VirtualVolume::workspace_at(const std::string& directory) const {
  const auto found = workspaces_.find(directory);
  return found == workspaces_.end() ? nullptr : found->second;
}

void VirtualVolume::plant(std::uint64_t workspace, const std::string& path, std::string_view content) {
  require_room();
  (*workspaces_.at(directory_of(workspace)))[path] = {Bytes(content)};
}

Manifest VirtualVolume::harvest(std::uint64_t workspace, const std::vector<std::string>& patterns) {
  const std::shared_ptr<VirtualTree> tree = workspace_at(directory_of(workspace));
  if (!tree) throw Error(Fault::operation, "cannot open " + directory_of(workspace));
  Manifest all;
  for (const auto& [path, file] : *tree) all.push_back(entry_for(path, file));
  Manifest outputs;
  for (const std::string& pattern : patterns) {
    const Manifest matches = select(all, Pattern(pattern));
    if (matches.empty()) throw Error(Fault::input, absence_of(pattern));
    outputs.insert(outputs.end(), matches.begin(), matches.end());
  }
  outputs = make_manifest(std::move(outputs));
  require_acceptable(outputs, Fault::input);
  for (const ManifestEntry& entry : outputs) harvests_[workspace][entry.blob] = tree->at(entry.path).content;
  return outputs;
}

void VirtualVolume::adopt(std::uint64_t workspace, const StockKey& key) {
  require_room();
  disk_.content[pack(key)].bytes = harvests_.at(workspace).at(key.blob);
}

void VirtualVolume::discard(std::uint64_t workspace) {
  workspaces_.erase(directory_of(workspace));
  harvests_.erase(workspace);
}

void VirtualVolume::deliver(const Deliver& order) {
  require_acceptable(order.files, Fault::operation);
  if (!system_.directories.contains(order.directory))
    throw Error(Fault::operation, "cannot open " + order.directory + ": No such file or directory");
  for (const ManifestEntry& entry : order.files) {
    const std::string path = order.directory + '/' + entry.path;
    if (system_.is_full)
      throw Error(Fault::operation, "cannot write " + entry.path + ": No space left on device");
    if (entry.kind == EntryKind::directory) {
      system_.directories.try_emplace(path, world_.random().next());
    } else if (system_.directories.contains(path)) {
      throw Error(Fault::operation, "cannot write " + entry.path + ": Is a directory");
    } else {
      Bytes content = content_of(entry, order.account);
      system_.files[path] = std::move(content);
    }
  }
}

void VirtualLanes::add(std::size_t lane, Errand errand, Duration delay) {
  if (delay == Duration::zero()) {
    WorldTime& busy_until = busy_until_[lane];
    busy_until = std::max(busy_until, world_.now() + disk_.commit_delay);
    delay = busy_until - world_.now();
  }
  agenda_.after(delay, [errand = std::move(errand)] {
    if (const Sequel sequel = errand()) sequel();
  });
}

}  // namespace souk::sim
