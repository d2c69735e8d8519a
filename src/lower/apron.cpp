#include "lower/apron.hpp"

#include "ir/index.hpp"

namespace mh::lower {
namespace {

using ir::Block;
using ir::Expr;

// Copies up to this many are written out, which leaves their columns to be worked out once for all rows.
constexpr int64_t kMostCopies = 24;

class Filler {
public:
    Filler(const Context& context, int function)
        : context_(context),
          function_(context.pipeline.functions[function]),
          wrap_(context.plan.functions[function].apron) {}

    // Covers the dimensions before `dimensions`; the later ones are in `points` already.
    Block fill(const ir::Box& box, size_t dimensions, std::vector<std::vector<Expr>> points) const {
        ir::Builder& builder = context_.arguments.builder();
        Block block;
        if (dimensions == 0) {
            const Expr token = append_token(block, builder);
            append_store(block, copies(points, token));
            return block;
        }
        const size_t d = dimensions - 1;
        const Expr extent = box[d].extent();
        if (is_const(extent) && extent->value * static_cast<int64_t>(points.size()) <= kMostCopies) {
            std::vector<std::vector<Expr>> more;
            for (std::vector<Expr>& point : points) {
                for (int64_t i = 0; i < extent->value; ++i) more.emplace_back(point)[d] = box[d].lo + i;
            }
            return more.empty() ? block : fill(box, d, std::move(more));
        }
        const Expr variable =
            builder.variable(ir::kIndex, ir::counter_range(box[d].lo, box[d].hi + 1), function_.source.name + ".apron");
        for (std::vector<Expr>& point : points) point[d] = variable;
        append_loop(block, ir::Stmt::Serial, variable, box[d].lo, box[d].hi + 1, fill(box, d, std::move(points)));
        return block;
    }

private:
    std::vector<ir::Write> copies(const std::vector<std::vector<Expr>>& points, Expr token) const {
        ir::Builder& builder = context_.arguments.builder();
        std::vector<ir::Write> writes;
        for (const std::vector<Expr>& point : points) {
            std::vector<Expr> source = point;
            source[kApronDimension] = builder.remake(wrap_, {point[kApronDimension], wrap_[1], wrap_[2]});
            for (size_t i = 0; i < function_.stored_types.size(); ++i) {
                const int buffer = function_.first_buffer + static_cast<int>(i);
                const Layout& layout = context_.layouts[buffer];
                const Expr value =
                    builder.source(Op::Load, function_.stored_types[i], {layout.base, layout.offset(source), token},
                                   buffer, function_.ranges[i]);
                writes.push_back({buffer, layout.base, layout.offset(point), value});
            }
        }
        return writes;
    }

    const Context& context_;
    const ir::Function& function_;
    const Expr wrap_;
};

}  // namespace

Block fill_apron(const Context& context, int function, const Region& region) {
    const ir::Interval& domain = context.pipeline.functions[function].domain[kApronDimension];
    const ir::Interval& row = region.needed[kApronDimension];
    Block block;
    for (const ir::Interval side :
         {ir::Interval{row.lo, min(row.hi, domain.lo - 1)}, ir::Interval{max(row.lo, domain.hi + 1), row.hi}}) {
        if (provably_at_most(side.hi + 1, side.lo)) continue;
        ir::Box box = region.needed;
        box[kApronDimension] = side;
        append_if(block, at_most(side.lo, side.hi),
                  Filler(context, function).fill(box, box.size(), {std::vector<Expr>(box.size())}));
    }
    return block;
}

}  // namespace mh::lower
