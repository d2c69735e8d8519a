// OpenCV's functions, called by name. One entry point keeps the module small; minihalide._cv holds the signatures.
#include "minihalide/imgproc.hpp"

#include <nanobind/nanobind.h>

#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "bindings.hpp"

namespace mh::python {
namespace {

template <typename T>
struct As {};

// Each turns a Python value into one kind of argument.
int read(As<int>, nb::handle value) { return nb::cast<int>(value); }
bool read(As<bool>, nb::handle value) { return nb::cast<bool>(value); }
float read(As<float>, nb::handle value) { return nb::cast<float>(value); }
double read(As<double>, nb::handle value) { return nb::cast<double>(value); }
Image read(As<Image>, nb::handle value) { return value.is_none() ? Image() : nb::cast<const Image&>(value); }

Expr read(As<Expr>, nb::handle value) {
    if (nb::isinstance<nb::int_>(value)) return nb::cast<int>(value);
    return nb::cast<const Expr&>(value);
}

Pixel read(As<Pixel>, nb::handle value);

template <typename T>
std::vector<T> read(As<std::vector<T>>, nb::handle values) {
    std::vector<T> result;
    for (const nb::handle value : values) result.push_back(read(As<T>(), value));
    return result;
}

Pixel read(As<Pixel>, nb::handle value) {
    if (nb::isinstance<nb::tuple>(value)) return Pixel(read(As<std::vector<Pixel>>(), value));
    if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
    return read(As<Expr>(), value);
}

Scalar read(As<Scalar>, nb::handle value) { return read(As<Pixel>(), value); }
Size read(As<Size>, nb::handle pair) { return {read(As<Expr>(), pair[0]), read(As<Expr>(), pair[1])}; }
WindowSize read(As<WindowSize>, nb::handle pair) { return {nb::cast<int>(pair[0]), nb::cast<int>(pair[1])}; }
Anchor read(As<Anchor>, nb::handle pair) { return {nb::cast<int>(pair[0]), nb::cast<int>(pair[1])}; }

ImageOperand read(As<ImageOperand>, nb::handle value) {
    if (nb::isinstance<Image>(value)) return read(As<Image>(), value);
    return read(As<Scalar>(), value);
}

// The number of rows, and all the values.
FilterKernel read(As<FilterKernel>, nb::handle pair) {
    if (pair.is_none()) return {};
    return FilterKernel(read(As<std::vector<double>>(), pair[1]), nb::cast<int>(pair[0]));
}

// Each adds one kind of result to a list.
void append(nb::list& results, const Image& image) { results.append(image.defined() ? nb::cast(image) : nb::none()); }

void append(nb::list& results, const std::vector<Image>& images) {
    for (const Image& image : images) append(results, image);
}

template <typename... Images>
void append(nb::list& results, const std::tuple<Images...>& images) {
    std::apply([&](const auto&... image) { (append(results, image), ...); }, images);
}

void append(nb::list& results, const FilterKernel& kernel) {
    for (const double value : kernel.values()) results.append(value);
}

// A function with its type erased. Those of one signature share their code.
class Function {
public:
    template <typename Result, typename... Parameters>
    Function(const char* name, Result (*function)(Parameters...))
        : name(name),
          arity_(sizeof...(Parameters) - 1),
          erased_(reinterpret_cast<Erased>(function)),
          call_([](Erased erased, const nb::tuple& arguments, nb::list& results) {
              call(reinterpret_cast<Result (*)(Parameters...)>(erased), arguments, results,
                   std::make_index_sequence<sizeof...(Parameters) - 1>());
          }) {}

    bool accepts(const char* wanted, size_t count) const { return count == arity_ && std::strcmp(name, wanted) == 0; }

    nb::list operator()(const nb::tuple& arguments) const {
        nb::list results;
        call_(erased_, arguments, results);
        return results;
    }

    const char* name;

private:
    using Erased = void (*)();

    // The last parameter is the place of the call, which Python adds to the message itself.
    template <typename Result, typename... Parameters, size_t... I>
    static void call(Result (*function)(Parameters...), const nb::tuple& arguments, nb::list& results,
                     std::index_sequence<I...>) {
        using Types = std::tuple<std::decay_t<Parameters>...>;
        append(results, function(read(As<std::tuple_element_t<I, Types>>(), arguments[I])..., SourceLocation{}));
    }

