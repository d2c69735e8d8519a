# Header-only, so that it serves whichever OpenCV the user links.
minihalide_add_library(opencv)
target_link_libraries(minihalide_opencv INTERFACE minihalide::core minihalide::imgproc)

# The extra module is installed as sources, which OpenCV's own build compiles.
include(Functions.cmake)
install(DIRECTORY extra/ ${CMAKE_CURRENT_BINARY_DIR}/extra/ DESTINATION ${CMAKE_INSTALL_DATADIR}/minihalide/opencv_modules)
