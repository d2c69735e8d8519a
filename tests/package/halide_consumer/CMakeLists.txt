# A project written for Halide, which has never heard of minihalide.
cmake_minimum_required(VERSION 3.22)
project(halide_consumer LANGUAGES CXX)

find_package(Halide 21 REQUIRED)
add_executable(halide_consumer main.cpp)
target_link_libraries(halide_consumer PRIVATE Halide::Halide Halide::ImageIO)

add_halide_generator(generators SOURCES ../../aot/generators.cpp)
add_halide_library(brighten FROM generators)
