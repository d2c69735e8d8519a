# Random programs under random schedules against the oracle: 10,000 of each kind on each target.
need_test_tools
build release random_test
MH_RANDOM_PIPELINES=${MH_RANDOM_PIPELINES:-10000} run_tests -R '^random\.Random\.' --verbose "${@:2}"
