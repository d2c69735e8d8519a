#include "api/pointwise.hpp"

#include <algorithm>
#include <utility>

#include "api/image_contents.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "support/bits.hpp"
#include "support/id_map.hpp"

namespace mh::api {
namespace {

/// How a function or an argument is used: at the place of the result's pixel, or in any other way.
enum Use : uint8_t { kInStep = 1, kOtherwise = 2 };

class Uses {
public:
    explicit Uses(const std::vector<ImageArgument>& arguments) : arguments_(arguments) {}

    uint8_t& of(const void* thing) { return uses_[bit_cast<uint64_t>(thing)]; }

    /// For a function that is used in step. False if it has to know its place.
    bool add_in_step(const graph::Function& function) {
        const graph::Stage& stage = function.stages[0];
        if (function.domain.size() != 3 || function.stages.size() > 1 || !stage.reads.empty()) return false;
        if (!add_range(function.domain[kX], kX) || !add_range(function.domain[kY], kY)) return false;
        const auto is_variable = [&](const graph::Expr& e, ImageDimension d) {
            return e->op == Op::Var && !e->domain && e->name == function.args[d];
        };
        const auto is_place = [&](const graph::Expr& e) { return is_variable(e, kX) || is_variable(e, kY); };
        for (const graph::Node* node : graph::post_order(stage.values)) {
            const std::vector<graph::Expr>& args = node->args;
            const bool is_in_step = (node->op == Op::Call || node->op == Op::Read) && args.size() == 3 &&
                                    is_variable(args[kX], kX) && is_variable(args[kY], kY);
            if (std::any_of(args.begin(), is_in_step ? args.begin() + 1 : args.end(), is_place)) return false;
            add(*node, is_in_step ? kInStep : kOtherwise);
        }
        return std::none_of(stage.values.begin(), stage.values.end(), is_place);
    }

    void add(const graph::Node& node, Use use) {
        if (node.function) of(node.function.get()) |= use;
        if (node.parameter) of(node.parameter.get()) |= use;
    }

private:
    /// False unless it is all of an argument or of its parent, which must then change its shape with the function.
    bool add_range(const graph::Range& range, ImageDimension d) {
        const graph::Node &min = *range.min, &extent = *range.extent;
        const auto is_field = [&](const graph::Node& node, const ImageArgument& image, graph::Field field) {
            return node.op == Op::Field && node.parameter.get() == image.buffer &&
                   node.value == graph::field_offset(d, field) - 1;
        };
        for (const ImageArgument& image : arguments_) {
            const bool is_own = graph::as_integer(range.min) == 0 && extent.op == Op::Param &&
                                extent.parameter.get() == (d == kX ? image.width : image.height);
            if (is_own || (is_field(min, image, graph::Field::Min) && is_field(extent, image, graph::Field::Extent))) {
                of(image.buffer) |= kInStep;
                return true;
            }
        }
        return false;
    }

    const std::vector<ImageArgument>& arguments_;
    IdMap<uint8_t> uses_;
};

}  // namespace

std::vector<uint8_t> pointwise_arguments(const graph::Pipeline& pipeline,
                                         const std::vector<graph::FunctionPtr>& functions,
                                         const std::vector<ImageArgument>& arguments) {
    Uses uses(arguments);
    for (const graph::Output& output : pipeline.outputs) uses.of(output.function.get()) = kInStep;
    for (size_t i = functions.size(); i-- > 0;) {
        const graph::Function& function = *functions[i];
        if (const uint8_t use = uses.of(&function); use & kInStep) {
            if (use != kInStep || !uses.add_in_step(function)) return {};
            continue;
        }
        for (const graph::Node* node : graph::post_order(graph::expressions_of(function))) uses.add(*node, kOtherwise);
    }

    std::vector<uint8_t> is_pointwise;
    for (const ImageArgument& image : arguments) {
        const uint8_t use = std::exchange(uses.of(image.buffer), 0);
        if ((use & kInStep) && (use != kInStep || uses.of(image.width) || uses.of(image.height))) return {};
        is_pointwise.push_back(use & kInStep);
    }
    // What is left is captured, and keeps its shape.
    for (const graph::ParameterPtr& parameter : pipeline.arguments) {
        if (uses.of(parameter.get()) & kInStep) return {};
    }
    return is_pointwise;
}

}  // namespace mh::api
