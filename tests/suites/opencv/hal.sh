# The HAL's part of the suite opencv, whose functions it uses: OpenCV's own tests, and then the benchmark.

# tests_that VERDICT LOG
tests_that() { sed -n "s/^\[ *$1 *\] \([^ ,]*\).* ms)\$/\1/p" "$2"; }

# run_opencv_tests MODULE MODE [OPTION...]: some fail in every mode for want of downloaded data, but all must be run.
run_opencv_tests() {
    local log=$opencv_home/$1-$2.log
    (cd "$opencv_home" && MH_HAL=$2 MH_HAL_COUNTS=1 "$opencv_build/bin/opencv_test_$1" "${@:3}" &>"$log") || true
    grep -q '^\[==========\] .* ran\.' "$log" || { echo "dev: OpenCV's tests did not finish; see $log" >&2 && return 1; }
}

# Their images are small and seldom alike, so only an eager HAL would serve them.
check_opencv_tests() {
    local with=$opencv_home/$1-eager.log failed broken
    build_opencv "opencv_test_$1"
    run_opencv_tests "$1" eager
    sed -n "/^minihalide's HAL  /,\$p" "$with" | awk '{ print; served += $2 } END { exit served == 0 }' ||
        { echo "dev: the HAL served no call; see $with" >&2 && return 1; }
    failed=$(tests_that FAILED "$with" | tr '\n' :)
    run_opencv_tests "$1" off "--gtest_filter=$failed:"
    broken=$(tests_that OK "$opencv_home/$1-off.log")
    [[ -z $broken ]] || { printf 'dev: these pass only without the HAL; see %s\n%s\n' "$with" "$broken" >&2 && return 1; }
    echo "Of OpenCV's $1 tests, $(tests_that OK "$with" | wc -l) pass with the HAL." \
        "The other $(tests_that FAILED "$opencv_home/$1-off.log" | wc -l) fail without it too."
}

# time_hal [OPTION...]
time_hal() {
    build_opencv opencv_imgproc
    cmake -S "$root/bench/hal" -B "$root/build/hal" -G Ninja -DCMAKE_BUILD_TYPE=Release -DOpenCV_DIR="$opencv_build" \
        -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
    cmake --build "$root/build/hal" >/dev/null
    "$root/build/hal/bench_hal" "$@"
}

# stripped_size TITLE LIBRARY...
stripped_size() {
    local library bytes=0
    for library in "${@:2}"; do
        strip -o "$opencv_home/stripped" "$library"
        bytes=$((bytes + $(stat -c %s "$opencv_home/stripped")))
    done
    printf '%-50s %9d bytes\n' "$1" "$bytes"
}

# The usual OpenCV against one that is compiled for the oldest CPUs alone. One program runs on each.
show_footprint() {
    local lean=$opencv_home/no-dispatch
    configure_opencv "$lean" -DBUILD_LIST=core,imgproc -DBUILD_TESTS=OFF -DCPU_DISPATCH= \
        -DOpenCV_HAL_DIR="$prefix/lib/cmake/minihalide/hal"
    cmake --build "$lean" -j "$jobs" --target opencv_imgproc
    stripped_size "OpenCV's core and imgproc" "$opencv_build"/lib/libopencv_{core,imgproc}.so
    stripped_size "The same with no dispatch" "$lean"/lib/libopencv_{core,imgproc}.so
    stripped_size "minihalide's core, imgproc and HAL" "$prefix"/lib/libminihalide_{core,imgproc,hal}.so
    echo "The usual OpenCV:"
    time_hal --size 1920x1080 | tail -n 2
    echo "With no dispatch:"
    LD_LIBRARY_PATH=$lean/lib "$root/build/hal/bench_hal" --size 1920x1080 | tail -n 2
}

if [[ ! -v hal_benchmark ]]; then
    check_opencv_tests core
    check_opencv_tests imgproc
    time_hal
    show_footprint
elif [[ ${hal_benchmark[1]:-} == --footprint ]]; then
    show_footprint
else
    time_hal "${hal_benchmark[@]:1}"
fi
