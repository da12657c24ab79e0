#include "platform/content/scan.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <future>
#include <thread>

#include "platform/content/pattern.hpp"
#include "platform/content/tree.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

constexpr int max_links_in_a_row = 8;
constexpr std::uint64_t bytes_per_thread = 16 << 20;
constexpr std::uint64_t max_threads = 8;

struct Find {
  ManifestEntry entry;
  std::string origin;
  struct stat status;
};

std::string below(const std::string& directory, const std::string& name) {
  return directory.empty() || directory.ends_with('/') ? directory + name : directory + '/' + name;
}

[[noreturn]] void refuse(const std::string& sentence) { throw Error(Fault::input, sentence); }

[[noreturn]] void refuse_unreadable(const std::string& path) {
  refuse(fmt::format("cannot read {}: {}", path, errno_text(errno)));
}

/// A directory in which paths are looked up: freely, or `confined` to what really lies below it.
struct Ground {
  Tree tree;
  bool confined;

  std::optional<Tree::Place> place_of(const std::string& path) {
    return confined ? tree.find(path) : Tree::Place{tree.root(), path.empty() ? "." : path};
  }

  std::optional<struct stat> status_of(const std::string& path) {
    const std::optional<Tree::Place> place = place_of(path);
    struct stat status {};
    if (place && fstatat(place->at(), place->name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return status;
    if (errno == EACCES) refuse_unreadable(path);
    return std::nullopt;
  }

  /// None if it is not a directory.
  std::vector<std::string> names_in(const std::string& path) {
    const std::optional<Tree::Place> place = place_of(path);
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | (confined ? O_NOFOLLOW : 0);
    const int directory = place ? openat(place->at(), place->name.c_str(), flags) : -1;
    if (directory < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)) return {};
    if (directory < 0) refuse_unreadable(path);
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(directory), closedir);
    std::vector<std::string> names;
    while (const dirent* item = readdir(listing.get())) {
      const std::string_view name = item->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    return names;
  }

  std::string target_of(const std::string& path) {
    const std::optional<Tree::Place> place = place_of(path);
    return place ? place->target() : "";
  }
};

class Finder {
 public:
  Finder(const std::string& directory, bool confined)
      : directory_(directory), ground_{Tree(directory), confined} {}

  /// The directory itself is the empty path.
  std::set<std::string> matches_of(const std::string& text) {
    if (text.empty()) return {};
    const Pattern pattern(text);
    std::set<std::string> paths{text.starts_with('/') ? "/" : ""};
    for (const std::string& part : pattern.parts()) paths = step(paths, part);
    return paths;
  }

  void add(const std::string& text) {
    const bool is_outside = leads_outside(text);
    if (is_outside && ground_.confined) refuse(text + " lies outside the task's directory");
    const std::set<std::string> paths = matches_of(text);
    if (paths.empty()) refuse(absence_of(text));
    for (const std::string& path : paths) {
      const std::string name = is_outside ? workspace_name(path) : path;
      if (name == "." || name == "..") refuse(text + " has no name of its own; write the directory's name");
      take(name, followed(path), name.size());
    }
  }

  std::vector<Find> take_finds() {
    std::vector<Find> finds;
    for (auto& [name, find] : finds_) finds.push_back(std::move(find));
    return finds;
  }

 private:
  std::set<std::string> step(const std::set<std::string>& paths, const std::string& part) {
    std::set<std::string> next;
    for (const std::string& path : paths) {
      if (part == any_directories) {
        add_directories(path, next);
      } else if (has_wildcards(part)) {
        for (const std::string& name : ground_.names_in(path)) {
          if (part_matches(part, name)) next.insert(below(path, name));
        }
      } else {
        for (const std::string& name : std::set{part, unescape_pattern(part)}) {
          const bool is_disguised_dot = name != part && (name == ".." || name == ".");
          if (!is_disguised_dot && ground_.status_of(below(path, name))) next.insert(below(path, name));
        }
      }
    }
    return next;
  }

