// Images, element by element: what the graph of a traced function is lowered to.
#include "minihalide/image.hpp"

#include "arrays.hpp"
#include "expr.hpp"
#include "minihalide/func.hpp"

namespace mh::python {
namespace {

bool differs_by_channel(const Expr& value) {
    return !Expr(Pixel{0, 1}.map([&](const Expr&) { return value; })[0]).same_as(value);
}

Expr element(const Image& image, nb::handle x, nb::handle y, nb::handle channel, int border) {
    const Image source = image.border(border);
    const Expr column = to_expr(x), row = to_expr(y), which = to_expr(channel);
    // Picking a channel of a Pixel would pick that channel of its coordinates too.
    const Expr value = image.channels() > 1 && (differs_by_channel(column) || differs_by_channel(row))
                           ? Expr(source.func()(column, row, clamp(which, 0, image.channels() - 1)))
                           : Expr(source(column, row)[which]);
    return cast(stored_type(image.depth()), value);
}

Image per_element(nb::handle width, nb::handle height, int channels, const nb::callable& formula, int line) {
    std::vector<Pixel> numbers;
    numbers.reserve(channels);
    for (int c = 0; c < channels; ++c) numbers.emplace_back(c);
    const auto pixel = [&](const Expr& x, const Expr& y) {
        bool is_half = false;
        const Pixel value = Pixel(numbers).map([&](const Expr& c) {
            const Expr result = to_expr(formula(Expr(x), Expr(y), Expr(c)));
            is_half = result.type() == Float(16);
            return is_half ? cast<float>(result) : result;
        });
        return is_half ? saturate_cast(DEPTH_16F, value) : value;
    };
    return per_pixel({to_expr(width), to_expr(height)}, pixel, {nullptr, line});
}

}  // namespace

void bind_image(nb::module_& module) {
    nb::class_<Image>(module, "Image", "An image that is described, not stored.")
        .def_prop_ro("width", &Image::cols)
        .def_prop_ro("height", &Image::rows)
        .def_prop_ro("channels", &Image::channels)
        .def_prop_ro("dtype", [](const Image& image) { return to_dtype(stored_type(image.depth())); })
        .def("element", &element, nb::arg("x"), nb::arg("y"), nb::arg("channel"),
             nb::arg("border") = int{BORDER_REPLICATE}, "One value, at any coordinates.");
    module.def("per_element", &per_element, nb::arg("width"), nb::arg("height"), nb::arg("channels"),
               nb::arg("formula"), nb::arg("line") = 0, "The image whose values are formula(x, y, channel).");
    module.def(
        "require_equal",
        [](const Expr& a, const Expr& b) {
            require(a == b, {"the sizes ", a, " and ", b, " differ."});
        },
        "Makes each call check that two sizes are equal, which spares their images a border.");
}

}  // namespace mh::python
