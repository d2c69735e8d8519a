// Calls a function over Images at once on OpenCV's arrays, through a cache of kernels.
//
// Each argument either shapes the code, and is part of the cache's key, or is passed to the kernel when it runs. Plain
// numbers, vectors, sizes and points shape the code; arrays, Number, Whole and the wrappers below are passed.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <forward_list>
#include <functional>

#include "minihalide/image_operators.hpp"
#include "minihalide/imgproc/filter_kernel.hpp"
#include "minihalide/opencv/kernel_cache.hpp"
#include "minihalide/opencv/umat.hpp"

namespace mh {
namespace at_once {

/// An array that may be absent.
struct Optional {
    const cv::_InputArray& array;
};
/// A list of arrays.
struct Several {
    const cv::_InputArray& arrays;
};
/// A filter's weights, which shape the code.
struct Weights {
    const cv::_InputArray& array;
};
/// A small matrix of numbers, of which only the size shapes the code.
struct Rows {
    const cv::_InputArray& array;
};
/// A size, which is compiled in only where it is {0, 0}.
struct Extent {
    cv::Size size;
};
/// A value for each of so many channels, which is compiled in only where all are the usual one.
struct PerChannel {
    cv::Scalar values;
    int channels;
    double usual = NAN;
};
/// One side of an element-wise function: a scalar for so many channels, or with none, an array.
struct Side {
    const cv::_InputArray& array;
    int channels;
};

/// As `array.kind() == kind`, which is a call into OpenCV's library.
inline bool is_kind(cv::InputArray array, int kind) { return (array.getFlags() & cv::_InputArray::KIND_MASK) == kind; }

/// The array itself if it is a cv::Mat, or else null.
inline const cv::Mat* as_mat(cv::InputArray array) {
    return is_kind(array, cv::_InputArray::MAT) ? static_cast<const cv::Mat*>(array.getObj()) : nullptr;
}

/// The same for a cv::UMat.
inline const cv::UMat* as_umat(cv::InputArray array) {
    return is_kind(array, cv::_InputArray::UMAT) ? static_cast<const cv::UMat*>(array.getObj()) : nullptr;
}

/// What must outlive a call: the arrays that are not a cv::Mat, and the memory of outputs that have been replaced.
struct Kept {
    /// A view of any array, which is valid while this lives.
    ImageView view(cv::InputArray array, cv::AccessFlag access) {
        const cv::Mat* mat = as_mat(array);
        if (const cv::UMat* umat = mat ? nullptr : as_umat(array)) return umats.emplace_front().view(*umat, access);
        return ArrayTraits<cv::Mat>::view(mat ? *mat : mats.emplace_back(array.getMat()));
    }

    std::forward_list<ArrayTraits<cv::UMat>::Held> umats;
    std::vector<cv::Mat> mats;
};

/// Whether it is a double, a cv::Scalar or a short cv::Vec. As in OpenCV, the last is an array beside one of its shape.
inline bool is_scalar(cv::InputArray array, cv::InputArray other) {
    if (!is_kind(array, cv::_InputArray::MATX) || CV_MAT_CN(array.getFlags()) != 1) return false;
    const cv::Size size = array.getSz();
    if (size == cv::Size(1, 1) || size == cv::Size(1, 4)) return true;
    return size.area() <= 4 && size != cv::Size(2, 2) && (other.channels() != 1 || other.size() != size);
}

/// The arrays of a list. A lone cv::Mat is a list of one.
inline std::vector<cv::Mat> listed(cv::InputArrayOfArrays arrays) {
    if (arrays.isMat()) return {arrays.getMat()};
    std::vector<cv::Mat> mats;
    arrays.getMatVector(mats);
    return mats;
}

/// The same for a std::vector<cv::UMat> or a lone cv::UMat, with nothing mapped; empty for any other.
inline std::vector<cv::UMat> listed_umats(cv::InputArrayOfArrays arrays) {
    std::vector<cv::UMat> umats;
    if (arrays.isUMatVector() || arrays.isUMat()) arrays.getUMatVector(umats);
    return umats;
}

/// `array`, as the operand beside `other`.
inline Side beside(cv::InputArray array, cv::InputArray other) {
    return {array, is_scalar(array, other) ? other.channels() : 0};
}

/// Where the calls of this thread describe their kernels, if anywhere.
inline thread_local std::string* explanation = nullptr;

using Outputs = std::initializer_list<const cv::_OutputArray*>;

/// An OutputArray as a Destination. One that is not needed gets memory that nobody sees.
class ArrayOutput final : public Destination {
public:
    /// What must outlive the call is added to `kept`.
    ArrayOutput(const cv::_OutputArray& array, Kept& kept) : array_(array), kept_(kept) {
        view = kept.view(array, cv::ACCESS_RW);
    }

