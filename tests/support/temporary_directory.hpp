// A directory for one test's files, and whole-file reads and writes.
#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>

#include "platform/process/private_directory.hpp"

namespace souk::test {

class TemporaryDirectory : public PrivateDirectory {
 public:
  TemporaryDirectory() : PrivateDirectory(std::filesystem::temp_directory_path()) {}

  std::string operator/(const std::string& name) const { return path() + '/' + name; }
};

/// Empty if there is no such file.
inline std::string read_file(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

inline void write_file(const std::string& path, const std::string& content) {
  std::ofstream(path, std::ios::binary) << content;
}

}  // namespace souk::test
