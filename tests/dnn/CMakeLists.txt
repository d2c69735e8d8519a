file(GLOB sources CONFIGURE_DEPENDS *.cpp)
minihalide_add_test(dnn ${sources})
target_include_directories(dnn_test PRIVATE $<TARGET_PROPERTY:minihalide_dnn,INCLUDE_DIRECTORIES>)
if(BUILD_SHARED_LIBS)
    # The shared module hides its internals.
    target_link_libraries(dnn_test PRIVATE $<TARGET_OBJECTS:minihalide_dnn>)
endif()

# `./dev test fuzz` builds this with Clang. Here it is only kept compiling, and linted.
add_library(dnn_fuzzer_object OBJECT fuzz/reader_fuzzer.cpp)
minihalide_set_options(dnn_fuzzer_object)
target_include_directories(dnn_fuzzer_object PRIVATE $<TARGET_PROPERTY:minihalide_dnn,INCLUDE_DIRECTORIES>)