    bool replace(const ImageShape& shape, SourceLocation where) override {
        const int type = ArrayTraits<cv::Mat>::type(shape, where);
        if (array_.fixedSize() || (array_.fixedType() && array_.type() != type)) return false;
        // The old memory may be an input's.
        if (const cv::Mat* old = as_mat(array_); old && old->data) kept_.mats.push_back(*old);
        if (array_.needed()) array_.create(shape.height, shape.width, type);
        if (as_umat(array_)) {
            view = kept_.view(array_, cv::ACCESS_RW);
            return true;
        }
        cv::Mat mat = array_.needed() ? array_.getMat() : cv::Mat(shape.height, shape.width, type);
        // A std::vector is a row, whichever way it was asked for.
        if (mat.rows != shape.height) mat = mat.reshape(0, shape.height);
        view = ArrayTraits<cv::Mat>::view(mat);
        if (!as_mat(array_)) kept_.mats.push_back(std::move(mat));
        return true;
    }

private:
    const cv::_OutputArray& array_;
    Kept& kept_;
};

/// One call. `add` takes each argument; if no kernel is cached, `read` then gives each one's symbolic form, in order.
class Call : private CachedCall {
public:
    explicit Call(SourceLocation where) : where_(where) {}

    void add(double fixed) { std::memcpy(&key_.add(), &fixed, sizeof fixed); }
    static double read(double fixed) { return fixed; }
    static int read(int fixed) { return fixed; }
    static bool read(bool fixed) { return fixed; }

    void add(const cv::Size& fixed) {
        add(fixed.width);
        add(fixed.height);
    }
    static cv::Size read(const cv::Size& fixed) { return fixed; }

    void add(const cv::Point& fixed) { add(cv::Size(fixed)); }
    static cv::Point read(const cv::Point& fixed) { return fixed; }

    template <typename T>
    void add(const std::vector<T>& fixed) {
        add(static_cast<double>(fixed.size()));
        for (const T& value : fixed) add(value);
    }
    template <typename T>
    static const std::vector<T>& read(const std::vector<T>& fixed) {
        return fixed;
    }

    // By its bytes, since converting a large one would take longer than filtering a small image.
    void add(Weights weights) {
        const cv::Mat mat = weights.array.getMat();
        add(mat.type());
        add(cv::Size(mat.cols, mat.rows));
        for (int y = 0; y < mat.rows; ++y) {
            const uint8_t *next = mat.ptr(y), *const end = next + mat.cols * mat.elemSize();
            for (; end - next >= 8; next += 8) std::memcpy(&key_.add(), next, 8);
            if (next < end) std::memcpy(&(key_.add() = 0), next, end - next);
        }
    }
    static FilterKernel read(Weights weights) { return {weights.array.getMat(), SourceLocation()}; }

    void add(Rows rows) {
        const FilterKernel matrix(rows.array.getMat(), where_);
        add(cv::Size(matrix.cols(), matrix.rows()));
        for (const double value : matrix.values()) arguments_.add(value);
    }
    std::vector<Pixel> read(Rows rows) {
        std::vector<Pixel> matrix(rows.array.rows()), row(rows.array.cols());
        for (Pixel& joined : matrix) {
            for (Pixel& value : row) value = next_number();
            joined = Pixel(row);
        }
        return matrix;
    }

    void add(cv::InputArray array) {
        const ImageView view = kept_.view(array, cv::ACCESS_READ);
        key_.add() = static_cast<uint64_t>(view.shape.channels) << 8 | view.shape.depth;
        arguments_.add(view);
    }
    Image read(cv::InputArray) { return next_image(); }

