# The core and imgproc modules in a sysroot. Debian's own file insists on all the modules, and their hundreds of packages.
find_path(OpenCV_INCLUDE_DIRS opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
if(NOT OpenCV_INCLUDE_DIRS)
    set(OpenCV_FOUND FALSE)
    return()
endif()
set(OpenCV_LIBS opencv_core opencv_imgproc)
foreach(module IN LISTS OpenCV_LIBS)
    find_library(${module}_LIBRARY ${module} REQUIRED)
    add_library(${module} SHARED IMPORTED)
    set_target_properties(${module} PROPERTIES IMPORTED_LOCATION ${${module}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES
        "${OpenCV_INCLUDE_DIRS};${CMAKE_FIND_ROOT_PATH}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/opencv4")
endforeach()
