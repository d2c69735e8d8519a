// Control flow and stores, for minihalide._control. A block takes its body as a function, so none outlives its trace.
#include "minihalide/control.hpp"

#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "expr.hpp"

namespace mh::python {
namespace {

using detail::Block;

// It only keeps these names apart from the Func level's.
struct Control {};

void branch(const Expr& condition, const nb::callable& if_true, const nb::callable& if_false) {
    for (Block block(Block::If, condition); block.next();) block.is_first_arm() ? if_true() : if_false();
}

void repeat(const nb::callable& condition, const nb::callable& body) {
    for (Block block(Block::While); block.next() && block.test(to_expr(condition()));) body();
}

void count(const Expr& begin, const Expr& end, bool is_parallel, const nb::callable& body) {
    for (Block block(is_parallel ? Block::ParallelFor : Block::For, begin, end); block.next(); block.in_body = false) {
        body(Expr(block.counter()));
    }
}

Image pixels(const Expr& width, const Expr& height, const nb::callable& formula, int line) {
    const auto pixel = [&](const Expr& x, const Expr& y) {
        std::vector<Pixel> channels;
        for (const nb::handle channel : formula(Expr(x), Expr(y))) channels.emplace_back(to_expr(channel));
        return Pixel(channels);
    };
    return per_pixel({width, height}, pixel, {nullptr, line});
}

// Stores to the result do not reach the original.
Image with_border(const Image& image, int border, const std::vector<Expr>& values) {
    const std::vector<Pixel> channels(values.begin(), values.end());
    return Image(image).border(border | BORDER_ISOLATED, Scalar(Pixel(channels)));
}

}  // namespace

void bind_control(nb::module_& module) {
    nb::class_<Control> control(module, "control", "What minihalide._control traces its statements with.");
    nb::class_<DynamicLocal>(control, "Local", "A variable that blocks can change. It starts at zero.")
        .def("__init__", [](DynamicLocal* self, nb::handle type) { new (self) DynamicLocal(to_type(type), 0); })
        .def("read", [](const DynamicLocal& self) { return Expr(self); })
        .def("assign", [](DynamicLocal& self, const Expr& value) { self = value; });
    control.def_static("branch", &branch);
    control.def_static("repeat", &repeat);
    control.def_static("count", &count);
    control.def_static("leave", [] { detail::break_loop(); });
    control.def_static("pixels", &pixels);
    control.def_static("with_border", &with_border);
    control.def_static("saturate",
                       [](nb::handle type, const Expr& value) { return Expr(saturate_cast(to_type(type), value)); });
    control.def_static(
        "load", [](const Image& image, const Expr& x, const Expr& y, const Expr& c) { return Expr(image(x, y)[c]); });
    control.def_static("store", [](const Image& image, const Expr& x, const Expr& y, const Expr& c, const Expr& value) {
        image(x, y)[c] = value;
    });
}

}  // namespace mh::python
