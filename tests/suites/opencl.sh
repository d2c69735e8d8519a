# The operations, control flow, images, OpenCV's functions and 1,000 random programs, on an OpenCL device.
need_test_tools
build release opencl_test ops_test control_test image_test opencv_test random_test
export MH_TEST_TARGETS=opencl
run_tests -R '^(opencl|ops|control|image)\.' "${@:2}"
MH_RANDOM_PIPELINES=${MH_RANDOM_PIPELINES:-334} run_tests -R '^random\.Random\.' --verbose "${@:2}"
MH_TARGET=opencl run_tests -R '^opencv\.' "${@:2}"
