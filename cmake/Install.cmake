# What `cmake --install` puts in a prefix: the programs, and the package that find_package(Souk) reads.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Souk)

install(TARGETS souk souk-dashboard souk-sim)
install(DIRECTORY include/souk TYPE INCLUDE)

foreach(part agent client)
  set_target_properties(souk_${part} PROPERTIES EXPORT_NAME ${part})
  target_compile_features(souk_${part} INTERFACE cxx_std_20)
  install(TARGETS souk_${part} EXPORT souk-${part} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT souk-${part} NAMESPACE souk:: DESTINATION ${package_directory})
endforeach()
# The client library is static, so those that it is built on go with it. Their headers do not.
install(TARGETS souk_agents souk_market souk_routing souk_platform EXPORT souk-client)

write_basic_package_version_file(SoukConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/SoukConfig.cmake ${PROJECT_BINARY_DIR}/SoukConfigVersion.cmake
        DESTINATION ${package_directory})
