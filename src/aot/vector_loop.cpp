// A vector loop in C: whole vectors over the interior, the last shifted inwards if it may be, and scalars at the ends.
#include "aot/lanes.hpp"
#include "ir/index.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"
#include "vir/partition.hpp"

namespace mh::aot {
namespace {

using ir::Expr;
using ir::Stmt;

constexpr int kFewestLanes = 4, kMostLanes = 512, kSmallestVector = 16;
// Enough independent sums to hide the latency of an add.
constexpr int kAccumulators = 4;

class VectorLoop {
public:
    VectorLoop(Function& function, const Stmt& loop)
        : function_(function),
          loop_(loop),
          builder_(*loop.variable->builder),
          interior_(vir::find_interior(loop.body.back().writes, loop.variable)) {}

    bool print() {
        const vir::Cover cover = choose_lanes();
        const Expr start = cover.start, last = cover.last;
        // HVX's floats do not round as IEEE says, so a C compiler would take such vectors apart.
        if (lanes_ < kFewestLanes || (has_floats_ && function_.unit.ops.is_hexagon)) return false;
        const Expr count = max(last - start, 0);
        const bool is_exact = is_const((last - start) % lanes_, 0), shifts = !is_exact && loop_.facts.repeatable;
        const Expr stop = is_exact ? last
                          : shifts ? select(less(count, lanes_), start, start + count / period_ * period_)
                                   : start + count / lanes_ * lanes_;
        // Where there is no interior, `start` may be out of step.
        vectors((start + (period_ - 1)) / period_, (stop + (period_ - 1)) / period_, shifts);
        if (start != loop_.begin || stop != loop_.end) scalar_ends(start, stop);
        return true;
    }

private:
    // The narrowest elements in memory fill a vector. A short loop has smaller vectors.
    vir::Cover choose_lanes() {
        int narrowest = 64, widest = 8, carried_bits = 0;
        ir::Dependence moves(loop_.variable);
        std::vector<Expr> values;
        for (const ir::Write& write : interior_.writes) {
            narrowest = std::min(narrowest, ir::width_of(write.value->type));
            values.push_back(write.value);
        }
        visit(values, [&](Expr e) {
            if (!moves(e)) return false;
            if (e->op == Op::Load && !e[1]->reads_memory) narrowest = std::min(narrowest, ir::width_of(e->type));
            if (e->type.is_float()) widest = std::max(widest, e->type.bits());
            if (e->op == Op::Loop) carried_bits = std::max(carried_bits, bits_carried({e}));
            return true;
        });
        has_floats_ = widest > 8;
        const int vector_bits = 8 * function_.unit.ops.vector_bytes;
        lanes_ = vector_bits / std::max(narrowest, widest / 4);
        while (carried_bits > 0 && 2 * lanes_ * carried_bits <= kAccumulators * vector_bits) lanes_ *= 2;
        while (lanes_ * carried_bits > 4 * kAccumulators * vector_bits && lanes_ > vector_bits / 32) lanes_ /= 2;
        // With no masks, a row that is shorter than a vector is scalar code. A schedule knows how short its rows are.
        if (loop_.facts.lanes > 0 && carried_bits > 0)
            lanes_ = std::min(lanes_, std::max(loop_.facts.lanes, vector_bits / 32));
        lanes_ = 1 << floor_log2(std::min(lanes_, kMostLanes));
        const vir::Cover cover = vir::cover(loop_, interior_, lanes_, kMostLanes);
        lanes_ = cover.lanes;
        period_ = cover.period;
        size_ = std::clamp(1 << floor_log2(std::max(lanes_ * std::max(narrowest, widest / 2) / 8, 1)), kSmallestVector,
                           vector_bits / 8);
        if (lanes_ * narrowest * 2 >= vector_bits) size_ = vector_bits / 8;
        return cover;
    }

