#include "platform/content/stock_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cinttypes>
#include <cstdio>
#include <map>

namespace souk {
namespace {

namespace fs = std::filesystem;

std::optional<StockKey> key_in(const fs::path& path) {
  std::uint64_t shelf = 0;
  Blob blob;
  const std::string name = path.parent_path().filename() / path.filename();
  const int fields =
      std::sscanf(name.c_str(), "%" SCNx64 "/%16" SCNx64 "%16" SCNx64 "%16" SCNx64 "-%" SCNx64 "-%" SCNu64,
                  &shelf, &blob.hash[0], &blob.hash[1], &blob.hash[2], &blob.checksum, &blob.size);
  return fields == 6 ? std::optional(StockKey{blob, Shelf{shelf}}) : std::nullopt;
}

}  // namespace

std::string StockFiles::name_of(const Blob& blob) {
  return fmt::format("{:016x}{:016x}{:016x}-{:x}-{}", blob.hash[0], blob.hash[1], blob.hash[2], blob.checksum,
                     blob.size);
}

fs::path StockFiles::sealed(const StockKey& key) const {
  return fmt::format("{}/{:x}/{}", root_.native(), static_cast<std::uint64_t>(key.shelf), name_of(key.blob));
}

std::string StockFiles::draft(const StockKey& key) const { return sealed(key).native() + ".draft"; }

Descriptor StockFiles::open(const StockKey& key) const {
  constexpr int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  // In this order, since another thread may be sealing it.
  Descriptor file(::open(draft(key).c_str(), flags));
  return file ? std::move(file) : Descriptor(::open(sealed(key).c_str(), flags));
}

std::vector<StockItem> StockFiles::list() const {
  std::multimap<time_t, StockItem> by_age;
  std::error_code failure;
  for (fs::recursive_directory_iterator file(root_, failure), end; file != end; file.increment(failure)) {
    const std::optional<StockKey> key = key_in(file->path());
    struct stat status {};
    if (!key || lstat(file->path().c_str(), &status) != 0) continue;
    const StockItem item{*key, static_cast<std::uint64_t>(status.st_size), file->path() == sealed(*key)};
    const bool is_sound = item.sealed ? item.length == key->blob.size
                                      : item.length > 0 && access(sealed(*key).c_str(), F_OK) != 0;
    if (is_sound) {
      by_age.emplace(status.st_mtime, item);
    } else {
      unlink(file->path().c_str());
    }
  }
  std::vector<StockItem> items;
  for (const auto& [age, item] : by_age) items.push_back(item);
  return items;
}

}  // namespace souk
