# The headline's sides in one program for AArch64. Under qemu it can start the host's programs, and so Halide's compiler.
find_package(OpenCV REQUIRED)
find_package(PNG REQUIRED)
add_executable(bench_neon EXCLUDE_FROM_ALL count.cpp ../headline/halide_side.cpp ../headline/opencv_side.cpp
    ../headline/photo.cpp ../pipelines/nine.cpp ../pipelines/trial.cpp)
minihalide_set_options(bench_neon)
target_compile_options(bench_neon PRIVATE -O0)
target_include_directories(bench_neon PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(bench_neon PRIVATE IS_FIRST_SIDE MH_PHOTO="${PROJECT_SOURCE_DIR}/examples/photo.png")
target_link_libraries(bench_neon PRIVATE minihalide::opencv ${OpenCV_LIBS} PNG::PNG ${CMAKE_DL_LIBS})

set_property(SOURCE ../headline/halide_side.cpp PROPERTY COMPILE_OPTIONS -isystem${MINIHALIDE_HALIDE_WHEEL}/include)
set_property(SOURCE ../headline/halide_side.cpp PROPERTY COMPILE_DEFINITIONS headline_side=halide_side
    HALIDE_PIPELINES="${MINIHALIDE_HALIDE_PIPELINES}" HALIDE_LINKER="${CMAKE_CXX_COMPILER}"
    HALIDE_SCHEDULES="${PROJECT_SOURCE_DIR}/bench/headline/halide_schedules.txt")
