#include "platform/content/tree.hpp"

#include <sys/sendfile.h>
#include <sys/stat.h>

#include <cerrno>

#include "platform/content/pattern.hpp"

namespace souk {
namespace {

constexpr std::size_t read_size = 128 << 10;
constexpr int directory_flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

std::pair<std::string, std::string> split_path(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return {"", path};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

}  // namespace

Descriptor Tree::Place::open() const {
  return Descriptor(openat(at(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

std::string Tree::Place::target() const {
  std::string text(max_path_length, '\0');
  const ssize_t size = readlinkat(at(), name.c_str(), text.data(), text.size());
  return text.substr(0, size < 0 ? 0 : size);
}

Tree::Tree(const std::string& root, int at)
    : root_(std::make_shared<Descriptor>(openat(at, root.c_str(), directory_flags))), last_(root_) {
  if (!*root_) throw_errno("cannot open " + root);
}

Tree::Folder Tree::enter(const Folder& folder, const std::string& name, std::optional<mode_t> mode_of_new) {
  const bool is_new = mode_of_new && mkdirat(folder->get(), name.c_str(), 0700) == 0;
  if (mode_of_new && !is_new && errno != EEXIST) return nullptr;
  Descriptor below(openat(folder->get(), name.c_str(), directory_flags | O_NOFOLLOW));
  if (!below) return nullptr;
  if (struct stat status{}; is_new && fstat(below.get(), &status) == 0) {
    // It stays open to its owner, who has yet to fill it, and keeps the group that it inherits.
    fchmod(below.get(), *mode_of_new | S_IRWXU | (status.st_mode & S_ISGID));
    changed_.insert(folder);
  }
  return std::make_shared<Descriptor>(std::move(below));
}

Tree::Folder Tree::descend(const std::string& path, std::optional<mode_t> mode_of_new) {
  if (path == last_path_) return last_;
  Folder folder = root_;
  for (const std::string& name : parts_of_path(path)) {
    folder = enter(folder, name, mode_of_new);
    if (!folder) return nullptr;
  }
  last_path_ = path;
  return last_ = folder;
}

std::optional<Tree::Place> Tree::find(const std::string& path) {
  auto [above, name] = split_path(path);
  Folder folder = descend(above, std::nullopt);
  if (!folder) return std::nullopt;
  return Place{std::move(folder), name.empty() ? "." : std::move(name)};
}

Tree::Place Tree::make_way(const ManifestEntry& entry) {
  auto [above, name] = split_path(entry.path);
  // Whoever may read the entry may also get to it.
  const mode_t mode = (entry.mode & 0066) | (entry.mode & 0044) >> 2;
  Folder folder = descend(above, mode);
  if (folder && (entry.kind != EntryKind::directory || enter(folder, name, entry.mode)))
    return {std::move(folder), std::move(name)};
  if (errno != ENOTDIR && errno != ELOOP) throw_errno("cannot write " + entry.path);
  throw Error(Fault::operation,
              "cannot write " + entry.path + ": a file or symbolic link stands where a directory must be");
}

void read_file_pieces(int file, const std::string& name, const Consumer& consume) {
  thread_local Bytes buffer(read_size, '\0');
  for (off_t offset = 0;;) {
    const ssize_t count = pread(file, buffer.data(), buffer.size(), offset);
    if (count < 0) throw_errno("cannot read " + name);
    if (count == 0) return;
    consume({buffer.data(), static_cast<std::size_t>(count)});
    offset += count;
  }
}

std::optional<Bytes> read_at(int file, std::uint64_t offset, std::size_t length) {
  Bytes data(length, '\0');
  std::size_t done = 0;
  for (ssize_t count = 1; count > 0 && done < length; done += count) {
    count = pread(file, data.data() + done, length - done, static_cast<off_t>(offset + done));
    if (count < 0) return std::nullopt;
  }
  data.resize(done);
  return data;
}

void copy_content(int from, int to, std::uint64_t offset, const ManifestEntry& entry) {
  auto position = static_cast<off_t>(offset);
  lseek(to, position, SEEK_SET);
  while (static_cast<std::uint64_t>(position) < entry.blob.size) {
    const std::size_t left = entry.blob.size - position;
    ssize_t count = copy_file_range(from, &position, to, nullptr, left, 0);
    // That call works only within one file system.
    if (count < 0) count = sendfile(to, from, &position, left);
    if (count < 0) throw_errno("cannot write " + entry.path);
    if (count == 0) throw Error(Fault::operation, "the stored copy of " + entry.path + " is cut short");
  }
}

}  // namespace souk
