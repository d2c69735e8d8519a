// Kernels: functions over Images that are compiled when first called, and called with arrays and numbers.
#pragma once

#include <optional>
#include <tuple>
#include <utility>

#include "minihalide/buffer_traits.hpp"
#include "minihalide/dynamic_kernel.hpp"
#include "minihalide/param.hpp"

namespace mh {

struct TuneOptions;
struct Tuning;

namespace detail {

template <typename... Ts>
struct List {};

/// What a kernel's parameter of type P means.
template <typename P>
struct KernelParameter {
    static_assert(sizeof(P) == 0, "a Kernel's parameters are mh::Image and mh::Param<T>");
};
template <>
struct KernelParameter<Image> {
    using Passed = const Argument&;
    static Expr scalar(const Image&) { return {}; }
    static Image traced(const Image&, const Image& image) { return image; }
};
template <typename T>
struct KernelParameter<Param<T>> {
    using Passed = const Argument&;
    static Expr scalar(const Param<T>& own) { return own; }
    static Param<T> traced(const Param<T>& own, const Image&) { return own; }
};
template <typename P>
using Passed = typename KernelParameter<P>::Passed;

/// What a body's return type R means.
template <typename R>
struct KernelResult {
    static_assert(std::is_same_v<R, Image>, "a Kernel returns an mh::Image, or a std::tuple of them");
    static constexpr size_t kCount = 1;
    template <typename A>
    using Arrays = A;
    static std::vector<Image> images(const Image& image) { return {image}; }
};
template <typename... Images>
struct KernelResult<std::tuple<Images...>> {
    static_assert((std::is_same_v<Images, Image> && ...), "a Kernel returns an mh::Image, or a std::tuple of them");
    static constexpr size_t kCount = sizeof...(Images);
    template <typename A>
    using Arrays = std::tuple<std::conditional_t<true, A, Images>...>;
    static std::vector<Image> images(const std::tuple<Images...>& all) {
        return std::apply([](const Images&... each) { return std::vector<Image>{each...}; }, all);
    }
};

template <typename F, typename R, typename... Parameters>
class TypedBody final : public KernelBody {
public:
    explicit TypedBody(F body) : body_(std::move(body)) {}
    std::vector<Expr> parameters() const override {
        return std::apply(
            [](const Parameters&... own) { return std::vector<Expr>{KernelParameter<Parameters>::scalar(own)...}; },
            parameters_);
    }
    std::vector<Image> trace(const std::vector<Image>& images) override {
        return trace(images.data(), std::index_sequence_for<Parameters...>());
    }

private:
    template <size_t... I>
    std::vector<Image> trace([[maybe_unused]] const Image* images, std::index_sequence<I...>) {
        return KernelResult<R>::images(
            body_(KernelParameter<Parameters>::traced(std::get<I>(parameters_), images[I])...));
    }

    F body_;
    std::tuple<Parameters...> parameters_;
};

/// The view of an array that is written. The last argument is 0.
template <typename A, typename Held>
auto output_view(const A& array, Held& held, int) -> decltype(ArrayTraits<A>::output_view(array, held)) {
    return ArrayTraits<A>::output_view(array, held);
}
template <typename A, typename Held>
ImageView output_view(const A& array, Held& held, long) {
    return ArrayTraits<A>::view(array, held);
}

/// An array as a Destination. A new array takes its place only after the call, which may still be reading the old.
template <typename Reference>
class ArrayDestination final : public Destination {
    using Traits = ArrayTraits<std::decay_t<Reference>>;
    // As with OpenCV's OutputArray, a temporary or a const array is a view: new memory would reach nobody.
    static constexpr bool kIsVariable = std::is_same_v<Reference, std::decay_t<Reference>&>;

public:
    explicit ArrayDestination(std::remove_reference_t<Reference>& array) : array_(array) {
        view = output_view(array, held_, 0);
    }

    bool replace(const ImageShape& shape, SourceLocation where) override {
        if (!kIsVariable || !Traits::can_replace(array_, shape)) return false;
        view = output_view(fresh_.emplace(Traits::allocate(shape, where)), held_, 0);
        return true;
    }

    void commit() {
        if constexpr (kIsVariable) {
            if (fresh_) array_ = std::move(*fresh_);
        }
    }

private:
    std::remove_reference_t<Reference>& array_;
    std::optional<typename Traits::Result> fresh_;
    typename Traits::Held held_;
};

template <size_t N, typename... Destinations>
void call_into(const DynamicKernel& kernel, const Argument* const (&arguments)[N], SourceLocation where,
               Destinations&&... destinations) {
    Destination* const results[] = {&destinations...};
    // The arguments end in a null, so that a kernel without any still has an array.
    kernel.call(arguments, N - 1, results, sizeof...(destinations), where);
    (destinations.commit(), ...);
}

template <typename R, typename A, size_t N>
auto call_for_new(const DynamicKernel& kernel, const Argument* const (&arguments)[N], SourceLocation where) {
    typename KernelResult<R>::template Arrays<A> results;
    const auto fill = [&](auto&... each) { call_into(kernel, arguments, where, ArrayDestination<A&>(each)...); };
    if constexpr (std::is_same_v<R, Image>) {
        fill(results);
    } else {
        std::apply(fill, results);
    }
    return results;
}

/// A kernel with its outputs chosen.
template <typename KernelReference, typename Parameters, typename... Outputs>
struct BoundKernel;
template <typename KernelReference, typename... Parameters, typename... Outputs>
struct BoundKernel<KernelReference, List<Parameters...>, Outputs...> {
    KernelReference kernel;
    std::tuple<Outputs...> outputs;

