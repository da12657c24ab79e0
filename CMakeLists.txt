cmake_minimum_required(VERSION 3.25)

file(STRINGS platform/core/version.hpp version_line REGEX "release_version = ")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS platform/core/version.hpp)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(Souk VERSION ${version} LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(SOUK_BUILD_TESTS "Build the tests and benchmarks" ON)
option(SOUK_LIBFUZZER "Build souk-fuzz, which needs Clang" OFF)

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
include_directories(${PROJECT_SOURCE_DIR})

# The tarball and `souk deploy` put libraries in lib/souk. An old-style RPATH holds for their own libraries too.
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib/souk)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_link_options(-Wl,--disable-new-dtags)

find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED COMPONENTS serialization)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq>=4.3.4)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.35)
# msgpack's CMake package has a different name in each major version.
find_path(MSGPACK_INCLUDE_DIR msgpack.hpp REQUIRED)

# With CMAKE_UNITY_BUILD, each folder is compiled as one unit, since most of the time goes on shared templates.
function(souk_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
    cmake_path(GET folder PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# souk_library(NAME FOLDER...): a static library of every source file in those folders.
function(souk_library name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
  souk_unite_folders(${name})
endfunction()

souk_library(souk_platform platform)
target_include_directories(souk_platform SYSTEM PRIVATE ${MSGPACK_INCLUDE_DIR})
target_link_libraries(souk_platform
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::serialization spdlog::spdlog SQLiteCpp PkgConfig::sqlite PkgConfig::zmq PkgConfig::sodium)

souk_library(souk_market market)
souk_library(souk_routing routing)

souk_library(souk_agents agents)
target_link_libraries(souk_agents PUBLIC souk_market souk_routing souk_platform)

set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

souk_library(souk_client tools/client)
target_include_directories(souk_client PUBLIC ${public_headers})
target_link_libraries(souk_client PRIVATE souk_agents tomlplusplus::tomlplusplus)
add_library(souk::client ALIAS souk_client)

# An agent's library links to nothing of Souk's.
add_library(souk_agent INTERFACE)
target_include_directories(souk_agent INTERFACE ${public_headers})
target_link_libraries(souk_agent INTERFACE Boost::serialization)
add_library(souk::agent ALIAS souk_agent)

souk_library(souk_tools tools/daemon tools/cli)
target_link_libraries(souk_tools PUBLIC souk_client souk_agents PRIVATE CLI11::CLI11
  nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

add_executable(souk tools/main.cpp)
target_link_libraries(souk PRIVATE souk_tools)

add_subdirectory(tools/dashboard)
add_subdirectory(tools/sim)
include(cmake/Install.cmake)
add_subdirectory(deploy)
include(cmake/Package.cmake)

if(SOUK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
add_subdirectory(examples)
