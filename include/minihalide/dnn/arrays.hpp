// The arrays that a Net takes and gives. OpenCV's are only named here: their code is compiled where a program uses it,
// against that program's OpenCV.
#pragma once

#include <cstring>

#include "minihalide/buffer.hpp"
#include "minihalide/depth.hpp"

namespace cv {
class Mat;
class MatExpr;
class UMat;
}  // namespace cv

namespace mh::dnn {

struct Input;

/// A specialisation for the array type A has `Result`, `Input input(const A&)` and `Result result(Buffer<>, where)`.
template <typename A, typename = void>
struct ArrayKind {};

template <typename A>
using Result = typename ArrayKind<A>::Result;

/// One argument of a Net: any of those arrays, in any layout. It is copied only if it is not dense.
struct Input {
    /// How its dimensions become the tensor's axes.
    enum Form : uint8_t {
        /// Reversed: dimension 0 is the last axis.
        Exact,
        /// The same, but a matrix may also stand for a vector, a scalar, or planes that lie below one another.
        Planes,
        /// As Planes, from OpenCV, whose int32 and uint8 may stand for int64 and bool.
        Mat,
        /// As Mat, with dimension 0 for its channels.
        Interleaved
    };

    Input(Buffer<> elements, Form form) : elements(std::move(elements)), form(form) {}
    template <typename A, typename = Result<A>>
    Input(const A& array) : Input(ArrayKind<A>::input(array)) {}

    Buffer<> elements;
    Form form;
    /// What keeps the elements alive.
    std::shared_ptr<const void> owner;
};

/// A view of elements whose extents and steps in bytes are given with the outermost first.
MH_API Buffer<> view_of_axes(Type type, const void* data, const std::vector<int64_t>& extents,
                             const std::vector<int64_t>& steps);
/// As type_of_depth and depth_of, with float16 and bfloat16 as they are stored.
MH_API Type type_of_mat_depth(int depth);
MH_API int mat_depth_of(Type type);
/// For OpenCV 4: bool as uint8, bfloat16 as float32, and wide integers as int32. Throws if one does not fit.
MH_API Buffer<> in_old_depths(const Buffer<>& output, SourceLocation where);

template <typename T, int Dims>
struct ArrayKind<Buffer<T, Dims>> {
    using Result = Buffer<>;
    static Input input(const Buffer<T, Dims>& buffer) { return {buffer, Input::Planes}; }
    static Buffer<> result(const Buffer<>& output, SourceLocation) { return output; }
};

template <typename A>
struct ArrayKind<A, std::enable_if_t<std::is_base_of_v<cv::Mat, A> || std::is_same_v<A, cv::MatExpr>>> {
    // It depends on A, so that it need not be complete yet.
    using Result = std::conditional_t<true, cv::Mat, A>;

    static Input input(const Result& mat) {
        std::vector<int64_t> extents, steps;
        for (int axis = 0; axis < mat.dims; ++axis) {
            extents.push_back(mat.size[axis]);
            steps.push_back(static_cast<int64_t>(mat.step[axis]));
        }
        if (mat.channels() > 1) {
            extents.push_back(mat.channels());
            steps.push_back(static_cast<int64_t>(mat.elemSize1()));
        }
        if (mat.dims == 0 && !mat.data) return {Buffer<>(), Input::Mat};
        const Type type = type_of_mat_depth(mat.depth());
        Input input(view_of_axes(type, mat.data, extents, steps), mat.channels() > 1 ? Input::Interleaved : Input::Mat);
        input.owner = std::make_shared<Result>(mat);
        return input;
    }

    static Result result(const Buffer<>& given, SourceLocation where) {
        const bool is_old = Result(0, 0, DEPTH_64S).depth() != DEPTH_64S;
        const Buffer<> output = is_old ? in_old_depths(given, where) : given;
        std::vector<int> extents;
        for (int d = output.dimensions() - 1; d >= 0; --d) extents.push_back(output.extent(d));
        if (is_old && extents.empty()) extents = {1};
        Result mat(static_cast<int>(extents.size()), extents.data(), mat_depth_of(output.type()));
        if (output.size_in_bytes() > 0) std::memcpy(mat.data, output.as_const().data(), output.size_in_bytes());
        return mat;
    }
};

/// A cv::UMat passes through the host.
template <typename A>
struct ArrayKind<A, std::enable_if_t<std::is_same_v<A, cv::UMat>>> {
    using Result = A;
    using OnHost = ArrayKind<std::conditional_t<sizeof(A*) != 0, cv::Mat, A>>;

    static Input input(const A& array) {
        typename OnHost::Result mat;
        array.copyTo(mat);
        return OnHost::input(mat);
    }

    static A result(const Buffer<>& output, SourceLocation where) {
        A array;
        OnHost::result(output, where).copyTo(array);
        return array;
    }
};

}  // namespace mh::dnn
