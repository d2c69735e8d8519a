#include "api/rewrites.hpp"

#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"

namespace mh::api {
namespace {

using graph::Expr;
using graph::Stage;

void for_each_case(std::vector<Stage>& stages, const std::function<void(Stage&)>& edit) {
    for (Stage& stage : stages) {
        edit(stage);
        for_each_case(stage.specializations, edit);
    }
}

void rewrite_all(graph::Pipeline& pipeline, std::function<Expr(const Expr&)> rule) {
    graph::Rewriter rewriter(std::move(rule));
    for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline)) {
        for_each_case(function->stages, [&](Stage& stage) { graph::rewrite(stage, rewriter); });
    }
}

}  // namespace

void part_products(graph::Pipeline& snapshot) {
    rewrite_all(snapshot, [](const Expr& node) {
        if (!node->is_contracted) return node;
        const Expr product = graph::make(Op::Mul, node->type, {node->args[0], node->args[1]});
        return graph::make(Op::Add, node->type, {product, node->args[2]});
    });
}

bool has_independent_values(const graph::Function& function) {
    return function.stages.size() == 1 && function.stages[0].reads.empty() && !function.stages[0].external;
}

void drop_unstored_values(graph::Pipeline& snapshot) {
    for (const graph::Output& output : snapshot.outputs) {
        const size_t count = output.buffers.size();
        output.function->types.resize(count);
        for_each_case(output.function->stages, [&](Stage& stage) {
            if (stage.values.size() > count) stage.values.resize(count);
        });
    }
}

void clamp_reads(graph::Pipeline& snapshot, const std::vector<BufferDimension>& dimensions) {
    rewrite_all(snapshot, [&](const Expr& node) {
        if (node->op != Op::Read) return node;
        std::vector<Expr> coordinates = node->args;
        for (const auto& [argument, d] : dimensions) {
            const graph::ParameterPtr& buffer = snapshot.arguments[argument];
            if (buffer != node->parameter) continue;
            const graph::Range held{graph::field(buffer, d, graph::Field::Min),
                                    graph::field(buffer, d, graph::Field::Extent)};
            coordinates[d] = graph::wrap(coordinates[d], held, Border::Clamp);
        }
        return graph::with_args(*node, std::move(coordinates));
    });
}

}  // namespace mh::api
