#include "platform/content/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/content/pattern.hpp"

namespace souk {
namespace {

bool is_plain(const std::string& path) {
  const std::vector<std::string> parts = parts_of_path(path);
  return !parts.empty() && path.size() <= max_path_length && path.find('\0') == std::string::npos &&
         !leads_outside(path) && join_parts(parts) == path;
}

bool has_entries_below(const Manifest& manifest, const std::string& path) {
  const auto next = std::ranges::lower_bound(manifest, path + '/', {}, &ManifestEntry::path);
  return next != manifest.end() && next->path.starts_with(path + '/');
}

std::string objection_to_entry(const Manifest& manifest, const ManifestEntry& entry) {
  if (!is_plain(entry.path)) return "is not a plain path inside the directory";
  if (entry.mode > 0777) return "has a mode that is more than permissions";
  if (entry.blob.size > max_file_size) return fmt::format("is larger than {} TiB", max_file_size >> 40);
  if (entry.kind == EntryKind::link && !link_stays_inside(entry.path, entry.target))
    return "is a symbolic link that leads outside the directory";
  if (entry.kind != EntryKind::directory && has_entries_below(manifest, entry.path))
    return "would be both a file and a directory";
  return {};
}

}  // namespace

std::string objection_to(const Manifest& manifest) {
  if (manifest.size() > max_manifest_entries)
    return fmt::format("there are more than {} files; pack them into an archive", max_manifest_entries);
  std::size_t text = 0;
  const std::string* previous = nullptr;
  for (const ManifestEntry& entry : manifest) {
    if (previous != nullptr && *previous >= entry.path) return "the list of files is out of order";
    previous = &entry.path;
    const std::string objection = objection_to_entry(manifest, entry);
    if (!objection.empty()) return entry.path.substr(0, 200) + ' ' + objection;
    text += entry.path.size() + entry.target.size();
  }
  if (text <= max_manifest_text) return {};
  return fmt::format("the files' names take more than {} MiB; pack them into an archive",
                     max_manifest_text >> 20);
}

bool link_stays_inside(std::string_view path, std::string_view target) {
  if (target.empty() || target.starts_with('/') || target.find('\0') != std::string_view::npos) return false;
  const std::vector<std::string> parts = parts_of_path(target);
  const auto first_name = std::ranges::find_if(parts, [](const std::string& part) { return part != ".."; });
  // A `..` after a name could climb out through another link.
  return first_name - parts.begin() <= std::ranges::count(path, '/') &&
         std::find(first_name, parts.end(), "..") == parts.end();
}

Manifest make_manifest(std::vector<ManifestEntry> entries) {
  std::ranges::reverse(entries);
  std::ranges::stable_sort(entries, {}, &ManifestEntry::path);
  const auto same_path = [](const ManifestEntry& one, const ManifestEntry& other) {
    return one.path == other.path;
  };
  entries.erase(std::unique(entries.begin(), entries.end(), same_path), entries.end());
  return entries;
}

std::vector<Blob> blobs_of(const Manifest& manifest) {
  std::vector<Blob> blobs;
  for (const ManifestEntry& entry : manifest) {
    if (entry.blob.size > 0) blobs.push_back(entry.blob);
  }
  std::sort(blobs.begin(), blobs.end());
  blobs.erase(std::unique(blobs.begin(), blobs.end()), blobs.end());
  return blobs;
}

std::uint64_t size_of(const Manifest& manifest) {
  std::uint64_t size = 0;
  for (const ManifestEntry& entry : manifest) size += entry.blob.size;
  return size;
}

}  // namespace souk
