# The nine pipelines on an OpenCL device, against OpenCV's UMat, Halide and a copy. See docs/benchmarks.md.
[[ ${2:-} != --pack ]] || (($# == 3)) || refuse "--pack takes a folder"

need_halide
need opencl-c-headers
build release bench_gpu halide_pipelines
# shellcheck source=/dev/null
source "$root/bench/gpu/prepare.sh"
compile_halide_for_gpu

if [[ ${2:-} == --pack ]]; then
    pack_for_gpu "$3"
else
    "$out/bench/gpu/bench_gpu" --halide "$halide_code" "${@:2}"
fi
