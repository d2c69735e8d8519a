# The examples, the nine pipelines and random programs as generated C: natively, and under qemu for RISC-V and Hexagon.
# MH_TEST_C chooses among the ways to compile that tests/support/as_c.cpp lists. MH_RANDOM_PIPELINES=1000 is thorough.
need_test_tools clang clang-16 lld-16 qemu-user gcc-riscv64-linux-gnu libc6-dev-riscv64-cross
build dev aot_test aot_generators random_test
export MH_TEST_C=${MH_TEST_C:-c,c-clang,c-riscv,c-hexagon}
run_tests -R '^aot\.' "${@:2}"
MH_TEST_TARGETS=c-quick,c-portable MH_RANDOM_PIPELINES=${MH_RANDOM_PIPELINES:-30} MH_RANDOM_SHRINK=${MH_RANDOM_SHRINK:-50} \
    run_tests -R '^random\.Random\.'
