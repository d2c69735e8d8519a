// Random chains of stencils, reductions and scatters under random schedules, in types that wrap.
#pragma once

#include "peer/draft.hpp"

namespace peer {

using namespace Halide;

class RandomPipeline {
public:
    explicit RandomPipeline(Draft& draft)
        : draft_(draft), type_(draft.pick<Type>({UInt(8), Int(8), UInt(16), Int(16), UInt(32)})) {}

    Func output() {
        draft_.note("type: ", name_of(type_));
        input_ = bounded_input();
        using Form = void (RandomPipeline::*)(Func&);
        const std::vector<Form> forms = {&RandomPipeline::stencil, &RandomPipeline::stencil,
                                         &RandomPipeline::pair,    &RandomPipeline::inline_reduction,
                                         &RandomPipeline::window,  &RandomPipeline::scan,
                                         &RandomPipeline::scatter};
        for (int left = draft_.between(1, 3); left >= 0; --left) {
            Func f(text("stage_", stages_.size()));
            (this->*(left ? draft_.pick(forms) : forms[0]))(f);
            stages_.push_back(f);
        }
        for (int i = last(); i >= 0; --i) schedule(i);
        draft_.labels.push_back({name(last())});
        return stages_.back();
    }

private:
    int last() const { return static_cast<int>(stages_.size()) - 1; }
    static std::string name(int stage) { return text("f", stage); }
    template <typename... Parts>
    void note_definition(const Parts&... parts) {
        draft_.note(name(last() + 1), parts...);
    }

    Func bounded_input() {
        const int width = draft_.between(2, 70), height = draft_.between(2, 30);
        Buffer<uint64_t> bits = draft_.bits(width, height);
        Func source("source");
        source(x_, y_) = cast(type_, bits(x_, y_));
        const Region region = {{0, width}, {0, height}};
        const auto noted = [&](const Func& f, const char* rule) {
            draft_.note("in = ", rule, " of ", width, "x", height);
            return f;
        };
        using namespace BoundaryConditions;
        switch (draft_.below(5)) {
            case 0: return noted(repeat_edge(source, region), "repeat_edge");
            case 1: return noted(repeat_image(source, region), "repeat_image");
            case 2: return noted(mirror_image(source, region), "mirror_image");
            case 3: return noted(mirror_interior(source, region), "mirror_interior");
            default: return noted(constant_exterior(source, cast(type_, 7), region), "constant_exterior");
        }
    }

    Term coordinate(const Var& v) {
        const int d = draft_.between(-2, 2);
        switch (draft_.below(10)) {
            case 0: return {2 * v + d, text("2 * ", v.name(), " + ", d)};
            case 1: return {(v + d) / 2, text("(", v.name(), " + ", d, ") / 2")};
            case 2: return {d - v, text(d, " - ", v.name())};
            case 3: return {clamp(v, d, 20), text("clamp(", v.name(), ", ", d, ", 20)")};
            default: return {v + d, text(v.name(), " + ", d)};
        }
    }
    /// Reads the stage before, so that each Func has one consumer to be computed in.
    Term read(const Term& x, const Term& y) {
        const std::string at = text("(", x.text, ", ", y.text, ")");
        if (stages_.empty()) return {input_(x.expr, y.expr), "in" + at};
        Func f = stages_.back();
        if (f.outputs() == 1) return {f(x.expr, y.expr), name(last()) + at};
        const int element = draft_.below(2);
        return {f(x.expr, y.expr)[element], text(name(last()), at, "[", element, "]")};
    }
    Term tap() {
        const Term x = coordinate(x_);
        return read(x, coordinate(y_));
    }
    Term tap(const RDom& r) { return read({x_ + r.x, "x + r.x"}, {y_ + r.y, "y + r.y"}); }
    Term value() {
        const Term a = tap(), b = tap();
        switch (draft_.below(5)) {
            case 0: return {a.expr * 3 - b.expr, text(a.text, " * 3 - ", b.text)};
            case 1: return {a.expr ^ (b.expr >> 1), text(a.text, " ^ ", b.text, " >> 1")};
            case 2: return {select(x_ % 3 == 0, a.expr, b.expr), text("x % 3 == 0 ? ", a.text, " : ", b.text)};
            case 3: {
                const Term looked_up = read({cast<int>(cast<uint8_t>(a.expr) % 8), a.text + " % 8"}, {y_, "y"});
                return {looked_up.expr + b.expr, looked_up.text + " + " + b.text};
            }
            default: return {a.expr + b.expr, text(a.text, " + ", b.text)};
        }
    }
    RDom domain() {
        const int width = draft_.between(1, 4), height = draft_.between(1, 3);
        RDom r(-1, width, 0, height);
        draft_.note("r = RDom(-1, ", width, ", 0, ", height, ")");
        return r;
    }

