#include "vir/vector_loop.hpp"

#include <numeric>

#include "arith/guards.hpp"
#include "ir/index.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"
#include "vir/partition.hpp"
#include "vir/splitter.hpp"

namespace mh::vir {
namespace {

using ir::Expr;

constexpr int kMostLanes = 256;
// Enough independent sums to hide the latency of an add.
constexpr int kAccumulators = 4;

// How the iterations that do not fill a vector are done.
enum class Tail { None, Overrun, Masked, Shifted, Scalar };

class VectorLoop {
public:
    VectorLoop(const ir::Stmt& loop, const LoopContext& context)
        : loop_(loop),
          context_(context),
          code_(context.code),
          builder_(*loop.variable->builder),
          interior_(find_interior(loop.body.back().writes, loop.variable)) {}

    std::string generate() {
        choose_lanes();
        // The variable is period * step + lane, which leaves every division of it to the lane alone.
        const ir::Range range = loop_.variable->range;
        step_ = builder_.variable(ir::kIndex, {(range.lo - period_ + 1) / period_, range.hi / period_}, "step");
        const Expr lane = builder_.variable(ir::kIndex, {0, std::max(lanes_ - 1, 1)}, "lane");
        const Expr active = builder_.variable(ir::kIndex, {1, std::max(lanes_, 2)}, "active");
        ir::Rewriter spread;
        spread.replace(loop_.variable, step_ * period_ + lane);
        for (ir::Write& write : interior_.writes)
            write = {write.buffer, write.base, spread(write.offset), spread(write.value)};
        if (context_.options.optional_rules) arith::add_guards(interior_.writes, lane);
        const VectorBody body(interior_.writes,
                              {lane, active, lanes_, context_.options.wide_offsets, context_.options.optional_rules},
                              context_.nest.buffers, context_.isa);
        const LaneOrder order(lanes_, body.size, body.anchor, body.narrowest, body.widest);

        const Expr first = min(round_up(interior_.begin ? max(interior_.begin, loop_.begin) : loop_.begin, period_),
                               max(loop_.end, loop_.begin));
        const Expr last = interior_.end ? max(min(interior_.end, loop_.end), first) : loop_.end;
        const bool aligned = !interior_.begin && is_const(loop_.begin % period_, 0);
        const Expr start = aligned ? loop_.begin : first;
        const Tail tail = choose_tail(body, last - start);
        const Expr done = vectors(body, order, tail, start, last);
        if (!aligned || done != loop_.end) scalar_ends(start, done);
        return context_.options.wants_report ? report(body, tail) : std::string();
    }

private:
    // Enough to fill a register with the narrowest element in memory.
    void choose_lanes() {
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
            if (e->op != Op::Loop) return true;
            int bits = 0;
            for (size_t i = 0; i < ir::LoopView{e}.carried(); ++i)
                bits += ir::width_of(ir::LoopView{e}.variable(i)->type);
            // A loop that runs until its last lane is done wastes more the more lanes it has.
            if (!is_const(ir::LoopView{e}.condition())) bits = 64;
            carried_bits = std::max(carried_bits, bits);
            return true;
        });
        const int register_bits = 8 * context_.isa.vector_bytes();
        const ir::VectorFacts& facts = loop_.facts;
        lanes_ = register_bits / std::max(narrowest, widest / 4);
        if (carried_bits > 0)
            lanes_ = facts.lanes > 0
                         ? std::max(facts.lanes, register_bits / 32)
                         : std::max(kAccumulators * register_bits / carried_bits / 16 * 16, register_bits / 32);
        if (!context_.options.optional_rules && facts.lanes > 0) lanes_ = facts.lanes;
        lanes_ = std::min(lanes_, kMostLanes);
        period_ = std::lcm(lanes_, interior_.period) <= kMostLanes ? interior_.period : 1;
        lanes_ = std::lcm(lanes_, period_);
        if (facts.most > 0 && facts.most < lanes_) lanes_ = static_cast<int>(facts.most);
        if (lanes_ % period_ != 0) period_ = 1;
    }

