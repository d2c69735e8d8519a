minihalide_add_test(simd loops_test.cpp memory_test.cpp function_test.cpp random_test.cpp)
# One source runs on our vectors and on OpenCV's scalar ones, whose operators later versions have dropped.
if(OpenCV_FOUND AND OpenCV_VERSION VERSION_LESS 4.9)
    target_sources(simd_test PRIVATE intrinsics_test.cpp)
    target_link_libraries(simd_test PRIVATE ${OpenCV_LIBS})
    # Those rely on signed arithmetic that wraps.
    set_source_files_properties(intrinsics_test.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fwrapv;-fno-sanitize=all")
else()
    message(STATUS "mh::simd is not compared with OpenCV's intrinsics, which takes OpenCV 4.8 or older")
endif()
