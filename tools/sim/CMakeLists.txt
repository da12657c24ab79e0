souk_library(souk_virtual virtual)
target_link_libraries(souk_virtual PUBLIC souk_platform)

pkg_check_modules(igraph REQUIRED IMPORTED_TARGET igraph>=0.10)
find_package(ZLIB REQUIRED)
souk_library(souk_experiments faults market reserve routing workflow)
target_link_libraries(souk_experiments PUBLIC souk_virtual souk_agents PRIVATE PkgConfig::igraph ZLIB::ZLIB
  nlohmann_json::nlohmann_json)

add_executable(souk-sim main.cpp faults_command.cpp market_commands.cpp routing_command.cpp workflow_command.cpp
  feed_command.cpp forecast_command.cpp planning_command.cpp reserve_command.cpp)
souk_unite_folders(souk-sim)
target_link_libraries(souk-sim PRIVATE souk_experiments souk_tools)
