// Where the running program is installed, and which libraries it needs.
#pragma once

#include <filesystem>
#include <vector>

namespace souk {

/// Within a prefix. The tarball and `souk deploy` put a program's libraries there, where it looks first.
inline constexpr const char* bundled_libraries = "lib/souk";

/// Those of glibc, which work only with their host's own loader. cmake/Package.cmake reads this line.
inline constexpr const char* host_libraries =
    "^(ld-linux|ld64|linux-vdso|libnss_|lib(c|m|dl|rt|pthread|resolv|util)[.]so)";

/// The directory that holds the program's `bin`.
std::filesystem::path own_prefix();

/// The shared libraries that are loaded, by the names that they were asked for, less `host_libraries`.
std::vector<std::filesystem::path> own_libraries();

}  // namespace souk
