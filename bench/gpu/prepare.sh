# What ./dev bench gpu makes besides its program. It needs $root, $cache, and $out, the build folder.
halide_code=$cache/halide-gpu-$(
    cat "$root"/bench/headline/halide_{draft.hpp,knobs.hpp,pipelines.cpp} "$root/bench/pipelines/constants.hpp" |
        cksum | cut -d' ' -f1
)

# halide_library NAME WORD...: leaves NAME.so in $halide_code, or else NAME.failed with the cause.
halide_library() {
    local stem=$halide_code/$1 status=0
    [[ ! -f $stem.so && ! -f $stem.failed ]] || return 0
    echo "dev: Halide compiles $1, once"
    nice timeout 120 "$out/bench/headline/halide_pipelines" "${@:2}" "$stem.o" >"$stem.log" 2>&1 || status=$?
    if ((status == 0)); then
        cc -shared -s "$stem.o" -o "$stem.new"
        mv "$stem.new" "$stem.so"
    elif ((status == 124)); then
        echo "it was still compiling after two minutes" >"$stem.failed"
    else
        echo "exit status $status: $(tail -n 4 "$stem.log")" >"$stem.failed"
    fi
    rm -f "$stem.o" "$stem.log"
}

# The autoschedulers are told the size of 4K, and the 132 multiprocessors of an H100.
compile_halide_for_gpu() {
    local scheduler name
    mkdir -p "$halide_code"
    halide_library runtime opencl
    for scheduler in Li2018 Mullapudi2016 Anderson2021; do
        for name in edges unsharp conv3x3 preprocess harris color_mask alpha_blend i420 motion; do
            halide_library "$name-$scheduler" "$name" opencl 0,0,0,0,0,0 "$scheduler" 3840 2160 132
        done
    done
}

# pack_program PROGRAM FOLDER: with all its libraries but the C library and OpenCL, which belong to the other machine.
pack_program() {
    mkdir -p "$2/lib"
    strip -o "$2/${1##*/}" "$1"
    ldd "$1" | awk '/=>/ && $1 !~ /^lib(c|m|OpenCL)\.so/ { print $3 }' | xargs cp -t "$2/lib"
}

# pack_for_gpu FOLDER
pack_for_gpu() {
    pack_program "$out/bench/gpu/bench_gpu" "$1"
    mkdir -p "$1/halide"
    find "$halide_code" \( -name '*.so' -o -name '*.failed' \) -exec cp -t "$1/halide" {} +
    cp "$root/bench/gpu/run.sh" "$1"
    echo "Copy $1 to the other machine, and there run: bash $1/run.sh"
}
