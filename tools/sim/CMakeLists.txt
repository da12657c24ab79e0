souk_library(souk_virtual virtual)
target_link_libraries(souk_virtual PUBLIC souk_platform)

souk_library(souk_experiments faults)
target_link_libraries(souk_experiments PUBLIC souk_virtual souk_agents)

add_executable(souk-sim main.cpp faults_command.cpp)
target_link_libraries(souk-sim PRIVATE souk_experiments souk_tools)
