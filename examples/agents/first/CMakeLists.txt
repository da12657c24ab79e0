cmake_minimum_required(VERSION 3.25)
project(Wanderer LANGUAGES CXX)

find_package(Souk REQUIRED)

add_library(wanderer MODULE wanderer.cpp)
target_link_libraries(wanderer PRIVATE souk::agent)
