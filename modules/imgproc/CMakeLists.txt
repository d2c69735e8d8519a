file(GLOB sources CONFIGURE_DEPENDS *.cpp)
minihalide_add_library(imgproc ${sources})
target_link_libraries(minihalide_imgproc PUBLIC minihalide::core)
# A function runs once per kernel, while it is traced, so size counts for more than speed.
target_compile_options(minihalide_imgproc PRIVATE $<$<CONFIG:Release>:-Os>)