  void add_directories(const std::string& path, std::set<std::string>& all) {
    if (!all.insert(path).second) return;
    if (all.size() > max_manifest_entries || path.size() > max_path_length)
      refuse(fmt::format("** matches too many directories below {}", path.substr(0, 200)));
    for (const std::string& name : ground_.names_in(path)) {
      const auto status = name.starts_with('.') ? std::nullopt : ground_.status_of(below(path, name));
      if (status && S_ISDIR(status->st_mode)) add_directories(below(path, name), all);
    }
  }

  /// Where a link that a pattern has matched leads.
  std::string followed(const std::string& match) {
    std::string path = match;
    for (int links = 0; links <= max_links_in_a_row; ++links) {
      const auto status = ground_.status_of(path);
      if (!status) break;
      if (!S_ISLNK(status->st_mode)) return path;
      const std::string target = ground_.target_of(path);
      if (ground_.confined && !link_stays_inside(path, target))
        refuse(match + " is a symbolic link that leads outside the task's directory");
      const fs::path next = fs::path(path).parent_path() / target;
      path = ground_.confined ? join_parts(parts_of_path(next.lexically_normal().string())) : next.string();
    }
    refuse(match + " is a symbolic link that leads nowhere");
  }

  /// The first `top` characters of the name are the match that it lies below.
  void take(const std::string& name, const std::string& origin, std::size_t top) {
    const auto status = ground_.status_of(origin);
    if (!status) refuse_unreadable(origin);
    ManifestEntry entry{.path = name, .mode = static_cast<std::uint16_t>(status->st_mode & 0777)};
    if (S_ISDIR(status->st_mode)) {
      entry.kind = EntryKind::directory;
    } else if (S_ISLNK(status->st_mode)) {
      entry.kind = EntryKind::link;
      entry.target = ground_.target_of(origin);
      if (!link_stays_inside(name.substr(top == 0 ? 0 : top + 1), entry.target))
        refuse(origin + " is a symbolic link that leads out of its directory; put a copy in its place");
    } else if (!S_ISREG(status->st_mode)) {
      refuse(origin + " is not a regular file, a directory or a symbolic link");
    }
    if (!name.empty() && !enter({std::move(entry), origin, *status})) return;
    if (!S_ISDIR(status->st_mode)) return;
    for (const std::string& child : ground_.names_in(origin))
      take(below(name, child), below(origin, child), top);
  }

  /// Says whether it is new.
  bool enter(const Find& find) {
    const std::string& name = find.entry.path;
    const auto [known, is_new] = finds_.try_emplace(name, find);
    const Find& other = known->second;
    const bool is_same =
        other.status.st_dev == find.status.st_dev && other.status.st_ino == find.status.st_ino;
    const bool one_is_link = other.entry.kind == EntryKind::link || find.entry.kind == EntryKind::link;
    std::error_code ignored;
    if (!is_same &&
        !(one_is_link && fs::equivalent(directory_ / other.origin, directory_ / find.origin, ignored)))
      refuse(fmt::format("{} and {} would both be called {}; rename one", other.origin, find.origin, name));
    if (finds_.size() > max_manifest_entries)
      refuse(fmt::format("there are more than {} files; pack them into an archive", max_manifest_entries));
    if (name.size() > max_path_length) refuse(name.substr(0, 200) + "... has too long a path");
    if (is_new || is_same || find.entry.kind == EntryKind::link) return is_new;
    // One pattern found the link in its directory, and another names it.
    known->second = find;
    return true;
  }

