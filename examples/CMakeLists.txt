add_executable(count-primes count_primes.cpp)
add_subdirectory(agents)
add_subdirectory(client)
add_subdirectory(seismic)

add_test(NAME Examples.DemoCountsThePrimesOnThreeNodes
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(Examples.DemoCountsThePrimesOnThreeNodes PROPERTIES TIMEOUT 300 PROCESSORS 2)
