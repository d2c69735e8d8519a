#include "minihalide/external.hpp"

#include <algorithm>

#include "api/definition.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "minihalide/func.hpp"
#include "minihalide/operators.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

/// What is known of a callback's buffer before the call.
struct Shape {
    std::string name;
    Type type;
    int dimensions;
};

/// Views of the buffers whose slots come next.
std::vector<Buffer<>> take_buffers(const std::vector<Shape>& shapes, const int64_t*& words) {
    std::vector<Buffer<>> buffers;
    for (const Shape& shape : shapes) {
        const void* data = bit_cast<const void*>(*words++);
        RawDimension dimensions[graph::kMaxDimensions];
        for (int d = 0; d < shape.dimensions; ++d, words += 3) {
            if (words[2] != static_cast<int32_t>(words[2]))
                fail({}, "a stride of '", shape.name, "' is too large for a Buffer. Compute it in tiles.");
            dimensions[d].min = static_cast<int32_t>(words[0]);
            dimensions[d].extent = static_cast<int32_t>(words[1]);
            dimensions[d].stride = static_cast<int32_t>(words[2]);
        }
        buffers.emplace_back(shape.type, data, shape.dimensions, dimensions, shape.name);
    }
    return buffers;
}

void add_reads(const ExternalInput& input, std::vector<graph::Expr>& reads, std::vector<Shape>& shapes,
               SourceLocation where) {
    const auto& [function, buffer] = input.source;
    if (function) api::require_defined(*function, "an input", where);
    const std::string& name = function ? function->name : buffer->name;
    const int rank = function ? static_cast<int>(function->args.size()) : buffer->dimensions;
    std::vector<Expr> corners[2];
    for (const Range& range : input.needs) {
        corners[0].push_back(range.min);
        corners[1].push_back(Operand(range.min, where) + range.extent - 1);
    }
    for (int i = 0; i < (function ? static_cast<int>(function->types.size()) : 1); ++i) {
        for (const std::vector<Expr>& corner : corners) {
            const std::vector<graph::Expr> point = api::to_coordinates(corner, name, rank, where);
            reads.push_back(function ? graph::call(function, point, i) : graph::read(buffer, point));
        }
        shapes.push_back({name, reads.back()->type, rank});
    }
}

}  // namespace

void Func::define_external(const std::vector<Type>& types, const std::vector<Var>& args,
                           const std::vector<ExternalInput>& inputs, ExternalCode code, SourceLocation where) {
    if (defined()) fail(where, "'", name(), "' has a definition already. Give define_external a new Func.");
    if (types.empty() || !code) fail(where, "define_external needs a type and a callable for '", name(), "'.");
    std::vector<graph::Expr> point, zeros, reads;
    std::vector<Shape> written, read;
    point.reserve(args.size());
    for (const Var& arg : args) point.push_back(Expr(arg).node());
    for (const Type type : types) {
        zeros.push_back(make_const(type, 0).node());
        written.push_back({name(), type, static_cast<int>(args.size())});
    }
    for (const ExternalInput& input : inputs) add_reads(input, reads, read, where);
    const graph::Node* stray = graph::find_node(reads, [&](const graph::Node& node) {
        const auto is_it = [&](const Var& arg) { return arg.name() == node.name; };
        return node.op == Op::Var && std::none_of(args.begin(), args.end(), is_it);
    });
    if (stray) {
        fail(where, "what '", name(), "' needs of an input depends on '", stray->name,
             "', which is none of its Vars. Give the range that it covers instead.");
    }
    const auto run = [written, read, code = std::move(code)](const int64_t* words, void*) {
        const std::vector<Buffer<>> outputs = take_buffers(written, words);
        code(take_buffers(read, words), outputs);
        return int64_t{0};
    };
    api::define(function(), point, zeros, api::Contraction::Off, where);
    for (const graph::Node* node : graph::post_order(reads)) {
        if (node->function) api::freeze(*node->function);
    }
    graph::Stage& stage = function()->stages[0];
    stage.external = std::make_shared<runtime::Callback>(runtime::Callback{name(), run});
    stage.reads = std::move(reads);
    api::freeze(*function());
}

}  // namespace mh
