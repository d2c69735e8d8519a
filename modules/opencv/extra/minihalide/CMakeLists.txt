# Read by OpenCV's build, when OPENCV_EXTRA_MODULES_PATH names the installed copy of the folder above.
set(the_description "Fused image pipelines, compiled at run time")

find_package(minihalide CONFIG QUIET)
if(NOT minihalide_FOUND)
    message(WARNING "The module minihalide is left out: set minihalide_DIR to PREFIX/lib/cmake/minihalide")
    ocv_module_disable(minihalide)
endif()

ocv_define_module(minihalide opencv_core opencv_imgproc)
target_link_libraries(${the_module} PUBLIC minihalide::opencv)
# The time goes into generated code.
target_compile_options(${the_module} PRIVATE $<$<CONFIG:Release>:-Os>)
