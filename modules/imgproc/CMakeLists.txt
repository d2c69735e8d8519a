file(GLOB sources CONFIGURE_DEPENDS *.cpp)
minihalide_add_library(imgproc ${sources})
target_link_libraries(minihalide_imgproc PUBLIC minihalide::core)