    void add(Optional optional) {
        if (note(!is_kind(optional.array, cv::_InputArray::NONE) && !optional.array.empty())) add(optional.array);
    }
    Image read(Optional optional) { return optional.array.empty() ? Image() : read(optional.array); }

    void add(Several several) {
        const std::vector<cv::UMat> umats = listed_umats(several.arrays);
        const std::vector<cv::Mat> mats = umats.empty() ? listed(several.arrays) : std::vector<cv::Mat>();
        add(static_cast<double>(umats.size() + mats.size()));
        for (const cv::UMat& umat : umats) add(cv::_InputArray(umat));
        for (const cv::Mat& mat : mats) add(cv::_InputArray(kept_.mats.emplace_back(mat)));
    }
    std::vector<Image> read(Several several) {
        const size_t umats = listed_umats(several.arrays).size();
        std::vector<Image> images(umats > 0 ? umats : listed(several.arrays).size());
        for (Image& image : images) image = read(several.arrays);
        return images;
    }

    void add(Whole whole) { arguments_.add(whole.value); }
    Expr read(Whole) { return next_number(); }

    void add(Number number) {
        if (note(number.value != number.usual)) arguments_.add(number.value);
    }
    Scalar read(Number number) { return number.value != number.usual ? Scalar(next_number()) : Scalar(number.usual); }

    void add(Extent extent) {
        if (!note(extent.size != cv::Size())) return;
        arguments_.add(extent.size.width);
        arguments_.add(extent.size.height);
    }
    Size read(Extent extent) { return extent.size != cv::Size() ? Size{next_number(), next_number()} : Size{0, 0}; }

    void add(const PerChannel& scalar) {
        const int count = passed_count(scalar);
        bool is_whole = true;
        for (const double value : scalar.values.val)
            is_whole &= std::abs(value) <= INT32_MAX && value == static_cast<int>(value);
        add(count);
        note(is_whole);
        for (int c = 0; c < count; ++c) {
            const double value = c < 4 ? scalar.values[c] : 0;
            is_whole ? arguments_.add(static_cast<int>(value)) : arguments_.add(value);
        }
    }
    Scalar read(const PerChannel& scalar) {
        std::vector<Pixel> values(passed_count(scalar));
        for (Pixel& value : values) value = next_number();
        return values.empty() ? Scalar(scalar.usual) : Scalar(Pixel(values));
    }

    void add(Side side) { note(side.channels > 0) ? add(scalar_of(side)) : add(side.array); }
    ImageOperand read(Side side) {
        return side.channels > 0 ? ImageOperand(read(scalar_of(side)), {}) : ImageOperand(read(side.array), {});
    }

    /// Makes one row of each image, if all are narrow, continuous and of one size.
    void join_short_rows() {
        constexpr int kShortRow = 16, kMostRows = 1 << 20;
        if (arguments_.size() == 0) return;
        const ImageShape first = arguments_.begin()->view.shape;
        if (first.width >= kShortRow || first.height > kMostRows) return;
        const auto fits = [&](const Argument& argument) {
            const ImageView& view = argument.view;
            return argument.kind != Argument::Kind::Image ||
                   (view.shape.width == first.width && view.shape.height == first.height && !view.memory &&
                    view.row_step == view.pixel_step * first.width);
        };
        if (!std::all_of(arguments_.begin(), arguments_.end(), fits)) return;
        for (Argument& argument : arguments_) {
            if (argument.kind != Argument::Kind::Image) continue;
            ImageView& view = argument.view;
            view.shape.width *= std::exchange(view.shape.height, 1);
            view.row_step *= first.height;
            view.left = view.top = view.right = view.bottom = 0;
        }
    }

