# Every form of the target sse4 on this CPU, and then a sample on two emulated ones that have nothing newer.
need_test_tools qemu-user
build dev runtime_test ops_test control_test image_test opencv_test random_test pipelines_test dnn_test
exact=sse4-exact_fma
MH_TEST_TARGETS=$exact,$exact-no_optional_rules,$exact-few_registers-poison_scratch \
    run_tests -R '^(ops|control|image|random|pipelines)\.' "${@:2}"
MH_TARGET=$exact MH_TEST_TARGETS=$exact run_tests -R '^opencv\.' "${@:2}"
# OpenCV fuses only where the CPU can, so here it is kept from that too.
OPENCV_IPP=sse42 OPENCV_CPU_DISABLE=AVX512-SKX,AVX2,FMA3,FP16,AVX MH_TARGET=sse4 MH_TEST_TARGETS=sse4 \
    run_tests -R '^(opencv|pipelines|dnn)\.' "${@:2}"

# emulate PROGRAM FILTER: runs those tests on $cpu.
emulate() {
    MH_TEST_TARGETS=$exact MH_RANDOM_PIPELINES=10 \
        qemu-x86_64 -cpu "$cpu" "$out/tests/$1_test" --gtest_brief=1 --gtest_filter="$2"
}

# Penryn has neither POPCNT nor SSE4.2.
for cpu in Nehalem Penryn; do
    echo "dev: on an emulated $cpu"
    emulate runtime 'Target.*'
    emulate ops 'MultiplyAdd.*:*.OnVectors/popcount:*.OnVectors/leading_zeros:*.OnVectors/shift_right:*.OnVectors/less'
    emulate random 'Random.*'
    emulate pipelines/pipelines 'NinePipelines.*'
done