    static int bits_carried(ir::LoopView loop) {
        // A loop that runs until its last lane is done wastes more the more lanes it has.
        if (!is_const(loop.condition())) return 64;
        int bits = 0;
        for (size_t i = 0; i < loop.carried(); ++i) bits += ir::width_of(loop.variable(i)->type);
        return bits;
    }

    void prefetch(Expr position) {
        for (const Stmt& stmt : loop_.body) {
            if (stmt.kind != Stmt::Prefetch || stmt.end) continue;
            const Expr first = substitute(stmt.value, loop_.variable, position);
            const Expr span = substitute(stmt.value, loop_.variable, position + lanes_) - first;
            for (int64_t at = 0; is_const(span) && at < std::abs(span->value); at += kCacheLine)
                function_.statement(Stmt(Stmt::Prefetch, {}, first + at));
        }
    }

    // The variable is period * step + lane, which leaves every division of it to the lane alone.
    void vectors(Expr first_step, Expr end_step, bool shifts) {
        const ir::Range range = loop_.variable->range;
        const Expr step =
            builder_.variable(ir::kIndex, {(range.lo - period_ + 1) / period_, range.hi / period_}, "step");
        const Expr lane = builder_.variable(ir::kIndex, {0, lanes_ - 1}, "lane");
        ir::Rewriter spread;
        spread.replace(loop_.variable, step * period_ + lane);
        std::vector<ir::Write> writes = interior_.writes;
        for (ir::Write& write : writes) write = {write.buffer, write.base, spread(write.offset), spread(write.value)};

        const std::string begin = function_.value(first_step), end = function_.value(end_step);
        const std::string counter = concat("s", step->value), latest = concat("(i64)", end, " - ", lanes_ / period_);
        function_.open(concat("if (", begin, " < ", end, ")"));
        function_.hoist_loads(loop_, interior_.writes);
        function_.open(concat("for (i64 ", counter, " = ", begin, "; ", counter, " < ", end, "; ", counter, " += ") +
                       concat(lanes_ / period_, ")"));
        function_.line(concat("const i64 ", function_.value(step), " = ",
                              shifts ? concat("min(", counter, ", ", latest, ")") : counter, ";"));
        prefetch(step * period_);
        const bool may_hope = period_ == 1 && lanes_ % (size_ / 4) == 0;
        const vir::Speculation hoped =
            may_hope ? vir::assume_inside(writes, lane, loop_.facts.row, *function_.buffers) : vir::Speculation();
        if (hoped.fails) {
            function_.open("");
            function_.read_slots({hoped.fails});
            Lanes(function_, lanes_, size_).print(hoped.writes, lane, loop_.facts.repeatable, &hoped);
            function_.close();
        }
        Lanes(function_, lanes_, size_).print(writes, lane, loop_.facts.repeatable);
        function_.close();
        function_.close();
    }

    // One loop over what lies before `start` and from `done` on.
    void scalar_ends(Expr start, Expr done) {
        const Expr skipped = max(done - start, 0);
        Stmt ends(Stmt::Serial, builder_.variable(ir::kIndex, loop_.variable->range, "end"));
        ends.begin = loop_.begin;
        ends.end = loop_.end - skipped;
        ends.body.emplace_back(Stmt::Let, loop_.variable,
                               select(less(ends.variable, start), ends.variable, ends.variable + skipped));
        ends.body.push_back(loop_.body.back());
        function_.statement(ends);
    }

    Function& function_;
    const Stmt& loop_;
    ir::Builder& builder_;
    const vir::Interior interior_;
    int lanes_ = 0, period_ = 1, size_ = 0;
    bool has_floats_ = false;
};

}  // namespace

bool print_vector_loop(Function& function, const Stmt& loop) {
    bool is_serial =
        std::any_of(loop.body.begin(), loop.body.end(), [](const Stmt& stmt) { return stmt.kind == Stmt::Assign; });
    for_each_expr(loop.body,
                  [&](Expr root) { ir::visit({root}, [&](Expr e) { return !(is_serial |= e->op == Op::Extern); }); });
    return !is_serial && VectorLoop(function, loop).print();
}

}  // namespace mh::aot
