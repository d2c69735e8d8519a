# The tests that compare with OpenCV, against OpenCV 5: the one in OpenCV_DIR, or else conda-forge's.
need_test_tools
if [[ -z ${OpenCV_DIR:-} ]]; then
    need_opencv5 || refuse "set OpenCV_DIR to the lib/cmake/opencv5 folder of your own OpenCV 5"
    export OpenCV_DIR=$opencv5/lib/cmake/opencv5
fi
build dev hal_test opencv_test opencv_module_test opencv_module_sample pipelines_test
run_tests -R '^(hal|opencv|opencv_module|pipelines)\.' "${@:2}"
