// The path and parameters of a request.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace souk::dashboard {

class Query {
 public:
  explicit Query(std::string_view target);

  const std::string& path() const { return path_; }
  /// Empty if it was not given.
  std::string text(const std::string& name) const;
  /// 0 if it was not given. Throws Error.
  std::uint64_t number(const std::string& name, std::uint64_t most) const;

 private:
  std::string path_;
  std::map<std::string, std::string> parameters_;
};

}  // namespace souk::dashboard
