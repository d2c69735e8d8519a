# What does not grow with the image: calls, compiling, starting, threads and the header. The arguments choose parts of
# the program; with none, the header and the size follow.
need_compiler libopencv-dev
build release bench_fixed_costs
"$out/bench/bench_fixed_costs" "${@:2}"

# header_seconds HEADER...: the least time of several to compile a file that only includes them.
header_seconds() {
    local TIMEFORMAT=%R opencv
    read -ra opencv < <(grep -om1 -- '-isystem [^ ]*opencv[^ ]*' "$out/compile_commands.json")
    for _ in 1 2 3 4 5; do
        { time printf '#include <%s>\n' "$@" | c++ -std=c++17 -O2 -I"$root/include" "${opencv[@]}" -c -xc++ - -o /dev/null; } 2>&1
    done | sort -n | sed -n 1p
}

if (($# == 1)); then
    echo "Compiling a file that includes the header, in s"
    printf '  %-44s%10s\n' minihalide/minihalide.hpp "$(header_seconds minihalide/minihalide.hpp)" \
        "opencv2/core.hpp and opencv2/imgproc.hpp" "$(header_seconds opencv2/core.hpp opencv2/imgproc.hpp)"
    # shellcheck source=/dev/null
    source "$root/bench/size.sh"
fi
