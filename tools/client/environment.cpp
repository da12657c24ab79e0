#include "tools/client/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace souk {

Environment parse_environment(const std::vector<std::string>& assignments) {
  Environment environment;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals != std::string::npos)
      environment.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return environment;
}

std::vector<std::string> assignments_of(const Environment& environment) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : environment) (assignments.emplace_back(name) += '=') += value;
  return assignments;
}

Environment own_environment() {
  std::vector<std::string> assignments;
  for (char** entry = environ; *entry != nullptr; ++entry) assignments.emplace_back(*entry);
  return parse_environment(assignments);
}

Environment travelling_environment() {
  constexpr std::array names{
      "PATH",        "LD_LIBRARY_PATH", "PYTHONPATH",        "PYTHONHOME", "PERL5LIB",   "R_LIBS",
      "R_LIBS_USER", "CLASSPATH",       "JAVA_HOME",         "LANG",       "LANGUAGE",   "TZ",
      "VIRTUAL_ENV", "CONDA_PREFIX",    "CONDA_DEFAULT_ENV", "LC_ALL",     "LC_COLLATE", "LC_CTYPE",
      "LC_MESSAGES", "LC_MONETARY",     "LC_NUMERIC",        "LC_TIME"};
  Environment environment;
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) environment[name] = value;
  }
  return environment;
}

bool is_reserved(const std::string& name) {
  constexpr std::array names{"SOUK_JOB",     "SOUK_TASK",           "SOUK_LINE", "SOUK_NODE",
                             "SOUK_ATTEMPT", "SOUK_CPUS",           "SOUK_JOIN", "SOUK_CHECKPOINT",
                             "PWD",          "CUDA_VISIBLE_DEVICES"};
  return std::ranges::find(names, name) != names.end();
}

std::vector<std::string> paths_needed_by(const Environment& environment) {
  std::vector<std::string> paths;
  for (const char* name : {"CONDA_PREFIX", "VIRTUAL_ENV"}) {
    const auto found = environment.find(name);
    if (found == environment.end() || !found->second.starts_with('/')) continue;
    paths.push_back(found->second);
    // The folder alone may be an empty mount point, or its python a link to one that is not installed.
    const std::string python = found->second + "/bin/python";
    if (access(python.c_str(), F_OK) == 0) paths.push_back(python);
  }
  return paths;
}

}  // namespace souk
