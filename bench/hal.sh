# OpenCV's calls with the HAL and without, in the OpenCV that the suite opencv builds. docs/opencv.md has the options.
# shellcheck disable=SC2034
hal_benchmark=("$@")
# shellcheck source=/dev/null
source "$root/tests/suites/opencv.sh" opencv hal
