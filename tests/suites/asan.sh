# The tests under Clang's address, leak and undefined-behaviour sanitizers.
need_test_tools clang libclang-rt-dev
build asan
# PoCL's LLVM replaces a thread's signal stack, which the sanitizer would unmap as its own. And Clang 14's leak check can
# crash on the thread-local memory of a library that was loaded at run time.
export ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0
LSAN_OPTIONS=suppressions=$root/tests/suites/leaks.txt:print_suppressions=0 run_tests -E '^package\.' "${@:2}"
