# The tests under Clang's address, leak and undefined-behaviour sanitizers.
need_test_tools clang libclang-rt-dev
build asan
LSAN_OPTIONS=suppressions=$root/tests/suites/leaks.txt:print_suppressions=0 run_tests -E '^package\.' "${@:2}"
