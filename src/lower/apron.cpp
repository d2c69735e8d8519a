#include "lower/apron.hpp"

#include "ir/index.hpp"

namespace mh::lower {
namespace {

using ir::Block;
using ir::Expr;

// Copies up to this many are written out, which leaves their columns to be worked out once for all rows.
constexpr int64_t kMostCopies = 9;
constexpr int64_t kMostChannels = 4;

class Filler {
public:
    Filler(const Context& context, int function, bool is_left)
        : context_(context),
          function_(context.pipeline.functions[function]),
          wrap_(context.plan.functions[function].apron),
          is_left_(is_left) {}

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
        Expr is_scalar = builder.boolean(true);
        if (d == kApronDimension && context_.optional_rules && is_const(box[0].extent()) &&
            box[0].extent()->value <= kMostChannels) {
            is_scalar = invert(fill_in_vectors(box, points, block));
        }
        Block scalar;
        append_loop(scalar, ir::Stmt::Serial, variable, box[d].lo, box[d].hi + 1, fill(box, d, std::move(points)));
        append_if(block, is_scalar, std::move(scalar));
        return block;
    }

private:
    // An apron that is no wider than the image is a plain or a mirrored copy, or repeats one pixel. Gives the condition
    // for that.
    Expr fill_in_vectors(const ir::Box& box, const std::vector<std::vector<Expr>>& points, Block& block) const {
        const ir::Interval side = box[kApronDimension], domain = function_.domain[kApronDimension];
        const Expr x = points[0][kApronDimension], edge = is_left_ ? domain.lo : domain.hi;
        const auto border = static_cast<Border>(wrap_->value);
        const int outwards = is_left_ ? -1 : 1;
        const Expr column = border == Border::Clamp    ? edge
                            : border == Border::Repeat ? x - domain.extent() * outwards
                                                       : edge * 2 - x + (border == Border::Reflect ? outwards : 0);
        const Expr furthest = substitute(column, x, is_left_ ? side.lo : side.hi);
        const Expr is_near = at_most(domain.lo, furthest) & at_most(furthest, domain.hi);
        std::vector<std::vector<Expr>> channels;
        for (const std::vector<Expr>& point : points) {
            for (int64_t c = 0; c < box[0].extent()->value; ++c) channels.emplace_back(point)[0] = box[0].lo + c;
        }
        Block body, loop;
        const Expr token = append_token(body, *x->builder);
        append_store(body, copies(channels, token, column));
        append_loop(loop, ir::Stmt::Vector, x, side.lo, side.hi + 1, std::move(body));
        const ir::Wide most = upper_bound(side.extent());
        if (!loop.empty()) loop.back().facts = {0, most <= 4096 ? static_cast<int64_t>(most) : 0, true, 0};
        append_if(block, is_near, std::move(loop));
        return is_near;
    }

    // `column` is where they come from, if that is simpler than the border's rule.
    std::vector<ir::Write> copies(const std::vector<std::vector<Expr>>& points, Expr token, Expr column = {}) const {
        ir::Builder& builder = context_.arguments.builder();
        std::vector<ir::Write> writes;
        for (const std::vector<Expr>& point : points) {
            std::vector<Expr> source = point;
            source[kApronDimension] =
                column ? column : builder.remake(wrap_, {point[kApronDimension], wrap_[1], wrap_[2]});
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
    const bool is_left_;
};

}  // namespace

Block fill_apron(const Context& context, int function, const Region& region) {
    const ir::Interval& domain = context.pipeline.functions[function].domain[kApronDimension];
    const ir::Interval& row = region.needed[kApronDimension];
    Block block;
    for (const bool is_left : {true, false}) {
        const ir::Interval side = is_left ? ir::Interval{row.lo, min(row.hi, domain.lo - 1)}
                                          : ir::Interval{max(row.lo, domain.hi + 1), row.hi};
        if (provably_at_most(side.hi + 1, side.lo)) continue;
        ir::Box box = region.needed;
        box[kApronDimension] = side;
        append_if(block, at_most(side.lo, side.hi),
                  Filler(context, function, is_left).fill(box, box.size(), {std::vector<Expr>(box.size())}));
    }
    return block;
}

}  // namespace mh::lower
