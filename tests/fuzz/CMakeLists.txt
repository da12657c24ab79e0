# The list of message types is gathered from the headers, so that a new one is fuzzed without being added here.
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/platform/*.hpp ${PROJECT_SOURCE_DIR}/agents/*.hpp)
foreach(header ${headers})
  file(STRINGS ${PROJECT_SOURCE_DIR}/${header} declarations REGEX "^  SOUK_MESSAGE\\(")
  if(declarations)
    list(TRANSFORM declarations REPLACE "^  SOUK_MESSAGE\\(([A-Za-z0-9]+).*" "\\1")
    list(APPEND messages ${declarations})
    string(APPEND includes "#include \"${header}\"\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
  endif()
endforeach()
list(JOIN messages ", " messages)
configure_file(every_message.hpp.in every_message.hpp @ONLY)

add_library(souk_fuzz_targets OBJECT message_target.cpp packet_target.cpp state_targets.cpp text_targets.cpp)
target_include_directories(souk_fuzz_targets PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(souk_fuzz_targets PUBLIC fmt::fmt)
# Optimizing a decoder for each message would take minutes.
target_compile_options(souk_fuzz_targets PRIVATE -O0)

if(SOUK_LIBFUZZER)
  # Only what the targets call, since instrumenting whole libraries takes several times as long.
  set(tested platform/codec/*.cpp platform/core/error.cpp platform/core/log.cpp platform/core/range_set.cpp
    platform/delivery/*.cpp platform/membership/roster.cpp platform/membership/person.cpp
    platform/net/invitation.cpp agents/job/*.cpp
    tools/client/quantities.cpp tools/client/user_files.cpp tools/daemon/config_file.cpp
    tools/daemon/node_options.cpp)
  list(TRANSFORM tested PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB tested CONFIGURE_DEPENDS ${tested})
  add_executable(souk-fuzz libfuzzer_entry.cpp ${tested})
  target_include_directories(souk-fuzz SYSTEM PRIVATE ${MSGPACK_INCLUDE_DIR})
  target_link_libraries(souk-fuzz PRIVATE souk_fuzz_targets souk_routing Boost::serialization spdlog::spdlog
    PkgConfig::sodium tomlplusplus::tomlplusplus)
  target_link_options(souk-fuzz PRIVATE -fsanitize=fuzzer)
endif()
