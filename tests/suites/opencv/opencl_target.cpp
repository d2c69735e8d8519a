// Preloaded into OpenCV's tests, this makes them run the Halide backend on DNN_TARGET_OPENCL. OpenCV lists that target
// only if it has OpenCL itself, though the backend uses none of OpenCV's.
#include <opencv2/dnn.hpp>

namespace cv::dnn {
CV__DNN_INLINE_NS_BEGIN

std::vector<Target> getAvailableTargets(Backend backend) {
    if (backend == DNN_BACKEND_HALIDE) return {DNN_TARGET_OPENCL};
    return {};
}

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn
