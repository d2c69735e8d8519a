# The benchmark on an OpenCL device. Nothing here is built by default: ./dev bench gpu does it.
find_package(PNG QUIET)
find_library(MINIHALIDE_OPENCL_LOADER libOpenCL.so.1)
find_path(MINIHALIDE_OPENCL_HEADERS CL/cl.h)
if(NOT (PNG_FOUND AND MINIHALIDE_OPENCL_LOADER AND MINIHALIDE_OPENCL_HEADERS AND EXISTS "${MINIHALIDE_HALIDE_WHEEL}"))
    return()
endif()

# What it does not define is found in the real library, on which it depends.
add_library(opencl_spy SHARED EXCLUDE_FROM_ALL spy.cpp)
target_include_directories(opencl_spy SYSTEM PRIVATE ${MINIHALIDE_OPENCL_HEADERS})
target_link_options(opencl_spy PRIVATE LINKER:--no-as-needed)
target_link_libraries(opencl_spy PRIVATE ${MINIHALIDE_OPENCL_LOADER} ${CMAKE_DL_LIBS})

add_executable(bench_gpu EXCLUDE_FROM_ALL main.cpp contenders.cpp halide.cpp ../headline/photo.cpp ../pipelines/nine.cpp)
target_compile_definitions(bench_gpu PRIVATE MH_PHOTO="${PROJECT_SOURCE_DIR}/examples/photo.png"
    SPY_LIBRARY="$<TARGET_FILE_NAME:opencl_spy>")
target_include_directories(bench_gpu SYSTEM PRIVATE ${MINIHALIDE_HALIDE_WHEEL}/include)
target_link_options(bench_gpu PRIVATE LINKER:--export-dynamic-symbol=halide_acquire_cl_context
    LINKER:--export-dynamic-symbol=halide_release_cl_context)
target_link_libraries(bench_gpu PRIVATE minihalide::opencv opencv_core opencv_imgproc PNG::PNG opencl_spy ${CMAKE_DL_LIBS})

foreach(target opencl_spy bench_gpu)
    minihalide_set_options(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
endforeach()
