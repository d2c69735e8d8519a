# What OpenCV's build reads when OpenCV_HAL_DIR names this folder.
include(CMakeFindDependencyMacro)
find_dependency(minihalide CONFIG PATHS ${CMAKE_CURRENT_LIST_DIR}/.. NO_DEFAULT_PATH)

set(OpenCV_HAL_VERSION "minihalide ${minihalide_VERSION}")
set(OpenCV_HAL_LIBRARIES minihalide::hal)
set(OpenCV_HAL_HEADERS minihalide/hal/opencv.hpp)
get_target_property(OpenCV_HAL_INCLUDE_DIRS minihalide::hal INTERFACE_INCLUDE_DIRECTORIES)
