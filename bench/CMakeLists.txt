minihalide_add_programs(bench_)

# Its plain C++ is a contender, and it loads Halide as the comparisons in tests/peer do.
if(NOT CMAKE_CROSSCOMPILING)
    target_compile_options(bench_control PRIVATE -O3 -march=native)
endif()
target_link_libraries(bench_control PRIVATE ${CMAKE_DL_LIBS})
