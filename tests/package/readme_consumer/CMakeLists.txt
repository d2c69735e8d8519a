# The README's first example, built by the README's lines of CMake.
cmake_minimum_required(VERSION 3.22)
project(readme_consumer LANGUAGES CXX)
include(../code_block.cmake)

read_code_block(code README.md cpp main)
file(CONFIGURE OUTPUT edges.cpp CONTENT "@code@" @ONLY)
add_executable(app ${PROJECT_BINARY_DIR}/edges.cpp)
read_code_block(lines README.md cmake find_package)
cmake_language(EVAL CODE "${lines}")
