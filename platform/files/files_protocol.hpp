// Messages to and from the file service.
#pragma once

#include <map>
#include <vector>

#include "platform/core/time.hpp"
#include "platform/delivery/envelope.hpp"
#include "platform/files/persona.hpp"
#include "platform/store/store.hpp"

namespace souk {

/// A directory as one host sees it.
struct DirectoryIdentity {
  std::string path;
  /// Differs between hosts, and between boots of one.
  std::string boot;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  SOUK_FIELDS(path, boot, device, inode)
  auto operator<=>(const DirectoryIdentity&) const = default;
};

/// Answered by PathsChecked.
struct CheckPaths {
  std::uint64_t token = 0;
  std::optional<DirectoryIdentity> directory;
  /// A file that a host known to see the directory has just put in it.
  std::string marker;
  /// These only have to exist.
  std::vector<std::string> paths;
  /// For a guest, the answer also says if this node cannot keep its tasks apart.
  Persona persona;

  SOUK_MESSAGE(CheckPaths, token, directory, marker, paths, persona)
};

struct PathsChecked {
  std::uint64_t token = 0;
  /// Empty if all is well.
  std::string problem;
  /// The directory's path exists here, and only a marker can tell whether it is the same directory.
  bool needs_marker = false;

  SOUK_MESSAGE(PathsChecked, token, problem, needs_marker)
};

inline constexpr Duration marker_lifetime = 3s;

/// Puts an empty file with a new name in the directory, for a few seconds. Answered by MarkerPlanted.
struct PlantMarker {
  std::uint64_t token = 0;
  DirectoryIdentity directory;
  Persona persona;

  SOUK_MESSAGE(PlantMarker, token, directory, persona)
};

struct MarkerPlanted {
  std::uint64_t token = 0;
  /// Empty if it could not be made.
  std::string marker;

  SOUK_MESSAGE(MarkerPlanted, token, marker)
};

/// The packed strings in a range of committed records, followed by `tail`.
struct FilePart {
  KeyRange records;
  Bytes tail;

  SOUK_FIELDS(records, tail)
};

struct FileExport {
  std::uint64_t token = 0;
  std::string path;
  std::vector<FilePart> parts;

  /// If the parts do not add up to this, their records have been erased meanwhile, and no file appears.
  std::uint64_t size = 0;
  SOUK_FIELDS(token, path, parts, size)
};

/// Each file appears whole and on disk, or not at all. Answered by FilesExported.
struct ExportFiles {
  std::uint32_t umask = 022;
  std::vector<FileExport> files;
  Persona persona;
  /// The job's. A sandboxed guest's files must lie beneath it.
  std::string directory;

  SOUK_MESSAGE(ExportFiles, umask, files, persona, directory)
};

struct FilesExported {
  /// By token: what went wrong with a file that had it, or nothing.
  std::map<std::uint64_t, std::string> problems;

  SOUK_MESSAGE(FilesExported, problems)
};

}  // namespace souk
