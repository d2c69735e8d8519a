// From a formula to an image's function, without the borders that its own coordinates cannot reach.
#include <atomic>

#include "api/definition.hpp"
#include "api/image_contents.hpp"
#include "api/pixel_access.hpp"
#include "api/trace.hpp"
#include "api/value_flow.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "support/error.hpp"

namespace mh {
namespace api {
namespace {

using detail::PixelAccess;

// One dimension of the function being defined.
struct Axis {
    /// The formula's own name for it, which no Var and no other formula has.
    std::string traced_name;
    graph::Expr variable;
    graph::Range range;
};

bool is_true(const graph::Expr& condition) { return graph::as_integer(condition) == 1; }

// Whether the node is is_inside() of the axis's variable, for a range that holds all of its values.
bool is_always_inside(const graph::Node& node, const Axis& axis) {
    const graph::Node &low = *node.args[0], &high = *node.args[1];
    if (low.op != Op::Le || high.op != Op::Lt) return false;
    if (low.args[1] != axis.variable || high.args[0] != axis.variable) return false;
    const graph::Expr &min = low.args[0], &end = high.args[1];
    if (graph::as_integer(min) == 0) return known_to_cover({min, end}, axis.range);
    return end->op == Op::Add && end->args[0] == min && known_to_cover({min, end->args[1]}, axis.range);
}

graph::Expr bind_node(const graph::Expr& node, const std::array<Axis, 3>& axes, SourceLocation where) {
    const std::vector<graph::Expr>& args = node->args;
    for (const Axis& axis : axes) {
        if (node->op == Op::Var && node->name == axis.traced_name) return axis.variable;
        if (node->op == Op::Wrap && args[0] == axis.variable && known_to_cover({args[1], args[2]}, axis.range)) {
            return axis.variable;
        }
        if (node->op == Op::And && is_always_inside(*node, axis)) return const_true().node();
    }
    if (node->op == Op::Var && node->name[0] == '$') {
        fail(where, "the formula of per_pixel uses a Local or a coordinate of another per_pixel. Return that value ",
             "there, and read the Image here.");
    }
    if (node->op == Op::Var) {
        fail(where, "the formula of per_pixel uses the variable '", node->name,
             "', but may use only the x and y that it is given.");
    }
    if (node->op == Op::And && node->type.is_bool()) {
        if (is_true(args[0])) return args[1];
        if (is_true(args[1])) return args[0];
    }
    return node->op == Op::Select && is_true(args[0]) ? args[1] : node;
}

Expr checked_extent(const Expr& extent, const char* name, SourceLocation where) {
    const Type type = extent.type(where);
    if (type.is_float() || type.is_bool()) {
        fail(where, "an image's ", name, " must be an integer, but is ", type, ". Round it with saturate_cast<int>.");
    }
    if (!graph::depends_on_arguments_alone(extent.node())) {
        fail(where, "an image's ", name, " may depend only on sizes and scalar arguments, not on pixels or variables.");
    }
    Expr result = type == Int(32) ? extent : saturating_cast<int>(extent);
    const graph::ParameterPtr& parameter = result.node()->parameter;
    if (result.node()->op != Op::Param || parameter->lowest < 1 || parameter->highest > graph::kMaxCoordinate) {
        constexpr int kLargest = graph::kMaxCoordinate;
        require(result >= 1 && result <= kLargest,
                {"an image's ", name, " is ", extent, ", but must be from 1 to ", kLargest, "."}, where);
    }
    return result;
}

Image computed_image(const Size& size, const graph::Range& columns, const graph::Range& rows, bool has_parent,
                     PixelFormula formula, SourceLocation where) {
    require_outside_procedure(where);
    const DefinedPixels pixels = define_pixels(concat("line", where.line), columns, rows, formula, where);
    return ImageContents::to_image(
        {size, pixels.channels, pixels.depth, columns, rows, has_parent, nullptr, {pixels.function}});
}

}  // namespace

graph::Range range_of(const Expr& extent) { return {Expr(0).node(), extent.node()}; }

Expr is_inside(const Expr& coordinate, const graph::Range& range) {
    const graph::Expr end =
        graph::as_integer(range.min) == 0 ? range.extent : graph::make(Op::Add, Int(32), {range.min, range.extent});
    return Expr(graph::make(Op::And, Bool(),
                            {graph::make(Op::Le, Bool(), {range.min, coordinate.node()}),
                             graph::make(Op::Lt, Bool(), {coordinate.node(), end})}));
}

DefinedPixels define_pixels(const std::string& name, const graph::Range& columns, const graph::Range& rows,
                            PixelFormula formula, SourceLocation where) {
    static std::atomic<int64_t> formula_count{0};
    const int64_t id = ++formula_count;
    const std::string x = concat("$x", id), y = concat("$y", id);
    const ScopedLocation location(where);
    ValueFlow flow(truth_value(true));
    const Pixel pixel = flow.finish(formula(Expr(graph::variable(x)), Expr(graph::variable(y))), where);

    const std::array<Axis, 3> axes = {{
        {PixelAccess::channel_variable()->name, graph::variable("c"), range_of(pixel.channels())},
        {x, graph::variable("x"), columns},
        {y, graph::variable("y"), rows},
    }};
    graph::Rewriter bind([&](const graph::Expr& node) { return bind_node(node, axes, where); });
    graph::FunctionPtr function = new_function(name);
    define(function, {axes[kChannel].variable, axes[kX].variable, axes[kY].variable},
           {bind(PixelAccess::formula(PixelAccess::stored(pixel), where).node())}, Contraction::Off, where);
    function->domain = {axes[kChannel].range, columns, rows};
    return {function, pixel.channels(), PixelAccess::depth(pixel, where)};
}

}  // namespace api

Image per_pixel(const Size& size, PixelFormula formula, SourceLocation where) {
    const Size checked{api::checked_extent(size.width, "width", where),
                       api::checked_extent(size.height, "height", where)};
    return api::computed_image(checked, api::range_of(checked.width), api::range_of(checked.height), false, formula,
                               where);
}

Image per_pixel_with_parent(const Image& like, PixelFormula formula, SourceLocation where) {
    const api::ImageContents& contents = api::ImageContents::of(like, where);
    return api::computed_image(contents.size, contents.columns, contents.rows, contents.has_parent, formula, where);
}

}  // namespace mh
