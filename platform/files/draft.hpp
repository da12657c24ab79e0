// Puts files into a user's directory so that each appears whole, and stays there through a crash.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "platform/core/descriptor.hpp"

namespace souk {

/// Files are published in groups, so that one journal commit of the file system can serve many.
inline constexpr std::size_t drafts_in_group = 64;

/// A file or link under a hidden name beside its place. It is removed unless it has been published.
struct Draft {
  Draft(std::shared_ptr<const Descriptor> directory, std::string final_name, std::string hidden)
      : folder(std::move(directory)), name(std::move(final_name)), hidden_name(std::move(hidden)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  int at() const { return folder->get(); }
  /// For when it is whole: has the disk begin, so that `publish` waits less.
  void start_writeback() const;

  std::shared_ptr<const Descriptor> folder;
  std::string name;
  /// Empty once nothing is left to remove.
  std::string hidden_name;
  /// None for a link.
  Descriptor file;
};

/// Gives each its name, and empties the list. Returns an errno for each, which is 0 if it is there and on
/// disk.
std::vector<int> publish(std::list<Draft>& drafts);

/// Puts the names in a directory on disk, where the file system lets it. Returns an errno, or 0.
int sync_folder(int folder);

}  // namespace souk
