#include "platform/content/disk_volume.hpp"

#include <algorithm>
#include <cstdio>

#include "platform/content/delivery.hpp"
#include "platform/files/job_directory.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

/// For more files than this, one sync of the whole file system is quicker than one for each.
constexpr std::size_t most_single_syncs = 64;
/// Writing to the disk starts after each stretch of this size, so that sealing a large file is quick.
constexpr off_t writeback_stretch = 16 << 20;
/// A delivery has this many stored files open at a time.
constexpr std::size_t delivery_size = 128;

Tree tree_of(const JobDirectory& directory) {
  const Descriptor top = directory.open();
  const ActingAs rights = directory.act();
  return Tree(".", top.get());
}

}  // namespace

void DiskVolume::check(bool succeeded) const {
  if (!succeeded) throw_errno("cannot store files in " + stock_.root().string());
}

void DiskVolume::sync(const std::string& path, int (*how)(int)) const {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  check(file && how(file.get()) == 0);
}

std::vector<StockItem> DiskVolume::open() {
  workspaces_.clear();
  return stock_.list();
}

StockItem DiskVolume::find(const StockKey& key) {
  struct stat status {};
  if (lstat(stock_.draft(key).c_str(), &status) == 0)
    return {key, static_cast<std::uint64_t>(status.st_size)};
  return access(stock_.sealed(key).c_str(), F_OK) == 0 ? StockItem{key, key.blob.size, true} : StockItem{key};
}

std::optional<Bytes> DiskVolume::read(const StockKey& key, std::uint64_t offset, std::size_t length) {
  const Descriptor file = stock_.open(key);
  std::optional<Bytes> data = file ? read_at(file.get(), offset, length) : std::nullopt;
  if (data && data->size() < length) data.reset();
  return data;
}

void DiskVolume::make_shelf(const StockKey& key) {
  if (shelves_.contains(key.shelf)) return;
  for (const fs::path& folder : {stock_.root(), stock_.sealed(key).parent_path()}) {
    check(mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST);
    sync(folder.parent_path(), fsync);
  }
  shelves_.insert(key.shelf);
}

void DiskVolume::append(const StockKey& key, std::string_view bytes) {
  make_shelf(key);
  const Descriptor file(
      ::open(stock_.draft(key).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600));
  check(file && write_all(file.get(), bytes));
  const off_t end = lseek(file.get(), 0, SEEK_CUR);
  if (end % writeback_stretch < static_cast<off_t>(bytes.size()))
    sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void DiskVolume::adopt(std::uint64_t workspace, const StockKey& key) {
  make_shelf(key);
  check(rename(workspaces_.harvested(workspace, key.blob).c_str(), stock_.draft(key).c_str()) == 0);
}

void DiskVolume::seal(const std::vector<StockKey>& keys) {
  std::set<StockKey> drafts;
  std::set<fs::path> folders;
  for (const StockKey& key : keys) {
    if (!find(key).sealed) drafts.insert(key);
    folders.insert(stock_.sealed(key).parent_path());
  }
  if (drafts.size() > most_single_syncs) {
    sync(stock_.root(), syncfs);
  } else {
    for (const StockKey& key : drafts) sync(stock_.draft(key), fsync);
  }
  for (const StockKey& key : drafts)
    check(rename(stock_.draft(key).c_str(), stock_.sealed(key).c_str()) == 0);
  for (const fs::path& folder : folders) sync(folder, fsync);
}

void DiskVolume::remove(const StockKey& key) {
  unlink(stock_.draft(key).c_str());
  unlink(stock_.sealed(key).c_str());
}

void DiskVolume::deliver(const Deliver& order) {
  const JobDirectory directory(order.persona, order.directory, privacy_);
  for (const ManifestEntry& entry : order.files) directory.require_in_bounds(entry.path);
  Tree tree = tree_of(directory);
  for (auto next = order.files.begin(); next != order.files.end();) {
    const auto count = std::min<std::ptrdiff_t>(delivery_size, order.files.end() - next);
    const Manifest files(next, next + count);
    next += count;
    // The store is opened with the node's rights, and the directory with the persona's.
    std::map<Blob, Descriptor> sources;
    for (const Blob& blob : blobs_of(files)) sources[blob] = stock_.open({blob, shelf_of(order.account)});
    const ActingAs rights = directory.act();
    write_into(tree, outdated_in(tree, files),
               [&](const ManifestEntry& entry, int file, std::uint64_t offset) {
                 const Descriptor& source = sources.at(entry.blob);
                 if (!source) throw content_gone(entry);
                 copy_content(source.get(), file, offset, entry);
               });
  }
}

}  // namespace souk
