# Part of Souk's build, and also a project of its own against an installed Souk.
cmake_minimum_required(VERSION 3.25)
project(Squares LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Souk REQUIRED COMPONENTS client)
endif()

add_executable(sum-squares sum_squares.cpp)
target_link_libraries(sum-squares PRIVATE souk::client)