    void stencil(Func& f) {
        const Term v = value();
        f(x_, y_) = v.expr;
        note_definition("(x, y) = ", v.text);
    }
    void pair(Func& f) {
        const Term a = value(), b = tap();
        f(x_, y_) = Tuple(a.expr, b.expr);
        note_definition("(x, y) = {", a.text, ", ", b.text, "}");
        if (draft_.one_in(2)) return;
        f(x_, y_) = Tuple(f(x_, y_)[1] + 1, f(x_, y_)[0] - f(x_, y_)[1]);
        note_definition("(x, y) = {[1] + 1, [0] - [1]}");
    }
    void inline_reduction(Func& f) {
        const Term v = tap(domain());
        const auto define = [&](const Expr& e, const char* reduction) {
            f(x_, y_) = cast(type_, e);
            note_definition("(x, y) = ", reduction, "(", v.text, ")");
        };
        switch (draft_.below(6)) {
            case 0: return define(product(v.expr | 1), "product of odd");
            case 1: return define(minimum(v.expr), "minimum");
            case 2: return define(maximum(v.expr), "maximum");
            case 3: return define(argmax(v.expr)[0], "x of argmax");
            case 4: return define(argmin(v.expr)[1], "y of argmin");
            default: return define(sum(v.expr), "sum");
        }
    }
    void window(Func& f) {
        stencil(f);
        RDom r = domain();
        if (draft_.one_in(2)) {
            r.where(r.x <= r.y);
            draft_.note("where r.x <= r.y");
        }
        if (draft_.one_in(3)) {
            r.where(f(x_, y_) % 4 != 0);
            draft_.note("where self % 4 != 0");
        }
        const Term v = tap(r);
        f(x_, y_) = f(x_, y_) * 3 + v.expr;
        note_definition("(x, y) = self * 3 + ", v.text);
    }
    void scan(Func& f) {
        stencil(f);
        const int extent = draft_.between(1, 20);
        RDom r(1, extent);
        f(x_, r) += f(x_, r - 1);
        note_definition("(x, r) += self(x, r - 1) over RDom(1, ", extent, ")");
    }
    void scatter(Func& f) {
        stencil(f);
        RDom r(0, 9);
        const Term v = read({x_, "x"}, {r, "r"});
        f(x_, cast<uint8_t>(v.expr) % 16) += cast(type_, r + 1);
        note_definition("(x, ", v.text, " % 16) += r + 1 over RDom(0, 9)");
    }

    /// Schedules the loops of a pure definition, and returns those outside any that is vectorized or unrolled.
    std::vector<Var> schedule_loops(int stage) {
        Func f = stages_[stage];
        const auto noted = [&](const auto&... parts) { draft_.note(name(stage), ".", parts...); };
        std::vector<std::pair<TailStrategy, const char*>> tails = {{TailStrategy::Auto, "Auto"},
                                                                   {TailStrategy::GuardWithIf, "GuardWithIf"},
                                                                   {TailStrategy::ShiftInwards, "ShiftInwards"}};
        if (stage != last()) tails.emplace_back(TailStrategy::RoundUp, "RoundUp");
        const auto [tail, tail_name] = draft_.pick(tails);
        const int width = draft_.pick<int>({3, 4, 8, 16, 32}), height = draft_.between(2, 8);
        Var xi("xi"), yi("yi"), fused("fused");
        std::vector<Var> loops = {y_};
        switch (draft_.below(5)) {
            case 0: return {x_, y_};
            case 1: f.reorder(y_, x_), noted("reorder(y, x)"); return {x_};
            case 2: f.split(x_, x_, xi, width, tail), noted("split(x, x, xi, ", width, ", ", tail_name, ")"); break;
            default:
                f.tile(x_, y_, xi, yi, width, height, tail);
                noted("tile(x, y, xi, yi, ", width, ", ", height, ", ", tail_name, ")");
                loops = {yi, x_, y_};
                if (!draft_.one_in(3)) break;
                f.fuse(x_, y_, fused), noted("fuse(x, y, fused)");
                loops = {yi, fused};
        }
        if (!draft_.one_in(4)) {
            f.vectorize(xi), noted("vectorize(xi)");
        } else if (width <= 4) {
            f.unroll(xi), noted("unroll(xi)");
        }
        return loops;
    }

    void schedule(int stage) {
        Func f = stages_[stage];
        const auto noted = [&](const auto&... parts) { draft_.note(name(stage), ".", parts...); };
        const std::vector<Var> around = std::exchange(consumer_loops_, {});
        const bool is_around_parallel = std::exchange(is_consumer_parallel_, false);
        if (stage != last()) {
            // Inlining, by leaving it alone, is limited because Halide takes minutes over a long inlined chain.
            if (stage == last() - 1 && stage < 2 && draft_.one_in(2)) return;
            if (around.empty() || draft_.one_in(4)) {
                f.compute_root(), noted("compute_root()");
            } else {
                const Var loop = draft_.pick(around);
                f.compute_at(stages_[stage + 1], loop), noted("compute_at(", loop.name(), ")");
                if (!is_around_parallel && draft_.one_in(2)) {
                    f.store_at(stages_[stage + 1], around.back()), noted("store_at(", around.back().name(), ")");
                }
            }
            if (draft_.one_in(8)) f.reorder_storage(y_, x_), noted("reorder_storage(y, x)");
        }
        const std::vector<Var> loops = schedule_loops(stage);
        if (draft_.one_in(4)) {
            f.parallel(loops.back()), noted("parallel(", loops.back().name(), ")");
            is_consumer_parallel_ = true;
        }
        if (!f.has_update_definition()) {
            consumer_loops_ = loops;
        } else if (draft_.one_in(3)) {
            f.update().unscheduled();
        } else {
            f.update().vectorize(x_, 8, TailStrategy::GuardWithIf), noted("update().vectorize(x, 8, GuardWithIf)");
        }
    }

    Draft& draft_;
    Type type_;
    Var x_{"x"}, y_{"y"};
    Func input_;
    std::vector<Func> stages_;
    /// Where the next stage to be scheduled may be computed, innermost first.
    std::vector<Var> consumer_loops_;
    bool is_consumer_parallel_ = false;
};

}  // namespace peer
