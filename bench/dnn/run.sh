#!/usr/bin/env bash
# Times the networks that ./dev bench dnn --pack put beside this script: those that are named, or all.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
(($#)) || set -- resnet18 resnet50 mobilenet_v2 squeezenet vit
for name in "$@"; do tar -xzf "$here/models/$name.tar.gz" -C "$unpacked"; done
LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$here/bench_dnn_device" "$unpacked" "$@"
