// Disk space held back, so that a node can still cancel and forget jobs after something fills its disk.
#pragma once

#include <string>

namespace souk {

class Ballast {
 public:
  explicit Ballast(std::string path) : path_(std::move(path)) {}

  /// Takes the space if at least as much again would stay free. Returns whether it is held.
  bool take() const;
  void release() const;

 private:
  std::string path_;
};

}  // namespace souk