    size_t arity_;
    Erased erased_;
    void (*call_)(Erased, const nb::tuple&, nb::list&);
};

// Overloads of one name differ in their number of arguments.
const std::vector<Function>& functions() {
    using In = const Image&;
    using Number = const Scalar&;
    // clang-format off
#define ONLY(name) {#name, mh::name}
#define OVERLOAD(name, ...) {#name, static_cast<Image (*)(__VA_ARGS__, SourceLocation)>(mh::name)}
    static const std::vector<Function> table = {
        ONLY(accumulate), ONLY(accumulateSquare), ONLY(accumulateProduct), ONLY(accumulateWeighted), ONLY(blendLinear),
        ONLY(add), ONLY(subtract), ONLY(multiply), ONLY(divide), ONLY(absdiff), ONLY(addWeighted), ONLY(scaleAdd),
        OVERLOAD(min, In, const ImageOperand&), OVERLOAD(max, In, const ImageOperand&),
        ONLY(compare), ONLY(inRange), ONLY(bitwise_and), ONLY(bitwise_or), ONLY(bitwise_xor), ONLY(bitwise_not),
        OVERLOAD(sqrt, In), OVERLOAD(exp, In), OVERLOAD(log, In), OVERLOAD(pow, In, double),
        ONLY(magnitude), ONLY(phase), ONLY(cartToPolar), ONLY(polarToCart), ONLY(transform),
        ONLY(convertScaleAbs), ONLY(convertTo), ONLY(LUT), ONLY(cvtColor), ONLY(blobFromImage),
        ONLY(split), ONLY(merge), ONLY(mixChannels), ONLY(extractChannel), ONLY(insertChannel),
        ONLY(flip), ONLY(rotate), ONLY(transpose), ONLY(copyMakeBorder), ONLY(copyTo),
        OVERLOAD(hconcat, const std::vector<Image>&), OVERLOAD(vconcat, const std::vector<Image>&),
        ONLY(GaussianBlur), ONLY(boxFilter), ONLY(blur), ONLY(medianBlur), ONLY(bilateralFilter),
        ONLY(filter2D), ONLY(sepFilter2D), ONLY(Sobel), ONLY(Scharr), ONLY(Laplacian), ONLY(pyrDown), ONLY(pyrUp),
        ONLY(getStructuringElement), ONLY(erode), ONLY(dilate), ONLY(morphologyEx),
        ONLY(resize), ONLY(remap), ONLY(warpAffine), ONLY(warpPerspective),
        ONLY(cornerHarris), ONLY(cornerMinEigenVal), ONLY(adaptiveThreshold), ONLY(distanceTransform),
        ONLY(matchTemplate), OVERLOAD(Canny, In, Number, Number, int, bool),
        {"Canny of derivatives", static_cast<Image (*)(In, In, Number, Number, bool, SourceLocation)>(Canny)},
        OVERLOAD(sum, In), ONLY(mean), ONLY(meanStdDev), ONLY(countNonZero), ONLY(minMaxLoc),
        OVERLOAD(norm, In, int, In), OVERLOAD(norm, In, In, int, In), ONLY(normalize), ONLY(reduce),
        ONLY(integral), ONLY(integral2), ONLY(integral3), ONLY(calcHist), ONLY(equalizeHist), ONLY(CLAHE),
        ONLY(threshold), ONLY(thresholdLevel),
    };
#undef ONLY
#undef OVERLOAD
    // clang-format on
    return table;
}

nb::list call_by_name(const char* name, const nb::tuple& arguments) {
    for (const Function& function : functions()) {
        if (function.accepts(name, arguments.size())) return function(arguments);
    }
    throw nb::key_error(name);
}

}  // namespace

void bind_imgproc(nb::module_& module) {
    module.def("imgproc", call_by_name, nb::arg("name"), nb::arg("arguments"),
               "The results of a function of <minihalide/imgproc.hpp>, given every one of its arguments.");
}

}  // namespace mh::python