    Tail choose_tail(const VectorBody& body, Expr count) const {
        if (is_const(count % lanes_, 0)) return Tail::None;
        if (body.can_overrun && !interior_.end && lanes_ <= loop_.facts.padding) return Tail::Overrun;
        if (body.can_mask) return Tail::Masked;
        return loop_.facts.repeatable ? Tail::Shifted : Tail::Scalar;
    }

    void emit_body(const VectorBody& body, const LaneOrder& order, Expr step, Expr active) {
        const Reg position = context_.scalars(step), count = context_.scalars(active);
        code_.begin_group();
        // Copies that end with this group, so that nothing derived from them is mistaken for the next body's.
        context_.scalars.bind(step_, code_.alias(position));
        context_.scalars.bind(body.active, code_.alias(count));
        for (const ir::Stmt& stmt : loop_.body) {
            if (stmt.kind == ir::Stmt::Let) context_.scalars.bind(stmt.variable, code_.token());
        }
        Splitter(code_, context_.isa, context_.scalars, body, order, !is_const(active, lanes_))
            .emit(!loop_.facts.repeatable);
        code_.end_group();
    }

    // Covers [start, last) as far as it can, and gives where it stopped.
    Expr vectors(const VectorBody& body, const LaneOrder& order, Tail tail, Expr start, Expr last) {
        const Expr count = max(last - start, 0), all = builder_.index(lanes_);
        Expr stop = tail == Tail::None || tail == Tail::Overrun ? last : start + count / lanes_ * lanes_;
        if (tail == Tail::Shifted) stop = select(less(count, lanes_), start, start + count / period_ * period_);
        // Where there is no interior, `start` may be out of step.
        const Expr first_step = (start + (period_ - 1)) / period_, end_step = (stop + (period_ - 1)) / period_;
        const Expr counter = builder_.variable(ir::kIndex, step_->range, "step");
        const bool at_most_one = loop_.facts.most > 0 && loop_.facts.most <= lanes_;
        context_.scalars.loop(
            counter, first_step, at_most_one ? min(end_step, first_step + 1) : end_step, lanes_ / period_, {}, [&] {
                emit_body(body, order, tail == Tail::Shifted ? min(counter, end_step - lanes_ / period_) : counter,
                          all);
            });
        if (tail != Tail::Masked) return stop;
        code_.begin_if(context_.scalars.test(less(stop, last)));
        emit_body(body, order, end_step, last - stop);
        code_.end_if();
        return last;
    }

    // One loop over what lies before `start` and from `done` on.
    void scalar_ends(Expr start, Expr done) {
        const Expr skipped = max(done - start, 0);
        const Expr counter = builder_.variable(ir::kIndex, loop_.variable->range, "end");
        context_.scalars.loop(counter, loop_.begin, loop_.end - skipped, 1, {}, [&] {
            context_.scalars.bind(
                loop_.variable,
                context_.scalars(start == loop_.begin ? counter + skipped
                                                      : select(less(counter, start), counter, counter + skipped)));
            context_.scalar_block(loop_.body);
        });
        has_scalar_ends_ = true;
    }

    std::string report(const VectorBody& body, Tail tail) const {
        constexpr const char* kTails[] = {"no tail", "tail into padding", "masked tail", "tail shifted inwards",
                                          "scalar tail"};
        std::string line = concat(builder_.name_of(loop_.variable), ": ", lanes_, " lanes of ", body.narrowest);
        if (body.widest != body.narrowest) line += concat(" to ", body.widest);
        line += concat(" bits, ", kTails[static_cast<int>(tail)]);
        if (has_scalar_ends_ && (interior_.begin || interior_.end)) line += ", scalar borders";
        if (body.gathers > 0) line += concat(", ", body.gathers, " gathers");
        if (body.scatters > 0) line += concat(", ", body.scatters, " scatters");
        if (body.lanewise > 0) line += concat(", ", body.lanewise, " ops lane by lane");
        return "  " + line + "\n";
    }

    const ir::Stmt& loop_;
    const LoopContext& context_;
    Builder& code_;
    ir::Builder& builder_;
    Interior interior_;
    int lanes_ = 0, period_ = 1;
    Expr step_;
    bool has_scalar_ends_ = false;
};

}  // namespace

std::string generate_vector_loop(const ir::Stmt& loop, const LoopContext& context) {
    return VectorLoop(loop, context).generate();
}

}  // namespace mh::vir
