# The programs, the workflow and the script share one folder, which is where the job is submitted from.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Fused multiply-adds would make the bytes depend on the processor that was compiled for.
add_compile_options(-O2 -ffp-contract=off)

foreach(program shoot filter migrate stack)
  add_executable(seismic-${program} ${program}.cpp)
  set_target_properties(seismic-${program} PROPERTIES OUTPUT_NAME ${program})
endforeach()
configure_file(workflow.toml . COPYONLY)
configure_file(serial.sh . COPYONLY)
