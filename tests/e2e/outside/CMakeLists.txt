# What test_package.py builds, outside the checkout, against an installed Souk.
cmake_minimum_required(VERSION 3.25)
project(Outside LANGUAGES CXX)

find_package(Souk 0.1 REQUIRED)

add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE souk::client)

# The test copies examples/agents/first here.
add_subdirectory(first)

add_library(hopper MODULE hopper.cpp)
target_link_libraries(hopper PRIVATE souk::agent)
