# The libFuzzer targets of `./dev test fuzz`. Without MINIHALIDE_BUILD_FUZZERS they are only kept compiling, and linted.
function(minihalide_add_fuzzer name)
    if(MINIHALIDE_BUILD_FUZZERS)
        add_executable(${name}_fuzzer ${name}_fuzzer.cpp ${ARGN})
        target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name}_fuzzer OBJECT ${name}_fuzzer.cpp)
    endif()
    minihalide_set_options(${name}_fuzzer)
    target_link_libraries(${name}_fuzzer PRIVATE test_support)
endfunction()

file(GLOB generators CONFIGURE_DEPENDS ../random/*.cpp)
list(FILTER generators EXCLUDE REGEX "(_test|/runner)\\.cpp$")
minihalide_add_fuzzer(program ${generators})
minihalide_add_fuzzer(onnx)
target_include_directories(onnx_fuzzer PRIVATE $<TARGET_PROPERTY:minihalide_dnn,INCLUDE_DIRECTORIES>)
if(TARGET minihalide_schedule_file)
    minihalide_add_fuzzer(schedule)
endif()

if(MINIHALIDE_BUILD_FUZZERS)
    # Comparisons are traced only in the readers: in the compiler that is slow, and leads to no new program.
    set(counters inline-8bit-counters,pc-table)
    target_compile_options(minihalide_core PRIVATE -fsanitize-coverage=${counters})
    target_link_options(minihalide_core PUBLIC -fsanitize=fuzzer-no-link)
    target_compile_options(minihalide_dnn PRIVATE -fsanitize=fuzzer-no-link)
    target_compile_options(minihalide_schedule_file PRIVATE -fsanitize=fuzzer-no-link)
    # What these count depends on the data and on timing, and not on the compiler.
    file(GLOB uncounted ${PROJECT_SOURCE_DIR}/src/interp/*.cpp ${PROJECT_SOURCE_DIR}/src/runtime/*.cpp)
    set_property(SOURCE ${uncounted} TARGET_DIRECTORY minihalide_core
        APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=${counters})
endif()
