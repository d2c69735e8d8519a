# The tests that compare with OpenCV, against OpenCV 5: the one in OpenCV_DIR, or else conda-forge's.
need_test_tools
if [[ -z ${OpenCV_DIR:-} ]]; then
    prefix=$cache/opencv-5.0.0
    export OpenCV_DIR=$prefix/lib/cmake/opencv5
    if [[ ! -d $OpenCV_DIR ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "dev: micromamba is needed to install OpenCV 5. Install it (https://mamba.readthedocs.io)," \
                "or set OpenCV_DIR to the lib/cmake/opencv5 folder of your own." >&2
            exit 1
        fi
        echo "dev: installing OpenCV 5 in $prefix with micromamba"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge libopencv=5.0.0
    fi
fi
build dev opencv_test
run_tests -R '^opencv\.' "${@:2}"
