# minihalide inside an unpatched OpenCV, which is built once from Debian's source package: the HAL, the extra module and
# the DNN module's Halide backend. The arguments choose among module, dnn, dnn-opencl and hal.
need_test_tools libprotobuf-dev protobuf-compiler zlib1g-dev xz-utils
opencv_home=$cache/opencv-debian
opencv_source=$opencv_home/source
opencv_build=$opencv_home/build
prefix=$opencv_home/minihalide

# As shared libraries, which change without OpenCV being compiled again.
install_minihalide() {
    cmake -S "$root" -B "$root/build/shared" --preset release --log-level=WARNING -DBUILD_SHARED_LIBS=ON \
        -DBUILD_TESTING=OFF -DMINIHALIDE_BUILD_PROGRAMS=OFF -DCMAKE_INSTALL_LIBDIR=lib >/dev/null
    cmake --build "$root/build/shared" -j "$jobs"
    local staged=$root/build/shared/prefix file
    cmake --install "$root/build/shared" --prefix "$staged" >/dev/null
    # By content, since OpenCV would compile a header with another date all over again.
    find "$staged" ! -type d -printf '%P\n' | while read -r file; do
        cmp -s "$staged/$file" "$prefix/$file" ||
            (cd "$staged" && mkdir -p "$prefix" && cp --parents --no-dereference --remove-destination "$file" "$prefix")
    done
}

# configure_opencv FOLDER [OPTION...]
configure_opencv() {
    local name options=()
    for name in WITH_{1394,ADE,CAROTENE,EIGEN,FFMPEG,GSTREAMER,GTK,IPP,ITT,JASPER,JPEG,LAPACK,OPENCL,OPENEXR,OPENJPEG} \
        WITH_{PNG,QUIRC,TIFF,V4L,VA,VA_INTEL,VTK,WEBP} BUILD_{JAVA,PERF_TESTS,PROTOBUF,ZLIB,opencv_apps} \
        {HIGHGUI,VIDEOIO}_ENABLE_PLUGINS; do
        options+=("-D$name=OFF")
    done
    cmake -S "$opencv_source" -B "$1" -G Ninja -DCMAKE_BUILD_TYPE=Release -DOPENCV_PYTHON_SKIP_DETECTION=ON \
        -DOPENCV_DOWNLOAD_TRIES_LIST= -DPROTOBUF_UPDATE_FILES=ON "${options[@]}" "${@:2}" >"$1.log"
}

# build_opencv TARGET...
build_opencv() { cmake --build "$opencv_build" -j "$jobs" --target "$@"; }

# build_programs TARGET...: programs that use that OpenCV, in $programs.
build_programs() {
    programs=$root/build/inside-opencv
    cmake -S "$root/tests/suites/opencv" -B "$programs" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
        -DOpenCV_DIR="$opencv_build" -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
    cmake --build "$programs" -j "$jobs" --target "$@"
}

check_module() {
    build_opencv opencv_minihalide opencv_imgcodecs
    build_programs module_test module_sample
    "$programs/module_test" --gtest_brief=1
    "$programs/module_sample"
}

check_dnn() {
    build_opencv opencv_test_dnn
    local tests=$opencv_build/bin/opencv_test_dnn log=$opencv_home/dnn.log count
    # Without Halide they would pass on another backend, and a case that OpenCV skips counts as passed.
    count=$("$tests" --gtest_list_tests | grep -c 'HALIDE/CPU' || true)
    # The one test of mixed backends goes on to ask for OpenCL, so it runs in the next part.
    if ((count < 605)) || ! "$tests" --gtest_filter='-MixedBackends*' >"$log" 2>&1 || grep -q SKIP "$log"; then
        echo "dev: OpenCV has $count layer tests for Halide, and not all of the 605 passed; see $log" >&2
        return 1
    fi
    echo "OpenCV's $count layer tests pass on DNN_BACKEND_HALIDE."
    build_programs networks
    rm -f "$programs"/*.yml
    "$programs/networks" "$programs"
}

check_dnn-opencl() {
    build_opencv opencv_test_dnn
    build_programs opencl_target
    local log=$opencv_home/dnn-opencl.log count shard failed=0 shards=()
    : >"$log"
    # Each test builds a program, which takes PoCL a third of a second on one core.
    for ((shard = 0; shard < jobs; ++shard)); do
        GTEST_TOTAL_SHARDS=$jobs GTEST_SHARD_INDEX=$shard MH_OPENCL_CACHE=off \
            LD_PRELOAD=$programs/libopencl_target.so "$opencv_build/bin/opencv_test_dnn" >"$log.$shard" 2>&1 &
        shards+=($!)
    done
    for shard in "${!shards[@]}"; do
        wait "${shards[shard]}" || failed=1
        cat "$log.$shard" >>"$log" && rm "$log.$shard"
    done
    count=$(grep -c 'RUN.*HALIDE/OCL' "$log" || true)
    if ((failed || count < 605)) || grep -q SKIP "$log"; then
        echo "dev: $count layer tests ran on OpenCL, and not all of the 605 passed; see $log" >&2
        return 1
    fi
    echo "OpenCV's $count layer tests pass on DNN_TARGET_OPENCL."
}

# shellcheck source=/dev/null
check_hal() { source "$root/tests/suites/opencv/hal.sh"; }

parts=("${@:2}")
((${#parts[@]})) || parts=(module dnn dnn-opencl hal)
for part in "${parts[@]}"; do
    [[ $part =~ ^(module|dnn|dnn-opencl|hal)$ ]] || refuse "the suite opencv has no part '$part'"
done
debian_source opencv "$opencv_source"
install_minihalide
configure_opencv "$opencv_build" -DBUILD_LIST=core,imgproc,dnn,ts,minihalide \
    -DOPENCV_CMAKE_HOOKS_DIR="$root/tests/suites/opencv/hooks" \
    -DOpenCV_HAL_DIR="$prefix/lib/cmake/minihalide/hal" \
    -DOPENCV_EXTRA_MODULES_PATH="$prefix/share/minihalide/opencv_modules" -Dminihalide_DIR="$prefix/lib/cmake/minihalide" \
    -DWITH_HALIDE=ON -DHalide_DIR="$prefix/lib/cmake/minihalide/halide"
for part in "${parts[@]}"; do "check_$part"; done
