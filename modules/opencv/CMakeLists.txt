# Header-only, so that it serves whichever OpenCV the user links.
minihalide_add_library(opencv)
target_link_libraries(minihalide_opencv INTERFACE minihalide::core minihalide::imgproc)
