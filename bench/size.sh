# The size of the stripped shared libraries. It fails if the core, that with imgproc, or dnn is over its limit.
need_compiler
out=$root/build/size
cmake -S "$root" -B "$out" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DBUILD_SHARED_LIBS=ON -DBUILD_TESTING=OFF \
    -DCMAKE_INSTALL_LIBDIR=lib --log-level=WARNING >/dev/null
cmake --build "$out" -j "$jobs"
cmake --install "$out" --strip --prefix "$out/prefix" >/dev/null

for library in "$out"/prefix/lib/*.so; do
    printf '%-28s %9d bytes, needs %s\n' "${library##*/}" "$(stat -L -c %s "$library")" \
        "$(objdump -p "$library" | awk '$1 == "NEEDED" { print $2 }' | xargs)"
done
core_bytes=$(stat -L -c %s "$out/prefix/lib/libminihalide_core.so")
total_bytes=$((core_bytes + $(stat -L -c %s "$out/prefix/lib/libminihalide_imgproc.so")))
dnn_bytes=$(stat -L -c %s "$out/prefix/lib/libminihalide_dnn.so")
core_limit=1500000 total_limit=2000000 dnn_limit=1000000
printf '%-28s %9d bytes\n' "core and imgproc" "$total_bytes"
((core_bytes <= core_limit)) || echo "The core is over its limit of $core_limit bytes." >&2
((total_bytes <= total_limit)) || echo "The core and imgproc are over their limit of $total_limit bytes." >&2
((dnn_bytes <= dnn_limit)) || echo "dnn is over its limit of $dnn_limit bytes." >&2
((core_bytes <= core_limit && total_bytes <= total_limit && dnn_bytes <= dnn_limit)) || exit 1
