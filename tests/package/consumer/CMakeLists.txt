cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(FETCHCONTENT_SOURCE_DIR_MINIHALIDE)
    include(FetchContent)
    FetchContent_Declare(minihalide GIT_REPOSITORY ${FETCHCONTENT_SOURCE_DIR_MINIHALIDE})
    FetchContent_MakeAvailable(minihalide)
else()
    find_package(minihalide 0.1 REQUIRED)
endif()

# A static minihalide must fit inside a user's shared library too.
add_library(plugin SHARED plugin.cpp)
target_link_libraries(plugin PRIVATE minihalide::dnn minihalide::imgproc)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE plugin)
