// A tree of files, described by names and hashes.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "platform/core/fields.hpp"

namespace souk {

inline constexpr std::size_t max_manifest_entries = 100'000;
/// Of all paths and link targets together, so that a manifest fits in a packet.
inline constexpr std::size_t max_manifest_text = 8 << 20;
inline constexpr std::size_t max_path_length = 4095;
inline constexpr std::uint64_t max_file_size = 1ULL << 44;

/// What a file holds. An empty one is never stored, since every node has it.
struct Blob {
  std::uint64_t size = 0;
  /// BLAKE2b, which names it.
  std::array<std::uint64_t, 3> hash{};
  /// Much quicker to work out, and checked after each transfer.
  std::uint64_t checksum = 0;

  SOUK_FIELDS(size, hash, checksum)
  auto operator<=>(const Blob&) const = default;
};

enum class EntryKind : std::uint8_t { file, directory, link };
constexpr EntryKind last_of(EntryKind /*any*/) { return EntryKind::link; }

struct ManifestEntry {
  /// Relative, with no empty, `.` or `..` part.
  std::string path;
  EntryKind kind = EntryKind::file;
  /// Permission bits alone.
  std::uint16_t mode = 0644;
  Blob blob;
  /// Where a link points.
  std::string target;

  SOUK_FIELDS(path, kind, mode, blob, target)
  bool operator==(const ManifestEntry&) const = default;
};

/// Sorted by path, with no path twice. The directories above an entry need no entries of their own.
using Manifest = std::vector<ManifestEntry>;

/// Why the manifest cannot be accepted: it is too large, out of order, or leads outside. Empty if it can.
std::string objection_to(const Manifest& manifest);
/// Whether a link at `path` stays below the root, whatever other such links it passes through.
bool link_stays_inside(std::string_view path, std::string_view target);

/// Sorts entries into a manifest. Of two with one path, the later stays.
Manifest make_manifest(std::vector<ManifestEntry> entries);
/// Sorted, each once, and without the empty one.
std::vector<Blob> blobs_of(const Manifest& manifest);
std::uint64_t size_of(const Manifest& manifest);

}  // namespace souk
