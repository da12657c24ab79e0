pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_path(DYGRAPHS_DIR dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)

file(GLOB assets CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
list(APPEND assets ${DYGRAPHS_DIR}/dygraph.min.js)
add_custom_command(OUTPUT assets.cpp DEPENDS embed.cmake ${assets} VERBATIM
  COMMAND ${CMAKE_COMMAND} "-Dassets=${assets}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(souk-dashboard ${sources} ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
souk_unite_folders(souk-dashboard)
target_link_libraries(souk-dashboard PRIVATE souk_tools nlohmann_json::nlohmann_json PkgConfig::prometheus
  PkgConfig::sodium)
# Beast's templates take far longer to optimize than a few requests a second could win back.
set_source_files_properties(http_server.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

# The program holds dygraphs, whose licence must go with it.
find_file(DYGRAPHS_LICENCE NAMES copyright LICENSE.txt PATHS /usr/share/doc/libjs-dygraphs ${DYGRAPHS_DIR} NO_DEFAULT_PATH REQUIRED)
install(FILES ${DYGRAPHS_LICENCE} DESTINATION share/doc/souk RENAME dygraphs-licence.txt)
