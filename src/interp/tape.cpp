#include "interp/tape.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"
#include "support/error.hpp"
#include "support/id_map.hpp"

namespace mh::interp {

using ir::Expr;
using ir::kIndex;

class Tape::Recorder {
public:
    explicit Recorder(std::vector<Step>& steps) : steps_(steps) {}

    uint32_t operator()(Expr e) {
        if (const uint32_t* known = places_.find(e->id)) return *known;
        const uint32_t place = record(e);
        return places_[e->id] = place;
    }

private:
    uint32_t add(const Step& step) {
        steps_.push_back(step);
        return static_cast<uint32_t>(steps_.size()) - 1;
    }

    uint32_t record(Expr e) {
        MH_ASSERT(e->op != Op::Var && !e->reads_memory);
        if (keeps_value(e)) return (*this)(e[0]);
        if (e->op == Op::Sum) {
            // Each step of a sum adds one weighted term to the step before.
            uint32_t total = add({Op::Const, kIndex, kIndex, {}, e->value});
            for (size_t i = 0; i < e->args.size(); ++i)
                total = add({Op::Sum, kIndex, kIndex, {total, (*this)(e[i])}, e->weights[i]});
            return total;
        }
        Step step{e->op, e->type, e->args.size() > 0 ? e[0]->type : e->type, {}, e->value};
        for (size_t i = 0; i < e->args.size(); ++i) step.args[i] = (*this)(e[i]);
        return add(step);
    }

    std::vector<Step>& steps_;
    IdMap<uint32_t> places_;
};

Tape::Tape(const std::vector<Expr>& roots) {
    Recorder record(steps_);
    for (Expr root : roots) results_.push_back(record(root));
    for (const Step& step : steps_) {
        if (step.op == Op::Slot) slots_.insert(std::lower_bound(slots_.begin(), slots_.end(), step.value), step.value);
    }
}

bool Tape::reads(int slot) const { return std::binary_search(slots_.begin(), slots_.end(), slot); }

void Tape::evaluate(const int64_t* slots, int64_t* words) const {
    constexpr size_t kUsual = 512;
    int64_t usual[kUsual];
    std::vector<int64_t> many(steps_.size() > kUsual ? steps_.size() : 0);
    int64_t* const values = many.empty() ? usual : many.data();
    int64_t* out = values;
    values[0] = 0;
    for (const Step& step : steps_) {
        const int64_t a = values[step.args[0]], b = values[step.args[1]];
        const bool of_indices = step.operand == kIndex;
        if (step.op == Op::Const) {
            *out++ = step.value;
        } else if (step.op == Op::Slot) {
            *out++ = slots[step.value];
        } else if (step.op == Op::Sum) {
            *out++ = static_cast<int64_t>(static_cast<uint64_t>(a) +
                                          static_cast<uint64_t>(b) * static_cast<uint64_t>(step.value));
        } else if (step.op == Op::And) {
            *out++ = a & b;
        } else if (of_indices && (step.op == Op::Le || step.op == Op::Eq)) {
            *out++ = step.op == Op::Le ? a <= b : a == b;
        } else if (of_indices && (step.op == Op::Min || step.op == Op::Max)) {
            *out++ = (a < b) == (step.op == Op::Min) ? a : b;
        } else {
            const int64_t operands[] = {a, b, values[step.args[2]]};
            *out++ = ir::evaluate(step.op, step.type, step.operand, step.value, operands);
        }
    }
    for (const uint32_t result : results_) *words++ = values[result];
}

}  // namespace mh::interp
