# NEON under qemu: the op tests, 2,000 random programs and the imgproc tests. With `quick`, which `./dev test` runs, only
# the core is built, for the platform's tests and a few random programs. Other arguments go to ctest.
need_arm64
export MH_TEST_TARGETS=${MH_TEST_TARGETS:-neon}
if [[ ${2:-} == quick ]]; then
    build arm64 platform_test random_test
    MH_RANDOM_PIPELINES=20 run_tests -R '^(platform|random\.Random)\.' "${@:3}"
else
    build arm64 {platform,ops,control,simd,random,opencv}_test
    # Of each of the three kinds.
    MH_RANDOM_PIPELINES=${MH_RANDOM_PIPELINES:-667} run_tests -R '^(platform|ops|control|simd|random\.Random|opencv)\.' "${@:2}"
fi
