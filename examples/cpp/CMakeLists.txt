# A project of its own, built against an installed Catena.
cmake_minimum_required(VERSION 4.4)
project(catena_examples LANGUAGES CXX)

find_package(catena REQUIRED)

add_executable(product product.cpp)
target_link_libraries(product PRIVATE catena::kernels)

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE catena::systemc)
