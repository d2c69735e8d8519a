file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET workloads)
    list(FILTER sources EXCLUDE REGEX "nine_test")
endif()
list(FILTER sources EXCLUDE REGEX "generators.cpp")
minihalide_add_test(aot ${sources})
if(TARGET workloads)
    target_link_libraries(aot_test PRIVATE workloads)
endif()

add_halide_generator(aot_generators SOURCES generators.cpp)
minihalide_set_options(aot_generators)
add_halide_library(brighten FROM aot_generators PARAMS gain=3)
add_halide_library(brighten_in_context FROM aot_generators GENERATOR brighten FEATURES user_context)
target_link_libraries(aot_test PRIVATE brighten brighten_in_context)

add_test(NAME aot.GeneratorNamesTheGenerators COMMAND aot_generators -g missing -o .)
set_tests_properties(aot.GeneratorNamesTheGenerators PROPERTIES PASS_REGULAR_EXPRESSION "error: .*one of brighten")

# A sample of the random programs. Each takes a run of the C compiler.
foreach(way c-quick c-portable)
    add_test(NAME aot.RandomPrograms/${way} COMMAND random_test --gtest_filter=Random.*)
    set_tests_properties(aot.RandomPrograms/${way} PROPERTIES
        ENVIRONMENT "MH_TEST_TARGETS=${way};MH_RANDOM_PIPELINES=2;MH_RANDOM_SHRINK=0")
endforeach()
