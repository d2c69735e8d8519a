cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
add_executable(app main.cpp)

if(FETCHCONTENT_SOURCE_DIR_MINIHALIDE)
    include(../code_block.cmake)
    read_code_block(lines docs/building.md cmake FetchContent)
    cmake_language(EVAL CODE "${lines}")
else()
    find_package(minihalide 0.1 REQUIRED)
endif()

# A static minihalide must fit inside a user's shared library too.
add_library(plugin SHARED plugin.cpp)
target_link_libraries(plugin PRIVATE minihalide::dnn minihalide::imgproc)
target_link_libraries(app PRIVATE plugin)
