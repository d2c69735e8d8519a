# Networks against onnxruntime, OpenVINO and OpenCV; or, with --device or --pack, on OpenCL. See docs/benchmarks.md.
[[ ${2:-} != --pack ]] || (($# == 3)) || refuse "--pack takes a folder"
need_python
export PYTHONPATH=$root/tools

if [[ ${2:-} == --device || ${2:-} == --pack ]]; then
    need_compiler libopencv-dev
    build release bench_dnn_device
    folder=$out/bench/dnn/packed
    [[ $2 == --device ]] || folder=$3
    # shellcheck source=/dev/null
    source "$root/bench/gpu/prepare.sh"
    pack_program "$out/bench/dnn/bench_dnn_device" "$folder"
    "$python" "$root/bench/dnn/models.py" "$folder/models"
    cp "$root/bench/dnn/run.sh" "$folder"
    if [[ $2 == --device ]]; then
        bash "$folder/run.sh" "${@:3}"
    else
        echo "Copy $folder to the other machine, and there run: bash $folder/run.sh"
    fi
else
    "$python" -m pip install --quiet --disable-pip-version-check -r "$root/tools/requirements-bench.txt"
    build release minihalide_python
    PYTHONPATH+=:$out/python "$python" "$root/bench/dnn/main.py" "${@:2}"
fi
