// Kernels on cv::UMat, for OpenCV 4 and 5.
#pragma once

#include <opencv2/core/ocl.hpp>

#include "minihalide/opencv/mat.hpp"

namespace mh {

/// A cv::UMat is used where it lies, on this thread's OpenCV queue. It is mapped to the host if OpenCV has OpenCL off,
/// or while a cv::Mat of it is alive. A region of interest sees its parent.
template <>
struct ArrayTraits<cv::UMat> {
    using Result = cv::UMat;

    /// Keeps a UMat alive, and mapped if it must be.
    class Held {
    public:
        Held() = default;
        Held(const Held&) = delete;
        Held& operator=(const Held&) = delete;
        ~Held() {
            // The memory of a Mat's getUMat() is the Mat's, which may be freed as soon as we return.
            if (owner_.u && owner_.u->tempUMat() && !mapped_.data) cv::ocl::finish();
        }

        /// Lets go of any earlier one.
        ImageView view(const cv::UMat& umat, cv::AccessFlag access) {
            mapped_.release();
            owner_ = umat;
            ImageView view;
            if (umat.dims > 2) view.wrong_rank = umat.dims;
            if (umat.dims > 2 || umat.empty()) return view;
            if (!umat.u->handle || umat.u->refcount != 0 || !cv::ocl::useOpenCL()) {
                mapped_ = umat.getMat(access);
                return ArrayTraits<cv::Mat>::view(mapped_);
            }
            view.set_place(
                {umat.handle(access), cv::ocl::Queue::getDefault().ptr(), static_cast<int64_t>(umat.offset)});
            detail::describe_mat(umat, static_cast<int64_t>(umat.u->size), view);
            return view;
        }

    private:
        cv::UMat owner_;
        cv::Mat mapped_;
    };

    static ImageView view(const cv::UMat& umat, Held& held) { return held.view(umat, cv::ACCESS_READ); }
    static ImageView output_view(const cv::UMat& umat, Held& held) { return held.view(umat, cv::ACCESS_RW); }
    static bool can_replace(const cv::UMat&, const ImageShape&) { return true; }
    static cv::UMat allocate(const ImageShape& shape, SourceLocation where) {
        return cv::UMat(shape.height, shape.width, ArrayTraits<cv::Mat>::type(shape, where));
    }
};

}  // namespace mh
