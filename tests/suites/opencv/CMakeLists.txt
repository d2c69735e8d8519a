# Programs that use the suite's OpenCV, as a user's project would.
cmake_minimum_required(VERSION 3.22)
project(inside_opencv LANGUAGES CXX)

find_package(minihalide CONFIG REQUIRED)
find_package(OpenCV REQUIRED)
find_package(GTest CONFIG REQUIRED)
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../../..)

add_executable(module_test ${root}/tests/opencv_module/module_test.cpp)
target_link_libraries(module_test PRIVATE opencv_minihalide GTest::gmock GTest::gtest_main)

add_executable(module_sample ${root}/modules/opencv/extra/minihalide/samples/edges.cpp)
target_link_libraries(module_sample PRIVATE opencv_minihalide opencv_imgcodecs)

add_executable(networks networks.cpp models.cpp)
target_link_libraries(networks PRIVATE opencv_dnn minihalide::core)

add_library(opencl_target MODULE opencl_target.cpp)
target_link_libraries(opencl_target PRIVATE opencv_dnn)
