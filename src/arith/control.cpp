// Loops and guards on lanes: masks where the lanes differ, scalars and plain branches where they agree.
#include "arith/narrow.hpp"

namespace mh::arith {
namespace {

// Most conditions in loops compare ints or floats.
constexpr int kCarriedMaskWidth = 32;

}  // namespace

// A carried value stays a scalar unless something that varies flows into it, or its lanes stop at different times.
void Narrower::classify(ir::LoopView loop) {
    if (!ir::Dependence(varies_)(loop.loop)) return;
    if (ir::Dependence(varies_)(loop.begin())) varies_.add(loop.counter());
    std::vector<bool> varying(loop.carried());
    for (bool changed = true; std::exchange(changed, false);) {
        ir::Dependence varies = varies_;
        for (size_t i = 0; i < loop.carried(); ++i) {
            if (varying[i] || (i >= loop.observed() && !varies(loop.initial(i)) && !varies(loop.next(i)))) continue;
            varies_.add(loop.variable(i));
            varying[i] = changed = true;
        }
    }
}

// Written with the table on the right, this is false for what a register has beyond the lanes.
Expr Narrower::active_lanes(int width) {
    const Type type = Int(std::max(width, 16));
    return lanes_.resize_mask(
        lanes_.binary(Op::Lt, type, lanes_.broadcast(options_.lanes - options_.active, type.bits()),
                      table(options_.lanes - options_.lane, type.bits())),
        width);
}

// At whatever width holds all of it.
Expr Narrower::exact(Expr e) {
    if (e->type.is_float()) return real(e);
    if (e->type.is_bool()) return varies_(e) && !is_tabular(e) ? natural_mask(e) : mask(e, kCarriedMaskWidth);
    return bits(e, fit(e));
}

Expr Narrower::carried(Expr variable) {
    if (const Expr* counter = counters_.find(variable->id)) return bits(*counter, fit(variable));
    return variable->type.is_bool() ? lanes_.node(Op::Var, Int(kCarriedMaskWidth), {variable}, 1)
                                    : lanes_.node(Op::Var, variable->type, {variable});
}

Expr Narrower::loop(Expr e) {
    const ir::LoopView view{e};
    std::vector<Expr> args{view.counter(), view.begin(), view.end(), view.condition()};
    Expr condition = view.condition();
    // With bounds that differ, each lane counts from its own start and drops out at its own end.
    if (varies_(view.begin()) || varies_(view.end())) {
        if (varies_(view.begin())) {
            args[0] = builder_.variable(ir::kIndex, {0, UINT32_MAX}, "steps");
            args[1] = builder_.index(0);
            // A lane that has run out must still keep to the range that everything else relies on.
            const Expr counter = view.begin() + args[0];
            counters_[view.counter()->id] = min(counter, static_cast<int64_t>(view.counter()->range.hi));
            ragged_loops_.emplace_back(e, less(counter, view.end()));
        }
        // A shared counter must keep to its range even for the test that ends the last lane.
        args[2] =
            builder_.index(varies_(view.begin()) ? ir::LoopView::kEndless : static_cast<int64_t>(view.end()->range.hi));
        condition = less(varies_(view.begin()) ? view.begin() + args[0] : args[0], view.end()) & condition;
    }
    // What all lanes agree on is a plain branch, and needs no place in the masks.
    Expr agreed = builder_.boolean(true), by_lane = agreed;
    for (std::vector<Expr> parts{condition}; !parts.empty();) {
        const Expr part = parts.back();
        parts.pop_back();
        if (part->op == Op::And && varies_(part)) {
            parts.insert(parts.end(), {part[1], part[0]});
        } else {
            (varies_(part) ? by_lane : agreed) = (varies_(part) ? by_lane : agreed) & part;
        }
    }
    Expr running, still_running;
    if (varies_(by_lane)) {
        running = builder_.variable(Bool(), {0, 1}, "running");
        varies_.add(running);
        still_running = builder_.unfolded(Op::And, Bool(), {running, by_lane});
    }
    const Expr lanes_left = still_running ? mask(still_running, kCarriedMaskWidth) : Expr();
    args[3] = lanes_left ? lanes_.node(Op::And, Int(kCarriedMaskWidth),
                                       {lanes_left, lanes_.node(Op::Broadcast, Int(kCarriedMaskWidth), {agreed})}, 1)
                         : agreed;

    const auto state = [&](Expr value) {
        return value->type.is_bool() ? mask(value, kCarriedMaskWidth) : stored(value);
    };
    for (size_t i = 0; i < view.carried(); ++i) {
        const Expr variable = view.variable(i);
        if (!varies_(variable)) {
            args.insert(args.end(), {variable, view.initial(i), view.next(i)});
            continue;
        }
        // A lane that has stopped only has to keep what is looked at afterwards.
        const Expr next = running && i < view.observed() ? select(still_running, view.next(i), variable) : view.next(i);
        args.insert(args.end(), {carried(variable), state(view.initial(i)), state(next)});
    }
    if (running) args.insert(args.end(), {carried(running), active_lanes(kCarriedMaskWidth), lanes_left});
    return lanes_.node(Op::Loop, ir::kIndex, args);
}

// Bounds were inferred only for the steps that a lane takes, so one that has run out is aimed at the first element.
Expr Narrower::parked_when_done(Expr offset) {
    for (const auto& [loop, has_steps] : ragged_loops_) {
        bool is_inside = false;
        ir::visit({offset}, [&, loop = loop](Expr e) { return !(is_inside |= e == loop[0]) && e != loop; });
        if (is_inside) offset = select(has_steps, offset, like(offset, 0));
    }
    return offset;
}

Expr Narrower::guard(Expr e) {
    std::vector<Expr> args{varies_(e[0]) ? exact(e[0]) : e[0]};
    for (size_t i = 1; i < e->args.size(); ++i) {
        if (static_cast<int64_t>(i) <= e->value || (varies_(e[i]) && !is_tabular(e[i]))) args.push_back(exact(e[i]));
    }
    return lanes_.node(Op::Guard, ir::kIndex, args, e->value);
}

Expr Narrower::result(Expr e) {
    if (!constructs_.find(e[0]->id)) {
        const Expr construct = e[0]->op == Op::Loop ? loop(e[0]) : guard(e[0]);
        constructs_[e[0]->id] = construct;
    }
    const Expr construct = constructs_[e[0]->id];
    const Expr value = construct->op == Op::Loop ? ir::LoopView{construct}.variable(e->value) : construct[e->value + 1];
    return lanes_.node(Op::Result, value->type, {construct}, e->value);
}

}  // namespace mh::arith