    void operator()(Passed<Parameters>... arguments, SourceLocation where = SourceLocation::here()) const {
        const Argument* const all[] = {&arguments..., nullptr};
        std::apply([&](auto&... each) { call_into(kernel, all, where, ArrayDestination<Held<Outputs>>(each)...); },
                   outputs);
    }

private:
    template <typename Output>
    using Held = std::conditional_t<std::is_reference_v<Output>, Output, const Output&>;
};

// The call operator. The results' kind is deduced from the first image alone, so that `where` can follow the rest.
template <typename R, typename Scalars, typename... Rest>
class KernelCall;

template <typename R, typename... Scalars>
class KernelCall<R, List<Scalars...>> : public DynamicKernel {
public:
    using DynamicKernel::DynamicKernel;
    auto operator()(Passed<Scalars>... scalars, SourceLocation where = SourceLocation::here()) const {
        const Argument* const all[] = {&scalars..., nullptr};
        return call_for_new<R, Buffer<>>(*this, all, where);
    }
};

template <typename R, typename... Scalars, typename T, typename... Rest>
class KernelCall<R, List<Scalars...>, Param<T>, Rest...> : public KernelCall<R, List<Scalars..., Param<T>>, Rest...> {
public:
    using KernelCall<R, List<Scalars..., Param<T>>, Rest...>::KernelCall;
};

template <typename R, typename... Scalars, typename... Rest>
class KernelCall<R, List<Scalars...>, Image, Rest...> : public DynamicKernel {
public:
    using DynamicKernel::DynamicKernel;
    template <typename A, typename Traits = ArrayTraits<A>, typename Result = typename Traits::Result>
    auto operator()(Passed<Scalars>... scalars, const A& first_image, Passed<Rest>... rest,
                    SourceLocation where = SourceLocation::here()) const {
        typename Traits::Held held;
        const Argument image(Traits::view(first_image, held));
        const Argument* const all[] = {&scalars..., &image, &rest..., nullptr};
        return call_for_new<R, Result>(*this, all, where);
    }
};

template <typename F>
struct SignatureOf : SignatureOf<decltype(&F::operator())> {};
template <typename R, typename... Parameters>
struct SignatureOf<R (*)(Parameters...)> {
    using Type = R(std::decay_t<Parameters>...);
};
template <typename R, typename F, typename... Parameters>
struct SignatureOf<R (F::*)(Parameters...)> : SignatureOf<R (*)(Parameters...)> {};
template <typename R, typename F, typename... Parameters>
struct SignatureOf<R (F::*)(Parameters...) const> : SignatureOf<R (*)(Parameters...)> {};

}  // namespace detail

template <typename Signature>
class Kernel;

/// A function from Images and Params to an Image or a std::tuple of them, fused into one compiled pipeline.
///
/// `kernel(arguments...)` takes an array for each Image and a number for each Param, and returns new arrays of the
/// first image's kind. Copies share their compiled code, and may be called from many threads at once.
template <typename R, typename... Parameters>
class Kernel<R(Parameters...)> : public detail::KernelCall<R, detail::List<>, Parameters...> {
    using Base = detail::KernelCall<R, detail::List<>, Parameters...>;
    template <typename KernelReference, typename... Outputs>
    using Bound = std::enable_if_t<sizeof...(Outputs) == detail::KernelResult<R>::kCount,
                                   detail::BoundKernel<KernelReference, detail::List<Parameters...>, Outputs...>>;

public:
    /// Keeps the body, and calls it once for each combination of depths and channel counts that it meets.
    template <typename F, typename = std::enable_if_t<!std::is_base_of_v<DynamicKernel, F>>>
    explicit Kernel(F body, SourceLocation where = SourceLocation::here())
        : Base(std::make_unique<detail::TypedBody<F, R, Parameters...>>(std::move(body)), where) {}

    /// `into(outputs...)(arguments...)` writes to arrays, which may be inputs too, and replaces any that does not fit.
    template <typename... Outputs>
    Bound<const DynamicKernel&, Outputs...> into(Outputs&&... outputs) const& {
        return {*this, {std::forward<Outputs>(outputs)...}};
    }
    template <typename... Outputs>
    Bound<DynamicKernel, Outputs...> into(Outputs&&... outputs) && {
        return {std::move(*this), {std::forward<Outputs>(outputs)...}};
    }

    /// The same kernel on another target, such as "avx2". Without one, here or in MH_TARGET, a call runs on OpenCL if
    /// any of its arrays is on a device.
    Kernel on(const Target& target) const {
        Kernel copy = *this;
        static_cast<DynamicKernel&>(copy) = DynamicKernel::on(target);
        return copy;
    }
    Kernel on(const std::string& target, SourceLocation where = SourceLocation::here()) const {
        return on(Target(target, where));
    }

    /// The schedule, loop nest, lane widths, slow paths and compile time for these arguments. Nothing is run.
    std::string explain(detail::Passed<Parameters>... arguments, SourceLocation where = SourceLocation::here()) const {
        const Argument* const all[] = {&arguments..., nullptr};
        return DynamicKernel::explain(all, sizeof...(arguments), where);
    }

    /// Times other schedules on these arguments, and keeps the fastest. <minihalide/tuning.hpp> defines it.
    template <typename Options = TuneOptions>
    Tuning tune(detail::Passed<Parameters>... arguments, const Options& options = {},
                SourceLocation where = SourceLocation::here());
};

template <typename F, typename = std::enable_if_t<!std::is_base_of_v<DynamicKernel, F>>>
Kernel(F, SourceLocation = {}) -> Kernel<typename detail::SignatureOf<F>::Type>;

}  // namespace mh
