minihalide_add_programs(bench_)

# Its plain C++ is a contender, and it loads Halide as the comparisons in tests/peer do.
if(NOT CMAKE_CROSSCOMPILING)
    target_compile_options(bench_control PRIVATE -O3 -march=native)
endif()
target_link_libraries(bench_control PRIVATE ${CMAKE_DL_LIBS})

add_library(workloads STATIC pipelines/nine.cpp pipelines/run.cpp pipelines/trial.cpp)
minihalide_set_options(workloads)
target_include_directories(workloads PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(workloads PRIVATE MH_PHOTO="${PROJECT_SOURCE_DIR}/examples/photo.png")
target_link_libraries(workloads PUBLIC minihalide::opencv ${OpenCV_LIBS})
foreach(program pipelines second_set)
    if(TARGET bench_${program})
        target_link_libraries(bench_${program} PRIVATE workloads)
    endif()
endforeach()
add_subdirectory(second_set)
