#include "api/specialized_program.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "runtime/short_lock.hpp"
#include "schedule/check.hpp"
#include "support/error.hpp"

namespace mh::api {
namespace {

using graph::Expr;
using graph::Stage;
using FixedSlots = std::vector<std::pair<int, int64_t>>;

void add_conditions(const Stage& stage, std::vector<Expr>& conditions) {
    for (const Stage& special : stage.specializations) {
        conditions.push_back(special.condition);
        add_conditions(special, conditions);
    }
}

/// What the conditions of one call came to.
struct Outcomes {
    const std::vector<Expr>& conditions;
    std::vector<int64_t> words;

    bool holds(const Expr& condition) const {
        return words[std::find(conditions.begin(), conditions.end(), condition) - conditions.begin()] != 0;
    }

    /// The specialization that a stage comes to. `tested` gets the conditions that were looked at on the way.
    const Stage& choose(const Stage& stage, std::vector<Expr>* tested = nullptr) const {
        for (const Stage& special : stage.specializations) {
            if (tested) tested->push_back(special.condition);
            if (holds(special.condition)) return choose(special, tested);
        }
        return stage;
    }
};

/// An output's shape is left out, since the driver may compute it in a larger buffer.
void fix_slot(const graph::Node& leaf, int64_t word, const driver::Program& program, FixedSlots& fixed) {
    if ((leaf.op != Op::Param && leaf.op != Op::Field) || leaf.type.is_float()) return;
    for (const graph::Output& output : program.pipeline().outputs) {
        if (std::count(output.buffers.begin(), output.buffers.end(), leaf.parameter) > 0) return;
    }
    const int offset = leaf.op == Op::Field ? 1 + static_cast<int>(leaf.value) : 0;
    const std::pair fact(program.slot_of(*leaf.parameter) + offset, word);
    if (std::count(fixed.begin(), fixed.end(), fact) == 0) fixed.push_back(fact);
}

/// Adds the slots whose values follow from a condition's.
void learn(const graph::Node& condition, bool holds, const driver::Program& program, FixedSlots& fixed) {
    if (condition.op == (holds ? Op::And : Op::Or)) {
        for (const Expr& part : condition.args) learn(*part, holds, program, fixed);
    } else if (condition.op == Op::Xor && condition.args[1]->op == Op::Const) {
        learn(*condition.args[0], holds != (condition.args[1]->value != 0), program, fixed);
    } else if (condition.op == Op::Eq && holds) {
        for (const int side : {0, 1}) {
            const graph::Node& other = *condition.args[1 - side];
            if (other.op == Op::Const) fix_slot(*condition.args[side], other.value, program, fixed);
        }
    } else {
        fix_slot(condition, holds ? 1 : 0, program, fixed);
    }
}

}  // namespace

struct SpecializedProgram::Case {
    Case(const driver::Program& general, const Outcomes& outcomes, FixedSlots fixed) {
        graph::Pipeline pipeline = graph::snapshot(general.pipeline());
        for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline)) {
            for (Stage& stage : function->stages) {
                std::vector<Expr> tested;
                stage = Stage(outcomes.choose(stage, &tested));
                stage.specializations.clear();
                if (!failure) failure = stage.failure;
                for (const Expr& condition : tested) {
                    const Expr known = graph::integer_constant(Bool(), outcomes.holds(condition) ? 1 : 0);
                    graph::Rewriter settle(
                        [&](const Expr& node) { return graph::equal(node, condition) ? known : node; });
                    graph::rewrite(stage, settle);
                    learn(*condition, outcomes.holds(condition), general, fixed);
                }
            }
        }
        program = std::make_unique<driver::Program>(std::move(pipeline), std::move(fixed));
    }

    std::unique_ptr<driver::Program> program;
    std::shared_ptr<const std::string> failure;
};

SpecializedProgram::SpecializedProgram(graph::Pipeline pipeline, FixedSlots fixed_slots)
    : fixed_slots_(std::move(fixed_slots)), general_(std::move(pipeline), fixed_slots_) {
    schedule::check(general_.pipeline());
    for (const graph::FunctionPtr& function : graph::functions_in_order(general_.pipeline())) {
        for (const Stage& stage : function->stages) {
            if (!stage.specializations.empty()) stages_.push_back(&stage);
            add_conditions(stage, conditions_);
        }
    }
    if (!stages_.empty())
        outcomes_ = std::make_unique<driver::HostExpressions>(conditions_, general_.pipeline().arguments);
}

const SpecializedProgram::Case& SpecializedProgram::case_for(const int64_t* slots) const {
    Outcomes outcomes{conditions_, std::vector<int64_t>(conditions_.size())};
    outcomes_->evaluate(slots, outcomes.words.data());
    std::vector<const Stage*> chosen;
    chosen.reserve(stages_.size());
    for (const Stage* stage : stages_) chosen.push_back(&outcomes.choose(*stage));
    const runtime::ShortLock lock(mutex_);
    auto found = cases_.find(chosen);
    if (found == cases_.end())
        found = cases_.emplace(chosen, std::make_shared<Case>(general_, outcomes, fixed_slots_)).first;
    return *found->second;
}

void SpecializedProgram::run(const runtime::Target& target, int64_t* slots, SourceLocation where, void* context,
                             const driver::Residents& residents) const {
    if (stages_.empty()) return general_.run(target, slots, where, context, residents);
    const Case& chosen = case_for(slots);
    if (chosen.failure) fail_call(where, "no specialization fits this call: ", *chosen.failure);
    chosen.program->run(target, slots, where, context, residents);
}

std::shared_ptr<const driver::Executable> SpecializedProgram::variant_for(const runtime::Target& target,
                                                                          const int64_t* slots) const {
    return (stages_.empty() ? general_ : *case_for(slots).program).variant_for(target, slots);
}

void SpecializedProgram::cancel() const {
    general_.cancel();
    const runtime::ShortLock lock(mutex_);
    for (const auto& entry : cases_) entry.second->program->cancel();
}

int SpecializedProgram::compile_count() const {
    const runtime::ShortLock lock(mutex_);
    int count = general_.compile_count();
    for (const auto& entry : cases_) count += entry.second->program->compile_count();
    return count;
}

}  // namespace mh::api
