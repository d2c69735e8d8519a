#include "lower/storage.hpp"

#include <numeric>

#include "ir/index.hpp"
#include "runtime/task.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::lower {
namespace {

using ir::Expr;
using ir::kIndex;

constexpr int64_t kMostPackedChannels = 16;
// The most lanes of a vector loop over pixels, and over the channels of pixels.
constexpr int64_t kPaddingSteps = 64, kPaddingElements = 192;
constexpr int64_t kAbsurd = int64_t{1} << 50;

}  // namespace

Expr saturating_product(Expr a, Expr b) {
    if (a->range.magnitude() * b->range.magnitude() <= kAbsurd) return a * b;
    const Expr estimate = cast(Float(64), a) * cast(Float(64), b);
    return select(less(estimate, kAbsurd), a * b, like(a, kAbsurd));
}

Expr Layout::offset(ir::Exprs coordinates) const {
    ir::Linear sum;
    for (size_t d = 0; d < coordinates.size(); ++d) {
        const Expr position = static_cast<int>(d) == folded ? coordinates[d] & fold_mask : coordinates[d] - mins[d];
        sum.add(position * strides[d], 1);
    }
    return sum.build(*base->builder);
}

Layout argument_layout(const ir::Arguments& arguments, int argument) {
    Layout layout;
    layout.base = arguments.address(argument);
    layout.token = arguments.builder().index(0);
    for (int d = 0; d < arguments[argument].dimensions; ++d) {
        layout.mins.push_back(arguments.field(argument, d, graph::Field::Min));
        layout.strides.push_back(arguments.field(argument, d, graph::Field::Stride));
        const Expr extent = arguments.field(argument, d, graph::Field::Extent);
        if (layout.row < 0 && is_const(layout.strides[d]) && extent->range.hi > kMostPackedChannels) layout.row = d;
    }
    return layout;
}

ir::Interval offsets_of(const ir::Arguments& arguments, int argument) {
    ir::Interval offsets{arguments.builder().index(0), arguments.builder().index(0)};
    for (int d = 0; d < arguments[argument].dimensions; ++d) {
        const Expr steps = arguments.field(argument, d, graph::Field::Extent) - 1;
        const Expr stride = arguments.field(argument, d, graph::Field::Stride);
        offsets = {offsets.lo + steps * min(stride, 0), offsets.hi + steps * max(stride, 0)};
    }
    return offsets;
}

std::vector<int> storage_order(const ir::Function& function) {
    std::vector<int> order = function.source.schedule.storage_order;
    if (order.empty()) {
        order.resize(function.variables.size());
        std::iota(order.begin(), order.end(), 0);
    }
    return order;
}

Shape padded_shape(const ir::Function& function, const ir::Box& box, const ir::Box& aligned, int folded) {
    ir::Builder& builder = *function.stages[0].values[0]->builder;
    int smallest = 8;
    for (const Type type : function.stored_types) smallest = std::min(smallest, type.bytes());
    Shape shape{{}, builder.index(1)};
    Layout& layout = shape.layout;
    layout.mins.resize(box.size());
    layout.strides.resize(box.size());
    layout.folded = folded;
    for (const int d : storage_order(function)) {
        if (d == folded) continue;
        layout.mins[d] = box[d].lo;
        layout.strides[d] = shape.elements;
        const Expr extent = box[d].extent();
        // A row whose length the schedule fixes needs no room for a tail.
        const bool is_bound = function.fixed[d].first && is_const(extent) && function.procedure < 0;
        if (is_bound && layout.row < 0 && extent->value > kMostPackedChannels / 2) {
            layout.row = d;
            const int64_t line = kCacheLine / smallest, used = extent->value * shape.elements->value;
            const int64_t lines = ceil_div(used, line);
            shape.elements = builder.index(used < line ? used : (lines % 32 == 0 ? lines + 1 : lines) * line);
            continue;
        }
        if (layout.row >= 0 || (is_const(extent) && extent->value <= kMostPackedChannels)) {
            shape.elements = saturating_product(shape.elements, extent);
            continue;
        }
        layout.row = d;
        layout.mins[d] = aligned[d].lo - round_up(aligned[d].lo - box[d].lo, kCacheLine);
        layout.padding = static_cast<int>(std::max(kPaddingSteps, kPaddingElements / shape.elements->value));
        const Expr used = saturating_product(shape.elements, box[d].hi + 1 + layout.padding - layout.mins[d]);
        // With an odd number of lines to a row, the rows of a window fall into different cache sets.
        const int64_t line = kCacheLine / smallest;
        shape.elements = ((used + (line - 1)) / line | 1) * line;
    }
    if (folded >= 0) layout.strides[folded] = shape.elements;
    return shape;
}

Shape constant_shape(const ir::Function& function, const ir::Box& box, int64_t most, ir::Builder& builder) {
    Shape shape;
    shape.layout.mins.resize(box.size());
    shape.layout.strides.resize(box.size());
    ir::Wide elements = 1;
    for (const int d : storage_order(function)) {
        const ir::Wide extent = std::max<ir::Wide>(window_bound(box[d].extent()), 1);
        shape.layout.mins[d] = box[d].lo;
        shape.layout.strides[d] = builder.index(static_cast<int64_t>(elements));
        if (shape.layout.row < 0 && extent > 4) shape.layout.row = d;
        if ((elements *= extent) > most) return {};
    }
    shape.elements = builder.index(static_cast<int64_t>(elements));
    return shape;
}

Expr address_variable(ir::Builder& builder, const std::string& name) {
    return builder.variable(kIndex, {0, ir::Wide{1} << 60}, name);
}

Expr append_allocation(ir::Block& block, const std::string& name, Expr bytes, bool wide_offsets) {
    if (!wide_offsets) {
        append_if(block, less(INT32_MAX - ir::kOffsetMargin, bytes),
                  {ir::Stmt(ir::Stmt::Fail, {}, like(bytes, runtime::kNeedsWideOffsets))});
    }
    return block.emplace_back(ir::Stmt::Allocate, address_variable(*bytes->builder, name), bytes).variable;
}

Expr append_token(ir::Block& block, ir::Builder& builder) {
    return block.emplace_back(ir::Stmt::Let, builder.variable(kIndex, {0, 1}, "ready"), builder.index(0)).variable;
}

Expr Flattener::rebuild(Expr e, ir::Exprs args) {
    if (e->op != Op::Call && e->op != Op::Extern) return Rewriter::rebuild(e, args);
    std::vector<Expr> coordinates(args.begin(), args.end());
    if (e->op == Op::Extern) {
        coordinates[1] = point_;
        return e->builder->remake(e, coordinates);
    }
    const int owner = pipeline_.owners[e->value];
    if (owner >= 0 && args.size() > kApronDimension && reads_apron(plan_.functions[owner], e[kApronDimension])) {
        coordinates[kApronDimension] = (*this)(e[kApronDimension][0]);
    }
    const Layout& layout = layouts_[e->value];
    MH_ASSERT(layout.token);
    return e->builder->source(Op::Load, e->type, {layout.base, layout.offset(coordinates), layout.token}, e->value,
                              e->range);
}

}  // namespace mh::lower
