# Debian's own Python, since that is the one that has pyzmq and msgpack.
find_program(SOUK_PYTHON python3 HINTS /usr/bin REQUIRED)

# One test for each class. It shows as skipped if any of its tests was, for want of root.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(file ${files})
  cmake_path(GET file STEM module)
  file(STRINGS ${file} classes REGEX "^class [A-Za-z]+\\([A-Za-z]+Test\\)")
  list(FILTER classes EXCLUDE REGEX "Test\\(")
  list(TRANSFORM classes REPLACE "^class ([A-Za-z]+).*" "\\1")
  foreach(class ${classes})
    add_test(NAME EndToEnd.${class} COMMAND ${SOUK_PYTHON} -B -m unittest -v ${module}.${class}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(EndToEnd.${class} PROPERTIES ENVIRONMENT SOUK=$<TARGET_FILE:souk> TIMEOUT 600
                         SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
  endforeach()
endforeach()
