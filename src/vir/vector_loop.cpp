#include "vir/vector_loop.hpp"

#include <optional>

#include "arith/guards.hpp"
#include "ir/index.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"
#include "vir/partition.hpp"
#include "vir/speculation.hpp"
#include "vir/splitter.hpp"

namespace mh::vir {
namespace {

using ir::Expr;

constexpr int kMostLanes = 256;
// In operations, and in elements.
constexpr int kLightBody = 60, kShortRow = 32;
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
          interior_{loop.body.back().writes, {}, {}, 1} {
        for (const ir::Stmt& stmt : loop.body) {
            if (stmt.kind != ir::Stmt::Assign) continue;
            const auto read = std::find_if(loop.body.begin(), loop.body.end(),
                                           [&](const ir::Stmt& let) { return let.value == stmt.variable; });
            const Expr start = builder_.variable(stmt.value->type, stmt.variable->range, "start");
            sums_.push_back({read->variable, start, stmt.value[stmt.value[0] == read->variable ? 1 : 0]});
            totals_.push_back(stmt.variable);
        }
        // The ends of a row come after its interior, which a running sum cannot do with.
        if (sums_.empty()) interior_ = find_interior(interior_.writes, loop.variable);
    }

    std::string generate() {
        choose_lanes();
        const auto [lanes, period, start, last] = cover(loop_, interior_, lanes_, kMostLanes);
        lanes_ = lanes;
        period_ = period;
        spread_over_lanes();
        Speculation hoped;
        const int word_lanes = context_.isa.vector_bytes() / 4;
        if (context_.options.optional_rules && !context_.options.wide_offsets && sums_.empty() && period_ == 1 &&
            lanes_ % word_lanes == 0)
            hoped = assume_inside(interior_.writes, lane_, loop_.facts.row, context_.nest.buffers);
        // Fewer lanes fail less often, and leave less code.
        if (hoped.fails) lanes_ = std::min(lanes_, 2 * word_lanes);
        plan_prefetches();
        const Version general(*this, interior_.writes, nullptr);
        if (hoped.fails) hoped_.emplace(*this, hoped.writes, &hoped);

        const Tail tail = choose_tail(general.body, last - start);
        const Expr done = hoped_ && tail == Tail::Masked ? masked_unless_hoped(general, start, last)
                                                         : vectors(general, tail, start, last);
        if (start != loop_.begin || done != loop_.end) scalar_ends(start, done);
        return context_.options.wants_report ? report(general.body, tail) : std::string();
    }

private:
    struct Version {
        VectorBody body;
        LaneOrder order;

        Version(const VectorLoop& loop, std::vector<ir::Write> writes, const Speculation* hoped)
            : body(loop.with_guards(std::move(writes)),
                   {loop.lane_, loop.active_, loop.lanes_, loop.context_.options.wide_offsets,
                    loop.context_.options.optional_rules, hoped ? hoped->fails : Expr(),
                    hoped ? &hoped->roomy : nullptr, loop.sums_},
                   loop.context_.nest.buffers, loop.context_.isa),
              order(loop.lanes_, body.size, body.anchor, body.narrowest, body.widest) {}
    };

    std::vector<ir::Write> with_guards(std::vector<ir::Write> writes) const {
        if (context_.options.optional_rules && sums_.empty()) arith::add_guards(writes, lane_);
        return writes;
    }

    // The variable is period * step + lane, which leaves every division of it to the lane alone.
    void spread_over_lanes() {
        const ir::Range range = loop_.variable->range;
        step_ = builder_.variable(ir::kIndex, {(range.lo - period_ + 1) / period_, range.hi / period_}, "step");
        lane_ = builder_.variable(ir::kIndex, {0, std::max(lanes_ - 1, 1)}, "lane");
        active_ = builder_.variable(ir::kIndex, {1, std::max(lanes_, 2)}, "active");
        ir::Rewriter spread;
        spread.replace(loop_.variable, step_ * period_ + lane_);
        rewrite(interior_.writes, spread);
        for (arith::RunningSum& sum : sums_) sum.term = spread(sum.term);
    }

