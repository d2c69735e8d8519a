#include "backend/opencl/steps.hpp"

#include "ir/traverse.hpp"
#include "support/error.hpp"

namespace mh::backend::opencl {
namespace {

using ir::Block;
using ir::Expr;
using ir::Stmt;

// One thread of a GPU is a hundred times slower than the host, but a visit to the host waits for the queue and moves
// whole images. So the device keeps only what is no longer than a row.
constexpr ir::Wide kLongRow = 4096, kMostSerialSteps = 4 * kLongRow;

ir::Wide times(ir::Wide steps, Expr begin, Expr end) {
    return std::min(steps * std::clamp<ir::Wide>((end - begin)->range.hi, 1, kLongRow), 2 * kMostSerialSteps);
}

ir::Wide steps_of(Expr root) {
    ir::Wide most = 1;
    ir::visit({root}, [&](Expr e) {
        if (e->op != Op::Loop) return true;
        const ir::LoopView loop{e};
        for (size_t i = 0; i < loop.carried(); ++i)
            most = std::max(most, times(steps_of(loop.next(i)), loop.begin(), loop.end()));
        return false;
    });
    return most;
}

ir::Wide steps_of(const Stmt& stmt) {
    if (stmt.kind == Stmt::Repeat || stmt.kind == Stmt::Allocate) return 2 * kMostSerialSteps;
    ir::Wide most = stmt.value ? steps_of(stmt.value) : 1;
    for (const ir::Write& write : stmt.writes) most = std::max(most, steps_of(write.value));
    for (const Stmt& inner : stmt.body) most = std::max(most, steps_of(inner));
    return stmt.end ? times(most, stmt.begin, stmt.end) : most;
}

bool calls_back(const Block& block) {
    bool found = false;
    IdSet seen;
    for_each_expr(block,
                  [&](Expr root) { visit(root, seen, [&](Expr e) { return !(found |= e->op == Op::Extern); }); });
    return found;
}

// The loops of an interior and of its border share a counter and nodes, which one rewriter cannot rename twice.
class SlotRewriter final : public ir::Rewriter {
    bool renames_loops() const override { return false; }
};

class Cutter {
public:
    Cutter(const ir::LoopNest& nest, const ir::Arguments& arguments, const Limits& limits)
        : nest_(nest), builder_(arguments.builder()), limits_(limits) {
        steps_.slot_count = graph::kFirstArgumentSlot;
        for (int i = 0; i < arguments.size(); steps_.slot_count += graph::slot_count(arguments[i++])) {
            if (arguments[i].is_buffer) addresses_.push_back(steps_.slot_count);
        }
    }

    Steps run() {
        steps_.body = cut(nest_.body);
        return std::move(steps_);
    }

private:
    int add_slot(Expr variable) {
        in_slots_.replace(variable, builder_.source(Op::Slot, variable->type, {}, steps_.slot_count, variable->range));
        return steps_.slot_count++;
    }

    Stmt rewritten(Stmt stmt) {
        for (Expr* e : {&stmt.value, &stmt.begin, &stmt.end}) *e = *e ? in_slots_(*e) : Expr();
        for (ir::Write& write : stmt.writes)
            write = {write.buffer, in_slots_(write.base), in_slots_(write.offset), in_slots_(write.value)};
        for (Stmt& inner : stmt.body) inner = rewritten(std::move(inner));
        return stmt;
    }

    std::string last_stored(const Stmt& stmt) const {
        std::string name = stmt.writes.empty() ? "" : nest_.buffers[stmt.writes.back().buffer].name;
        for (auto inner = stmt.body.rbegin(); name.empty() && inner != stmt.body.rend(); ++inner)
            name = last_stored(*inner);
        return name;
    }

    Step work(const Stmt& source) {
        Block own{rewritten(source)};
        const bool is_shared = has_share(source, Stmt::Blocks) || has_share(source, Stmt::Threads);
        Step step{Step::OnHost};
        step.name = last_stored(source);
        step.reason = calls_back(own) ? "it calls outside code" : "it is serial";
        if (!calls_back(own) && (is_shared || steps_of(own[0]) <= kMostSerialSteps)) {
            steps_.kernels.push_back(print_kernel(own[0], steps_.kernels.size(), nest_.buffers, builder_, limits_));
            std::tie(step.kind, step.slot) = std::pair(Step::Launch, static_cast<int>(steps_.kernels.size()) - 1);
            return step;
        }
        IdSet seen;
        for_each_expr(own, [&](Expr root) {
            visit(root, seen, [&](Expr e) {
                if (e->op == Op::Slot && std::count(addresses_.begin(), addresses_.end(), e->value) > 0)
                    step.values.push_back(builder_.index(e->value));
                return true;
            });
        });
        step.statements = std::move(own);
        return step;
    }

    // Lowering puts each stage in an If that always holds.
    static bool is_work(const Stmt& stmt) {
        if (stmt.kind == Stmt::Store || stmt.share != Stmt::Nobody) return true;
        return stmt.kind == Stmt::If && is_const(stmt.value) && !has_share(stmt, Stmt::Blocks) &&
               !has_share(stmt, Stmt::Threads);
    }

    std::vector<Step> cut(const Block& block) {
        std::vector<Step> steps;
        for (const Stmt& stmt : block) {
            if (is_work(stmt)) {
                steps.push_back(work(stmt));
            } else if (stmt.kind == Stmt::Let) {
                // The order of the kernels does what a token would.
                in_slots_.replace(stmt.variable, in_slots_(stmt.value));
            } else if (stmt.kind != Stmt::Poll) {
                steps.push_back(control(stmt));
            }
        }
        return steps;
    }

    Step control(const Stmt& stmt) {
        switch (stmt.kind) {
            case Stmt::Serial: {
                Step step{Step::For, 0, {in_slots_(stmt.begin), in_slots_(stmt.end)}};
                step.slot = add_slot(stmt.variable);
                step.body = cut(stmt.body);
                return step;
            }
            case Stmt::If: return {Step::If, 0, {in_slots_(stmt.value)}, cut(stmt.body)};
            case Stmt::Allocate:
                return {Step::Allocate, addresses_.emplace_back(add_slot(stmt.variable)), {in_slots_(stmt.value)}};
            case Stmt::Free: return {Step::Free, static_cast<int>(in_slots_(stmt.value)->value)};
            case Stmt::Fail: return {Step::Fail, 0, {stmt.value}};
            default: MH_UNREACHABLE();
        }
    }

    const ir::LoopNest& nest_;
    ir::Builder& builder_;
    std::vector<int> addresses_;
    const Limits& limits_;
    SlotRewriter in_slots_;
    Steps steps_;
};

}  // namespace

std::string Steps::source() const {
    std::string text = kPrelude;
    for (const Kernel& kernel : kernels) text += kernel.source;
    return text;
}

Steps cut_into_steps(const ir::LoopNest& nest, const ir::Arguments& arguments, const Limits& limits) {
    return Cutter(nest, arguments, limits).run();
}

}  // namespace mh::backend::opencl
