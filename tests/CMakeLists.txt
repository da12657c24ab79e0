find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_subdirectory(fuzz)

# One binary, since each costs a link. It has its own main, which makes the nursery before any thread.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp contract/*.cpp sim/*.cpp support/*.cpp)
add_executable(souk_unit_tests ${sources})
souk_unite_folders(souk_unit_tests)
foreach(library souk_experiments souk_tools souk_agents souk_market souk_routing souk_virtual souk_platform)
  if(TARGET ${library})
    target_link_libraries(souk_unit_tests PRIVATE ${library})
  endif()
endforeach()
target_link_libraries(souk_unit_tests PRIVATE souk_fuzz_targets GTest::gmock GTest::gtest rapidcheck)
# The tests spend their time in the libraries, so optimizing their own code would only slow the build.
target_compile_options(souk_unit_tests PRIVATE -O0)
gtest_discover_tests(souk_unit_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)

add_executable(souk-bench bench/driver.cpp)
target_link_libraries(souk-bench PRIVATE souk_tools)
add_executable(souk-bench-zeromq bench/raw_zeromq.cpp)
target_link_libraries(souk-bench-zeromq PRIVATE PkgConfig::zmq)
add_library(slow_disk MODULE bench/slow_disk.cpp)

add_subdirectory(agents)
add_subdirectory(e2e)
