# Coverage-guided fuzzing. docs/testing.md describes the parts: programs, sanitized, onnx, schedule, elsewhere and faults.
# A second argument is a part's count of programs, or its seconds. What the fuzzers have learnt is kept in the cache.
need_test_tools clang libclang-rt-dev
kept=$cache/fuzz
programs=$kept/program/corpus

# fuzz NAME [FLAG...]: runs that fuzzer of the last build in its own folder, where it leaves an input that fails.
fuzz() (
    mkdir -p "$kept/$1"
    cd "$kept/$1" || exit
    "$out/tests/fuzz/$1_fuzzer" -timeout=60 -verbosity=0 -print_funcs=0 -print_final_stats=1 "${@:2}" corpus
)

# fuzz_programs FLAG...: and prints each failure as the smallest program that shows it.
fuzz_programs() {
    rm -f "$kept"/program/{crash,timeout,oom,leak}-*
    # With a compiler's many edges, the entropic schedule takes five times as long as the programs.
    fuzz program -max_len=20000 -mutate_depth=1 -entropic=0 "$@" && return
    for failed in "$kept"/program/{crash,timeout,oom,leak}-*; do
        MH_TEST_TARGETS=$(cut -d' ' -f2 "$failed") MH_RANDOM_SAVED=$failed "$out/tests/random_test" --gtest_filter='Random.*' || true
    done
    return 1
}

fuzz_part() {
    case $1 in
        programs)
            build fuzz program_fuzzer random_test
            fuzz_programs -runs="${2:-200000}"
            ;;
        sanitized)
            build asan program_fuzzer random_test
            fuzz_programs -max_total_time="${2:-600}"
            ;;
        onnx | schedule)
            build asan "$1_fuzzer"
            fuzz "$1" -max_total_time="${2:-120}" -max_len=10000 -malloc_limit_mb=256
            ;;
        elsewhere)
            # A third of each count is of each kind.
            export MH_RANDOM_SAVED=$programs
            build fuzz random_test
            for target in c-quick opencl; do
                MH_TEST_TARGETS=$target MH_RANDOM_PIPELINES=$(((${2:-1000} + 2) / 3)) run_tests -R '^random\.Random\.' --verbose
            done
            need_arm64
            build arm64 random_test
            MH_TEST_TARGETS=neon MH_RANDOM_PIPELINES=$(((5 * ${2:-1000} + 2) / 3)) run_tests -R '^random\.Random\.' --verbose
            ;;
        faults)
            build fuzz program_fuzzer
            python3 "$root/tools/plant_faults.py" --build "$out" --corpus "$programs" --jobs "$jobs" --seconds "${2:-300}"
            ;;
        *) refuse "fuzz has no part '$1'" ;;
    esac
}

[[ ${3:-1} =~ ^[1-9][0-9]*$ ]] || refuse "'$3' is not a count"
for part in ${2:-programs sanitized onnx schedule elsewhere faults}; do (fuzz_part "$part" "${3:-}"); done
