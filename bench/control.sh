# The examples of control flow named, or all, against plain C++. With "explain NAME [TARGET]", that one's explain().
if (($# == 1)) || [[ $2 != explain && " ${*:2} " == *" mandelbrot "* ]]; then
    need_halide
    build release bench_control side_halide
    "$out/bench/bench_control" --halide "$out/tests/peer/libside_halide.so" "${@:2}"
else
    need_compiler libopencv-dev
    build release bench_control
    "$out/bench/bench_control" "${@:2}"
fi
