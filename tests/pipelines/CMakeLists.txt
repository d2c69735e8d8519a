# The benchmarks' pipelines exist only under MINIHALIDE_BUILD_PROGRAMS.
if(TARGET workloads)
    minihalide_add_test(pipelines nine_test.cpp)
    target_link_libraries(pipelines_test PRIVATE workloads)
endif()
