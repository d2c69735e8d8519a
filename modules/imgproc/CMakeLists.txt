file(GLOB sources CONFIGURE_DEPENDS *.cpp)
minihalide_add_library(imgproc ${sources})
set_property(TARGET minihalide_imgproc APPEND PROPERTY LINK_LIBRARIES minihalide::core)
target_link_libraries(minihalide_imgproc INTERFACE minihalide::core)