    // Enough to fill a register with the narrowest element in memory.
    void choose_lanes() {
        int narrowest = 64, widest = 8, carried_bits = 0, operations = 0;
        ir::Dependence moves(loop_.variable);
        std::vector<Expr> values;
        for (const ir::Write& write : interior_.writes) {
            narrowest = std::min(narrowest, ir::width_of(write.value->type));
            values.push_back(write.value);
        }
        visit(values, [&](Expr e) {
            if (!moves(e)) return false;
            operations += e->op == Op::Load && e[1]->reads_memory      ? kLightBody
                          : e->type != ir::kIndex && e->op != Op::Cast ? 1
                                                                       : 0;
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
        // The smallest registers hold so little that counting, addressing and prefetching would be much of a light
        // loop.
        for (; register_bits == 8 * kBlockBytes && lanes_ < kShortRow && lanes_ * narrowest < 8 * kCacheLine &&
               operations <= kLightBody && facts.most % (2 * lanes_) == 0;
             operations *= 2)
            lanes_ *= 2;
        if (facts.is_margin) lanes_ = 8 * kBlockBytes / narrowest;
        if (carried_bits > 0)
            lanes_ = facts.lanes > 0
                         ? std::max(facts.lanes, register_bits / 32)
                         : std::max(kAccumulators * register_bits / carried_bits / 16 * 16, register_bits / 32);
        // Many sums of the same vectors take a broadcast each, which a second vector shares if the registers allow it.
        if (carried_bits >= kAccumulators * 64 && facts.lanes == 0 &&
            2 * carried_bits / 32 <= context_.isa.vector_registers() / 2)
            lanes_ = register_bits / 16;
        if (!context_.options.optional_rules && facts.lanes > 0) lanes_ = facts.lanes;
        if (!sums_.empty()) lanes_ = register_bits / sums_[0].term->type.bits();
        lanes_ = std::min(lanes_, kMostLanes);
    }

    // An address at a vector's first lane, and how far the lanes take it; 0 if that is not known.
    std::pair<Expr, int64_t> span_of(Expr address) const {
        const Expr first = substitute(address, loop_.variable, step_ * period_);
        const Expr span = substitute(address, loop_.variable, step_ * period_ + lanes_) - first;
        return {first, is_const(span) ? std::abs(span->value) : 0};
    }

    void plan_prefetches() {
        for (const ir::Stmt& stmt : loop_.body) {
            if (stmt.kind != ir::Stmt::Prefetch || stmt.end) continue;
            const auto [first, bytes] = span_of(stmt.value);
            for (int64_t at = 0; at < bytes; at += kCacheLine) prefetches_.emplace_back(first + at, stmt.begin);
        }
    }

    Tail choose_tail(const VectorBody& body, Expr count) const {
        if (is_const(count % lanes_, 0)) return Tail::None;
        if (!sums_.empty()) return Tail::Scalar;
        if (body.can_overrun && !interior_.end && lanes_ <= loop_.facts.padding) return Tail::Overrun;
        if (body.can_mask) return Tail::Masked;
        return loop_.facts.repeatable ? Tail::Shifted : Tail::Scalar;
    }

    void emit_prefetches() {
        Expr open;
        for (const auto& [address, unless] : prefetches_) {
            if (open && open != unless) code_.end_if();
            if (unless && open != unless)
                code_.begin_if({Condition::Equal, context_.scalars(unless), code_.immediate(0)});
            open = unless;
            code_.prefetch(context_.scalars.address(address, builder_.index(0), 1));
        }
        if (open) code_.end_if();
    }

    void emit_body(const Version& general, Expr step, Expr active) {
        Scalars& scalars = context_.scalars;
        const Reg position = scalars(step), count = scalars(active), zero = code_.immediate(0);
        code_.begin_group();
        // Copies that end with this group, so that nothing derived from them is mistaken for the next body's.
        scalars.bind(step_, code_.alias(position));
        scalars.bind(active_, code_.alias(count));
        for (const ir::Stmt& stmt : loop_.body) {
            if (stmt.kind == ir::Stmt::Let && is_const(stmt.value)) scalars.bind(stmt.variable, code_.token());
        }
        for (size_t i = 0; i < sums_.size(); ++i) scalars.bind(sums_[i].start, code_.copy(scalars(totals_[i])));
        const bool is_whole = is_const(active, lanes_);
        if (is_whole || hoped_) emit_prefetches();
        if (hoped_) {
            const Reg is_done = code_.variable(zero);
            is_whole ? code_.begin_group() : code_.begin_if({Condition::Equal, count, code_.immediate(lanes_)});
            Splitter splitter(code_, context_.isa, scalars, hoped_->body, hoped_->order, false);
            code_.begin_if({Condition::Equal, splitter.any(hoped_->body.test), zero});
            splitter.emit(!loop_.facts.repeatable);
            code_.assign(is_done, code_.immediate(1));
            code_.end_if();
            is_whole ? code_.end_group() : code_.end_if();
            code_.begin_if({Condition::Equal, is_done, zero});
        }
        Splitter splitter(code_, context_.isa, scalars, general.body, general.order, !is_whole);
        for (const ir::Stmt& stmt : loop_.body) {
            if (stmt.kind != ir::Stmt::Prefetch || !stmt.end) continue;
            if (is_const(stmt.end)) {
                splitter.fetch_meanwhile(scalars(stmt.value), stmt.end->value);
            } else if (const auto [first, bytes] = span_of(stmt.value); is_whole && bytes > 0) {
                splitter.fetch_meanwhile(scalars(first), bytes, scalars(stmt.end), scalars(stmt.begin));
            }
        }
        for (size_t i = 0; i < sums_.size(); ++i) {
            const Expr gain = builder_.variable(totals_[i]->type, totals_[i]->range, "gain");
            scalars.bind(gain, splitter.last_lane(general.body.gains[i]));
            code_.assign(scalars(totals_[i]), scalars(sums_[i].start + gain));
        }
        splitter.emit(!loop_.facts.repeatable);
        if (hoped_) code_.end_if();
        code_.end_group();
    }

    // The general version is rarely run, so one masked copy of it serves for the tail too.
    Expr masked_unless_hoped(const Version& general, Expr start, Expr last) {
        const Expr counter = builder_.variable(ir::kIndex, step_->range, "step");
        context_.scalars.loop(counter, start, last, lanes_, {}, [&] {
            const Expr step = loop_.facts.repeatable ? min(counter, max(last - lanes_, start)) : counter;
            emit_body(general, step, min(last - (loop_.facts.repeatable ? start : counter), lanes_));
        });
        return last;
    }

    // Covers [start, last) as far as it can, and gives where it stopped.
    Expr vectors(const Version& general, Tail tail, Expr start, Expr last) {
        const Expr count = max(last - start, 0), all = builder_.index(lanes_);
        Expr stop = tail == Tail::None || tail == Tail::Overrun ? last : start + count / lanes_ * lanes_;
        if (tail == Tail::Shifted) stop = select(less(count, lanes_), start, start + count / period_ * period_);
        // Where there is no interior, `start` may be out of step.
        const Expr first_step = (start + (period_ - 1)) / period_, end_step = (stop + (period_ - 1)) / period_;
        const Expr counter = builder_.variable(ir::kIndex, step_->range, "step");
        const bool at_most_one = loop_.facts.most > 0 && loop_.facts.most <= lanes_;
        const int64_t stride = lanes_ / period_;
        const auto loop_over = [&](Expr begin, Expr end) {
            context_.scalars.loop(counter, begin, end, stride, {}, [&] { emit_body(general, counter, all); });
        };
        if (tail == Tail::Shifted && !at_most_one) {
            // The last vector is a second pass through the same loop, whose steps then need no clamp.
            const Expr pass = builder_.variable(ir::kIndex, {0, 1}, "pass"), last_step = end_step - stride;
            const Expr passes =
                select(less(first_step, end_step), min((end_step - first_step) % stride, 1) + 1, like(pass, 0));
            context_.scalars.loop(pass, like(pass, 0), passes, 1, {},
                                  [&] { loop_over(select(equal(pass, 0), first_step, last_step), last_step + 1); });
        } else {
            loop_over(first_step, at_most_one ? min(end_step, first_step + 1) : end_step);
        }
        if (tail != Tail::Masked) return stop;
        code_.begin_if(context_.scalars.test(less(stop, last)));
        emit_body(general, end_step, last - stop);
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
            context_.scalar_block({std::find_if(loop_.body.begin(), loop_.body.end(),
                                                [](const ir::Stmt& stmt) { return stmt.kind != ir::Stmt::Prefetch; }),
                                   loop_.body.end()});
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
        if (hoped_) line += concat(", ", hoped_->body.gathers, " gathers or permutes inside the image");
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
    Expr step_, lane_, active_;
    /// For vectors whose coordinates all lie inside.
    std::optional<Version> hoped_;
    /// The running sums, and their variables outside the loop.
    std::vector<arith::RunningSum> sums_;
    std::vector<Expr> totals_;
    /// An address for each cache line, in terms of the step; and what makes it needless, if anything.
    std::vector<std::pair<Expr, Expr>> prefetches_;
    bool has_scalar_ends_ = false;
};

}  // namespace

std::string generate_vector_loop(const ir::Stmt& loop, const LoopContext& context) {
    return VectorLoop(loop, context).generate();
}

}  // namespace mh::vir
