# The headline benchmark. Nothing here is built by default: ./dev bench does it.
set(MINIHALIDE_HALIDE_WHEEL "" CACHE PATH "The folder 'halide' of an unpacked Halide wheel, to compare with")
set(MINIHALIDE_OPENCV5_PREFIX "" CACHE PATH "Where OpenCV 5 is installed, to compare with beside the OpenCV that is found")
find_package(PNG QUIET)
if(NOT PNG_FOUND)
    return()
endif()

function(add_headline_side name)
    add_library(${name} MODULE EXCLUDE_FROM_ALL ${ARGN})
    minihalide_set_options(${name})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
    # Unique symbols would be shared between the sides.
    target_compile_options(${name} PRIVATE -fvisibility=hidden $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
    add_dependencies(bench_headline ${name})
endfunction()

add_executable(bench_headline EXCLUDE_FROM_ALL driver.cpp)
minihalide_set_options(bench_headline)
target_include_directories(bench_headline PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(bench_headline PRIVATE FIRST_SIDE="$<TARGET_FILE_NAME:headline_first>")
target_link_libraries(bench_headline PRIVATE ${CMAKE_DL_LIBS})
# The old kind of search path also serves the modules, so that they find libraries that were copied beside the program.
target_link_options(bench_headline PRIVATE LINKER:--disable-new-dtags)
set_target_properties(bench_headline PROPERTIES BUILD_RPATH $ORIGIN)

add_headline_side(headline_first opencv_side.cpp photo.cpp ../pipelines/nine.cpp ../pipelines/trial.cpp)
target_compile_definitions(headline_first PRIVATE IS_FIRST_SIDE MH_PHOTO="${PROJECT_SOURCE_DIR}/examples/photo.png")
target_link_libraries(headline_first PRIVATE minihalide::opencv opencv_core opencv_imgproc PNG::PNG)

if(EXISTS "${MINIHALIDE_OPENCV5_PREFIX}")
    # One project cannot find two versions of a package.
    add_headline_side(headline_opencv5 opencv_side.cpp ../pipelines/nine.cpp)
    target_include_directories(headline_opencv5 SYSTEM PRIVATE ${MINIHALIDE_OPENCV5_PREFIX}/include/opencv5)
    target_link_libraries(headline_opencv5 PRIVATE minihalide::opencv
        ${MINIHALIDE_OPENCV5_PREFIX}/lib/libopencv_core.so ${MINIHALIDE_OPENCV5_PREFIX}/lib/libopencv_imgproc.so)
endif()

if(EXISTS "${MINIHALIDE_HALIDE_WHEEL}")
    add_executable(halide_pipelines EXCLUDE_FROM_ALL halide_pipelines.cpp)
    minihalide_set_options(halide_pipelines)
    target_compile_options(halide_pipelines PRIVATE -O0)
    target_compile_definitions(halide_pipelines PRIVATE HALIDE_LIBRARIES="${MINIHALIDE_HALIDE_WHEEL}/lib64")
    target_include_directories(halide_pipelines PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(halide_pipelines PRIVATE ${MINIHALIDE_HALIDE_WHEEL}/lib64/libHalide.so)

    add_headline_side(headline_halide halide_side.cpp)
    add_dependencies(headline_halide halide_pipelines)
    target_compile_definitions(headline_halide PRIVATE HALIDE_PIPELINES="$<TARGET_FILE:halide_pipelines>"
        HALIDE_SCHEDULES="${CMAKE_CURRENT_SOURCE_DIR}/halide_schedules.txt")
    target_link_libraries(headline_halide PRIVATE ${CMAKE_DL_LIBS})
    foreach(target halide_pipelines headline_halide)
        target_include_directories(${target} SYSTEM PRIVATE ${MINIHALIDE_HALIDE_WHEEL}/include)
    endforeach()
endif()
