#include "platform/process/spool.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "platform/core/error.hpp"

namespace souk {
namespace {

constexpr std::size_t memory_limit = 512 << 10;

}  // namespace

Descriptor open_nameless_file(const std::string& directory) {
  std::string path = directory + "/spool-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw_errno("cannot make a file in " + directory);
  unlink(path.c_str());
  return file;
}

void Spool::append(std::string_view bytes, const std::string& spill_directory) {
  if (!file_ && memory_.size() < memory_limit) {
    memory_.append(bytes);
  } else {
    if (!file_) file_ = open_nameless_file(spill_directory);
    if (!write_all(file_.get(), bytes)) throw_errno("cannot keep the task's output in " + spill_directory);
    file_end_ += bytes.size();
  }
  total_ += bytes.size();
}

Bytes Spool::take(std::size_t most) {
  if (!memory_.empty() || !file_) {
    Bytes bytes = memory_.substr(0, most);
    memory_.erase(0, most);
    return bytes;
  }
  Bytes bytes(std::min<std::uint64_t>(most, file_end_ - file_begin_), '\0');
  const auto begin = static_cast<off_t>(file_begin_);
  const auto size = static_cast<ssize_t>(bytes.size());
  if (pread(file_.get(), bytes.data(), bytes.size(), begin) != size)
    throw_errno("cannot read the task's output");
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, begin, size);
  file_begin_ += bytes.size();
  if (file_begin_ == file_end_) {
    file_.reset();
    file_begin_ = file_end_ = 0;
  }
  return bytes;
}

}  // namespace souk
