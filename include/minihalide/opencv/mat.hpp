// Kernels on cv::Mat, for OpenCV 4 and 5. It is compiled against the user's headers, and passes on no type code,
// since the versions pack those differently.
#pragma once

#include <opencv2/core.hpp>

#include "minihalide/kernel.hpp"

namespace mh {

namespace detail {

/// Fills in all but the address of a cv::Mat or a cv::UMat, which lies in an array of so many bytes.
template <typename M>
void describe_mat(const M& mat, int64_t whole_bytes, ImageView& view) {
    view.shape = {mat.cols, mat.rows, mat.channels(), mat.depth()};
    view.channel_step = static_cast<int64_t>(mat.elemSize1());
    view.pixel_step = view.channel_step * mat.channels();
    view.row_step = view.pixel_step * mat.cols;
    // OpenCV 5's arrays of fewer dimensions are one row.
    if (mat.dims < 2) return;
    const int64_t row_bytes = view.row_step;
    view.row_step = static_cast<int64_t>(mat.step[0]);
    if (whole_bytes <= view.row_step * (mat.rows - 1) + row_bytes) return;
    cv::Size whole;
    cv::Point origin;
    mat.locateROI(whole, origin);
    view.left = origin.x;
    view.top = origin.y;
    view.right = whole.width - origin.x - mat.cols;
    view.bottom = whole.height - origin.y - mat.rows;
}

}  // namespace detail

/// A cv::Mat or a cv::Mat_ of any channel count and step is used where it lies. A region of interest sees its parent.
template <typename A>
struct ArrayTraits<A, std::enable_if_t<std::is_base_of_v<cv::Mat, A>>> {
    using Result = cv::Mat;
    using Held = NothingHeld;

    static ImageView view(const cv::Mat& mat, Held = {}) {
        ImageView view;
        if (mat.dims > 2) view.wrong_rank = mat.dims;
        if (mat.dims > 2 || !mat.data || mat.rows == 0 || mat.cols == 0) return view;
        view.data = mat.data;
        detail::describe_mat(mat, mat.dataend - mat.datastart, view);
        return view;
    }

    static bool can_replace(const A&, const ImageShape& shape) {
        if constexpr (std::is_same_v<A, cv::Mat>) {
            return true;
        } else {
            using Element = typename A::value_type;
            return shape.depth == cv::traits::Depth<Element>::value &&
                   shape.channels == cv::DataType<Element>::channels;
        }
    }

    static cv::Mat allocate(const ImageShape& shape, SourceLocation where) {
        return cv::Mat(shape.height, shape.width, type(shape, where));
    }

    /// OpenCV's code for the depth and the channels. Throws if it has none.
    static int type(const ImageShape& shape, SourceLocation where) {
        if (shape.depth >= CV_DEPTH_MAX || shape.channels > CV_CN_MAX) {
            throw Error("the result has " + std::to_string(shape.channels) + " channel(s) of " +
                            depth_name(shape.depth) +
                            ", which this OpenCV's cv::Mat cannot hold. Convert it, with saturate_cast for example.",
                        where);
        }
        return CV_MAKETYPE(shape.depth, shape.channels);
    }
};

/// An expression such as `cv::Mat::zeros(...)` is evaluated for the call.
template <>
struct ArrayTraits<cv::MatExpr> {
    using Result = cv::Mat;
    using Held = cv::Mat;

    static ImageView view(const cv::MatExpr& expression, cv::Mat& held) {
        held = expression;
        return ArrayTraits<cv::Mat>::view(held);
    }
};

}  // namespace mh
