# Instructions per pixel of the nine pipelines on NEON, beside Halide's, counted under qemu. See docs/platforms.md.
need_halide
need_arm64
build release halide_pipelines
cmake_options+=("-DMINIHALIDE_HALIDE_PIPELINES=$out/bench/headline/halide_pipelines")
build arm64 bench_neon
c++ -std=c++17 -O2 -shared -fPIC -I"$root" "$root/bench/neon/plugin.cpp" -o "$out/counter.so"

HALIDE_PIPELINES_CACHE=$cache/halide-neon-$(halide_sources | cksum | cut -d' ' -f1) \
    qemu-aarch64 -plugin "$out/counter.so" "$out/bench/neon/bench_neon" "${@:2}"
