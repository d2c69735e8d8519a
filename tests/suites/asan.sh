# The tests under the address, leak and undefined-behaviour sanitizers.
need_test_tools
build asan
run_tests -E '^package\.' "${@:2}"
