# The nine pipelines against OpenCV and Halide under every condition, as a table and a chart. See docs/benchmarks.md.
mode=${2:-}
words=("${@:2}")
[[ $mode != --* ]] || words=("${@:3}")
case $mode in
    --pack) (($# == 3)) || refuse "--pack takes a folder" ;;
    --publish | --scaling | --tune-halide | [!-]* | "") ;;
    *) refuse "there is no option '$mode'" ;;
esac

need_halide
if need_opencv5; then cmake_options+=("-DMINIHALIDE_OPENCV5_PREFIX=$opencv5"); fi
build release bench_headline
programs=$out/bench/headline

HALIDE_PIPELINES_CACHE=$cache/halide-pipelines-$({
    halide_sources
    grep -m1 '^flags' /proc/cpuinfo
} | cksum | cut -d' ' -f1)
export HALIDE_PIPELINES_CACHE

with_opencv5() {
    if [[ -n $opencv5 ]]; then
        # conda-forge's build needs a newer C++ library than the system's, and a process can have only one.
        LD_PRELOAD=$opencv5/lib/libstdc++.so.6 "$@" --peer "$programs/libheadline_opencv5.so"
    else
        "$@"
    fi
}

# Each target has a process of its own, since OpenCV reads its limits when it is loaded.
for_each_target() {
    if grep -qw avx512bw /proc/cpuinfo; then "$1" avx512; fi
    OPENCV_IPP=avx2 OPENCV_CPU_DISABLE=AVX512-SKX "$1" avx2
}

tables=()
time_target() {
    tables+=("$programs/$1.csv")
    with_opencv5 "$programs/bench_headline" "${words[@]}" --target "$1" --csv "${tables[-1]}" \
        --peer "$programs/libheadline_halide.so"
}

tune_target() {
    "$programs/bench_headline" "${words[@]}" --target "$1" --tune-halide --peer "$programs/libheadline_halide.so"
}

case $mode in
    --scaling) with_opencv5 "$programs/bench_headline" "${words[@]}" --scaling ;;
    --tune-halide) for_each_target tune_target ;;
    --pack)
        mkdir -p "$3"
        cp "$programs/bench_headline" "$programs/libheadline_first.so" "$3"
        ldd "$programs/libheadline_first.so" | awk '/=>/ && $1 !~ /^lib[cm]\.so/ { print $3 }' | xargs cp -t "$3"
        echo "Copy $3 to the other machine, and there run: $3/bench_headline --scaling"
        ;;
    *)
        [[ -d $HALIDE_PIPELINES_CACHE ]] || echo "dev: Halide's first compilation takes some minutes more"
        for_each_target time_target
        chart=$out/speed.svg
        [[ $mode != --publish ]] || chart=$root/docs/speed.svg
        python3 "$root/tools/speed_report.py" --table "$out/speed.md" --chart "$chart" "${tables[@]}"
        ;;
esac
