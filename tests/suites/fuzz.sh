# Fuzzes the ONNX reader under the address and undefined-behaviour sanitizers, for two minutes or the given seconds.
[[ ${2:-120} =~ ^[1-9][0-9]*$ ]] || refuse "fuzz takes a number of seconds"
need clang libclang-rt-dev libprotozero-dev ccache
mkdir -p "$root/build/fuzz"
cd "$root/build/fuzz" || exit
flags=(-std=c++17 -O1 -gline-tables-only "-fsanitize=fuzzer,address,undefined" -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
objects=()
# Of the core, the reader needs only its errors.
for file in "$root"/{modules/dnn/onnx/*,src/support/error,tests/dnn/fuzz/reader_fuzzer}.cpp; do
    objects+=("${file##*/}.o")
    ccache clang++ "${flags[@]}" -I"$root"/{include,modules/dnn,src} -c "$file" -o "${file##*/}.o"
done
clang++ "${flags[@]}" "${objects[@]}" -o reader_fuzzer
./reader_fuzzer -max_total_time="${2:-120}" -max_len=10000 -malloc_limit_mb=256 -timeout=60 -verbosity=0 -print_funcs=0 \
    -print_final_stats=1 corpus
