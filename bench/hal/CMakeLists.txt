# A project of its own, since it needs an OpenCV that was built with the HAL.
cmake_minimum_required(VERSION 3.22)
project(bench_hal LANGUAGES CXX)

find_package(minihalide CONFIG REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgproc)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)

add_executable(bench_hal main.cpp)
target_include_directories(bench_hal PRIVATE ${root})
target_link_libraries(bench_hal PRIVATE minihalide::hal ${OpenCV_LIBS})