  fs::path directory_;
  Ground ground_;
  std::map<std::string, Find> finds_;
};

bool is_unchanged(int file, const struct stat& before) {
  struct stat now {};
  return fstat(file, &now) == 0 && now.st_ino == before.st_ino && now.st_size == before.st_size &&
         now.st_mtim.tv_sec == before.st_mtim.tv_sec && now.st_mtim.tv_nsec == before.st_mtim.tv_nsec;
}

void hash(Ground& ground, Find& find, const std::function<void(std::size_t)>& on_bytes) {
  const std::optional<Tree::Place> place = ground.place_of(find.origin);
  const Descriptor file = place ? place->open() : Descriptor();
  if (!file) refuse_unreadable(find.origin);
  const auto size = static_cast<std::uint64_t>(find.status.st_size);
  if (size > max_file_size) refuse(fmt::format("{} is larger than {} TiB", find.origin, max_file_size >> 40));
  const auto require = [&](bool is_steady) {
    if (!is_steady) refuse(find.origin + " changed while it was being read; try again when it is complete");
  };
  std::uint64_t done = 0;
  find.entry.blob = blob_of([&](const Consumer& consume) {
    read_file_pieces(file.get(), find.origin, [&](std::string_view bytes) {
      require((done += bytes.size()) <= size);
      consume(bytes);
      on_bytes(bytes.size());
    });
  });
  require(is_unchanged(file.get(), find.status));
}

void hash_all(const std::string& directory, bool confined, std::vector<Find>& finds,
              const Progress& progress) {
  std::uint64_t total = 0;
  for (const Find& find : finds) total += find.entry.kind == EntryKind::file ? find.status.st_size : 0;
  // Holes in a task's files cost it nothing, and would take hours to read.
  if (std::error_code failure; confined && total > fs::space(directory, failure).capacity)
    refuse("the outputs are larger than the node's disk");
  std::atomic<std::size_t> next = 0;
  std::atomic<std::uint64_t> done = 0;
  const auto work = [&](const Progress& report) {
    try {
      Ground ground{Tree(directory), confined};
      for (std::size_t index = next++; index < finds.size(); index = next++) {
        if (finds[index].entry.kind != EntryKind::file) continue;
        hash(ground, finds[index], [&](std::size_t bytes) {
          done += bytes;
          if (report) report(done, total);
        });
      }
    } catch (...) {
      next = finds.size();
      throw;
    }
  };
  // A node's other cores are its tasks'.
  const auto threads =
      std::min<std::uint64_t>({confined ? 1 : max_threads, std::thread::hardware_concurrency(), finds.size(),
                               total / bytes_per_thread});
  std::vector<std::future<void>> others;
  while (others.size() + 1 < threads) others.push_back(std::async(std::launch::async, work, Progress()));
  work(progress);
  for (std::future<void>& other : others) other.get();
}

ScannedTree scan(const std::string& directory, bool confined, const std::vector<std::string>& patterns,
                 const Progress& progress) {
  Finder finder(directory, confined);
  for (const std::string& pattern : patterns) finder.add(pattern);
  std::vector<Find> finds = finder.take_finds();
  hash_all(directory, confined, finds, progress);
  ScannedTree tree;
  for (Find& find : finds) {
    if (find.entry.blob.size > 0) tree.origins.try_emplace(find.entry.blob, std::move(find.origin));
    tree.manifest.push_back(std::move(find.entry));
  }
  if (const std::string objection = objection_to(tree.manifest); !objection.empty()) refuse(objection);
  return tree;
}

}  // namespace

ScannedTree scan_inputs(const std::string& directory, const std::vector<std::string>& patterns,
                        const Progress& progress) {
  return scan(directory, false, patterns, progress);
}

std::vector<std::string> find_matches(const std::string& directory, const std::string& pattern) {
  std::vector<std::string> paths;
  for (const std::string& path : Finder(directory, false).matches_of(pattern))
    paths.push_back(path.empty() ? "." : path);
  return paths;
}

ScannedTree scan_outputs(const std::string& directory, const std::vector<std::string>& patterns) {
  return scan(directory, true, patterns, {});
}

}  // namespace souk
