# What `cpack` makes: a .deb, and a tarball that brings its libraries. Both hold all that is installed.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME souk)
set(CPACK_PACKAGE_FILE_NAME souk-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "Souk maintainers" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compute grid with no central scheduler")
set(CPACK_PACKAGE_DESCRIPTION "Souk pools a group's Linux machines, and runs batch jobs and workflows on them.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/FinishPackage.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap, openssh-client")
# All but the first are for building against the client library.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS snakemake pkg-config libboost-serialization-dev libfmt-dev
  libspdlog-dev libsqlitecpp-dev libsqlite3-dev libtomlplusplus-dev libzmq3-dev libsodium-dev)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/postinst
  ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

file(READ ${PROJECT_SOURCE_DIR}/platform/process/own_program.hpp header)
string(REGEX MATCH "host_libraries =[ \n]*\"([^\"]*)\"" matched "${header}")
set(CPACK_SOUK_HOST_LIBRARIES "${CMAKE_MATCH_1}")

include(CPack)
