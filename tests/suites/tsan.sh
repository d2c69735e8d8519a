# The runtime and the variant cache under the thread sanitizer.
need_test_tools
build tsan runtime_test driver_test
TSAN_OPTIONS=die_after_fork=0 run_tests -R '^(runtime|driver)\.' "${@:2}"
