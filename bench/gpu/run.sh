#!/usr/bin/env bash
# Runs the benchmark that ./dev bench gpu --pack put beside this script, with the same arguments.
here=$(cd "$(dirname "$0")" && pwd)
LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$here/bench_gpu" --halide "$here/halide" "$@"
