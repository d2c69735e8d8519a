# The scripts of bench/python on the release wheel: all of them, or the one that is named, with its arguments.
scripts=("$root"/bench/python/[!_]*.py)
if (($# > 1)); then
    [[ -f $root/bench/python/$2.py ]] || refuse "the Python benchmarks are: $(names_of "${scripts[@]}")"
    scripts=("$root/bench/python/$2.py")
fi
build_wheel
rm -rf "$root/build/installed"
"$python" -m pip install --quiet --disable-pip-version-check -r "$root/tools/requirements-bench.txt"
"$python" -m pip install --quiet --disable-pip-version-check --no-deps --target "$root/build/installed" "$MH_WHEEL"

if [[ ${scripts[*]} == */pipelines.py* ]]; then
    need_compiler libopencv-dev
    build release bench_pipelines
    export MH_BENCH_PIPELINES=$out/bench/bench_pipelines
fi

failures=0
for script in "${scripts[@]}"; do
    printf '\n== %s\n' "$(names_of "$script")"
    PYTHONPATH=$root/build/installed "$python" "$script" "${@:3}" || failures=$((failures + 1))
done
((failures == 0)) || exit 1