    /// Runs the cached kernel for these arguments, or else the one that `trace` describes.
    void run(Cache& cache, const cv::_OutputArray* const* outputs, size_t output_count,
             const std::function<std::vector<Image>()>& trace) {
        add(static_cast<double>(output_count));
        ShortList<const Argument*, 16> arguments;
        for (const Argument& argument : arguments_) arguments.add(&argument);
        ShortList<ArrayOutput, 4> arrays;
        for (size_t i = 0; i < output_count; ++i) arrays.add(*outputs[i], kept_);
        ShortList<Destination*, 4> results;
        for (ArrayOutput& array : arrays) results.add(&array);

        std::shared_ptr<const DynamicKernel> holder;
        const DynamicKernel* kernel = cache.find(key_, holder);
        const bool is_new = !kernel;
        // A kernel serves calls from many lines, so it knows none, and its errors get theirs here.
        try {
            if (is_new) {
                holder = new_kernel(trace);
                kernel = holder.get();
            }
            const int count = static_cast<int>(arguments.size());
            if (explanation) *explanation += kernel->explain(arguments.begin(), count, {});
            kernel->call(arguments.begin(), count, results.begin(), static_cast<int>(output_count), {});
        } catch (const CompileError& error) {
            throw CompileError(error.what(), where_);
        } catch (const RuntimeError& error) {
            throw RuntimeError(error.what(), where_);
        } catch (const InternalError&) {
            throw;
        } catch (const Error& error) {
            throw Error(error.what(), where_);
        }
        if (is_new) cache.add(key_, std::move(holder));
    }

private:
    bool note(bool choice) {
        add(choice);
        return choice;
    }

    // One value for all channels makes faster code than one for each.
    static int passed_count(const PerChannel& scalar) {
        for (int c = 1; c < scalar.channels; ++c) {
            if ((c < 4 ? scalar.values[c] : 0) != scalar.values[0]) return scalar.channels;
        }
        return scalar.values[0] == scalar.usual ? 0 : 1;
    }

    static PerChannel scalar_of(Side side) {
        const cv::Size size = side.array.getSz();
        PerChannel scalar{{}, size.area() == 1 ? 1 : side.channels};
        if (CV_MAT_DEPTH(side.array.getFlags()) == CV_64F) {
            const auto* given = static_cast<const double*>(side.array.getObj());
            for (int c = 0; c < 4; ++c) scalar.values[c] = c < size.area() ? given[c] : 0;
        } else {
            cv::Mat values(size, CV_64F, scalar.values.val);
            side.array.getMat().convertTo(values, CV_64F);
        }
        return scalar;
    }

    SourceLocation where_;
    Kept kept_;
};

/// A formula's results. It is a constructor because only braces evaluate arguments in order.
struct Results {
    std::vector<Image> images;

    template <typename Formula, typename... Symbols>
    explicit Results(Formula formula, const Symbols&... symbols) : images(listed(formula(symbols...))) {}

private:
    static std::vector<Image> listed(const Image& image) { return {image}; }
    static std::vector<Image> listed(std::vector<Image> all) { return all; }
    template <typename... Images>
    static std::vector<Image> listed(const std::tuple<Images...>& all) {
        return detail::KernelResult<std::tuple<Images...>>::images(all);
    }
};

/// Marks a formula to which images are lists of pixels. Its first argument is an image, and its results are totals.
struct IgnoresShape {};
template <typename Formula>
struct Shapeless : Formula, IgnoresShape {
    explicit Shapeless(Formula formula) : Formula(formula) {}
};

/// Writes `formula(arguments...)` to a list of outputs. Each formula, which must capture nothing, has its own cache.
template <typename List, typename Formula, typename... Arguments>
void run(SourceLocation where, const List& outputs, Formula formula, const Arguments&... arguments) {
    static Cache cache;
    Call call(where);
    (call.add(arguments), ...);
    if constexpr (std::is_base_of_v<IgnoresShape, Formula>) call.join_short_rows();
    const auto trace = [&] { return Results{formula, call.read(arguments)...}.images; };
    call.run(cache, std::data(outputs), outputs.size(), std::cref(trace));
}

}  // namespace at_once

/// Runs `calls`, and gives the explain() of the kernel behind each function that it calls at once on arrays.
inline std::string explain_calls(const std::function<void()>& calls) {
    struct Listener {
        std::string text;
        std::string* outer = std::exchange(at_once::explanation, &text);
        ~Listener() { at_once::explanation = outer; }
    } listener;
    calls();
    return listener.text;
}

}  // namespace mh
