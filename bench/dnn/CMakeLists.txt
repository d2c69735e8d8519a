# Networks on an OpenCL device. It is not built by default: ./dev bench dnn --device does it.
if(TARGET opencv_dnn AND TARGET minihalide::dnn)
    add_executable(bench_dnn_device EXCLUDE_FROM_ALL device.cpp)
    minihalide_set_options(bench_dnn_device)
    target_include_directories(bench_dnn_device PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(bench_dnn_device PRIVATE minihalide::dnn minihalide::opencv opencv_core opencv_dnn)
endif()
