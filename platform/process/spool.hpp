// A queue of bytes that spills to a nameless file, so that a process never waits for its output to be
// fetched.
#pragma once

#include <cstdint>
#include <string>

#include "platform/core/descriptor.hpp"
#include "platform/core/fields.hpp"

namespace souk {

/// A file that goes away with its last descriptor. Throws Error.
Descriptor open_nameless_file(const std::string& directory);

class Spool {
 public:
  /// Both throw Error if the disk fails.
  void append(std::string_view bytes, const std::string& spill_directory);
  Bytes take(std::size_t most);

  std::uint64_t total() const { return total_; }
  std::uint64_t waiting() const { return memory_.size() + file_end_ - file_begin_; }

 private:
  /// Older than what is in the file.
  Bytes memory_;
  Descriptor file_;
  std::uint64_t file_begin_ = 0;
  std::uint64_t file_end_ = 0;
  std::uint64_t total_ = 0;
};

}  // namespace souk
