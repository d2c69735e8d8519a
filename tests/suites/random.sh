# Random pipelines under random schedules against the oracle: 10,000 on each target, or MH_RANDOM_PIPELINES.
need_test_tools
build release random_test
MH_RANDOM_PIPELINES=${MH_RANDOM_PIPELINES:-10000} run_tests -R '^random\.' --timeout 86400
