# OpenCV's hardware abstraction layer. OpenCV's core links it, so it links nothing of OpenCV's.
include(Hooks.cmake)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
minihalide_add_library(hal ${sources})
target_include_directories(minihalide_hal PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
target_link_libraries(minihalide_hal PRIVATE minihalide::imgproc)
target_compile_options(minihalide_hal PRIVATE $<$<CONFIG:Release>:-O2>)

install(DIRECTORY include/ ${CMAKE_CURRENT_BINARY_DIR}/include/ TYPE INCLUDE)
install(FILES OpenCV_HALConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/minihalide/hal)
