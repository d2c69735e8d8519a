# A project written for Halide, which has never heard of minihalide.
cmake_minimum_required(VERSION 3.22)
project(halide_consumer LANGUAGES CXX)

find_package(Halide 21 REQUIRED)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE Halide::Halide Halide::ImageIO)

include(../code_block.cmake)
read_code_block(lines docs/aot.md cmake add_halide_library)
string(REPLACE brighten.cpp ../../aot/generators.cpp lines "${lines}")
cmake_language(EVAL CODE "${lines}")
