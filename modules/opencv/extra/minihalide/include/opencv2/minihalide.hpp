// minihalide as a module of OpenCV: it takes InputArray and OutputArray, throws cv::Exception, and runs on OpenCV's
// threads.
#pragma once

#include <functional>
#include <minihalide/minihalide.hpp>
#include <minihalide/opencv/umat.hpp>

#include "opencv2/minihalide/functions.hpp"

namespace cv::mh {

using namespace ::mh;

namespace detail {

/// Runs `work` on OpenCV's threads, and raises any mh::Error as OpenCV's error at `where`.
CV_EXPORTS void run_as_opencv(const std::function<void()>& work, SourceLocation where);

/// An argument of a kernel, with the array that it views.
struct Input {
    explicit Input(InputArray array)
        : mat(array.isUMat() ? Mat() : array.getMat()),
          argument(array.isUMat() ? Argument(held.view(array.getUMat(), ACCESS_READ)) : Argument(mat)) {}
    explicit Input(const Argument& number) : argument(number) {}

    Mat mat;
    ArrayTraits<UMat>::Held held;
    Argument argument;
};

CV_EXPORTS void call(const DynamicKernel& kernel, std::initializer_list<Input> inputs,
                     std::initializer_list<const _OutputArray*> outputs, SourceLocation where);
CV_EXPORTS String explain(const DynamicKernel& kernel, std::initializer_list<Input> inputs, SourceLocation where);

template <typename Parameter>
using In = std::conditional_t<std::is_same_v<Parameter, Image>, InputArray, const Argument&>;
template <typename Result>
using Out = OutputArray;

template <typename Results, typename... Parameters>
class KernelCall : public KernelCall<std::tuple<Results>, Parameters...> {
protected:
    using KernelCall<std::tuple<Results>, Parameters...>::KernelCall;
};

template <typename... Results, typename... Parameters>
class KernelCall<std::tuple<Results...>, Parameters...> {
public:
    /// Takes the parameters in order, and then an output for each result. One that does not fit is created anew.
    void operator()(In<Parameters>... inputs, Out<Results>... outputs,
                    SourceLocation where = SourceLocation::here()) const {
        call(kernel_, {Input(inputs)...}, {&outputs...}, where);
    }

    /// The schedule, loop nest, lane widths and compile time for these arguments. Nothing is run.
    String explain(In<Parameters>... inputs, SourceLocation where = SourceLocation::here()) const {
        return detail::explain(kernel_, {Input(inputs)...}, where);
    }

protected:
    explicit KernelCall(DynamicKernel kernel) : kernel_(std::move(kernel)) {}

private:
    DynamicKernel kernel_;
};

}  // namespace detail

/// Gives `work()`, with whatever it does in minihalide on OpenCV's threads and failing with cv::Exception.
template <typename Work>
auto run(const Work& work, SourceLocation where = SourceLocation::here()) {
    if constexpr (std::is_void_v<decltype(work())>) {
        detail::run_as_opencv(std::cref(work), where);
    } else {
        std::optional<decltype(work())> result;
        run([&] { result.emplace(work()); }, where);
        return std::move(*result);
    }
}

template <typename Signature>
class Kernel;

/// An mh::Kernel that is called as OpenCV's functions are: `kernel(src, 60, dst)`.
template <typename Result, typename... Parameters>
class Kernel<Result(Parameters...)> : public detail::KernelCall<Result, Parameters...> {
public:
    /// From a function over Images and Params.
    template <typename Body, typename = std::enable_if_t<std::is_invocable_v<Body&, Parameters...> &&
                                                         !std::is_base_of_v<DynamicKernel, Body>>>
    explicit Kernel(Body body, SourceLocation where = SourceLocation::here())
        : Kernel(::mh::Kernel<Result(Parameters...)>(std::move(body), where)) {}
    /// From a kernel, with its target, its schedule and its compiled code.
    explicit Kernel(const ::mh::Kernel<Result(Parameters...)>& kernel)
        : detail::KernelCall<Result, Parameters...>(kernel) {}
};

template <typename Body, typename = std::enable_if_t<!std::is_base_of_v<DynamicKernel, Body>>>
Kernel(Body, SourceLocation = {}) -> Kernel<typename ::mh::detail::SignatureOf<Body>::Type>;
template <typename Signature>
Kernel(Kernel<Signature>) -> Kernel<Signature>;
template <typename Signature>
Kernel(::mh::Kernel<Signature>) -> Kernel<Signature>;

}  // namespace cv::mh
