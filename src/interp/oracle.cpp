// A function's value at a point is what its last stage left there. Fixing the pure variables of a stage picks a slice
// of the function that no other slice reads or writes, so a slice is run, over the whole reduction domain, when a point
// in it is first asked for. No bounds are needed for that. Only a procedure recurses, so the depth of anything else
// costs only heap.
#include "interp/oracle.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "interp/oracle_ops.hpp"
#include "interp/oracle_state.hpp"
#include "support/error.hpp"

namespace mh::interp {
namespace {

using graph::Statement;

/// Thrown when the call has been stopped.
struct Stopped {};

/// The words of a tuple, or else the stage whose slice must run before they are known.
struct Lookup {
    const int64_t* words;
    StageState* awaited;
};

/// Begins the slice of `stage` through a point and gives true, unless that has happened before.
bool begin_slice(StageState& stage, const int64_t* point) {
    Point slice;
    for (size_t d = 0; d < stage.is_pure.size(); ++d) slice[d] = stage.is_pure[d] ? point[d] : 0;
    if (stage.index > 0) {
        if (stage.started.find(slice.data()) != nullptr) return false;
        stage.started.insert(slice.data());
    }
    std::copy_n(slice.begin(), stage.is_pure.size(), stage.pure.begin());
    return first_point(stage.reduction_box, stage.reduction.data());
}

/// What a function holds at a point after its stage `last`, or so far if that stage is running.
Lookup look_up(FunctionState& state, size_t last, const int64_t* point) {
    for (size_t index = last;; --index) {
        StageState& stage = state.stages[index];
        if (const int64_t* words = stage.stored.find(point)) return {words, nullptr};
        if (begin_slice(stage, point)) return {nullptr, &stage};
    }
}

void check_domain(const FunctionState& state, const int64_t* point) {
    for (size_t d = 0; d < state.domain.size(); ++d) {
        const Interval range = state.domain[d];
        if (range.holds(point[d])) continue;
        fail({}, "'", state.function->name, "' is called at ", point[d], " in dimension ", d,
             ", but is defined only from ", range.min, " to ", range.min + range.extent - 1, ".");
    }
}

Point words_of(const std::vector<Term*>& terms) {
    Point point;
    for (size_t d = 0; d < terms.size(); ++d) point[d] = terms[d]->word;
    return point;
}

/// Where the first stage stores nothing, an output has what its buffers hold, and any other function zeros.
int64_t old_value(const StageState& stage, size_t element) {
    if (stage.owner.buffers.empty()) return 0;
    const BufferView& buffer = stage.owner.buffers[element];
    if (!buffer.holds(stage.pure.data())) return 0;
    return oracle_load(graph::word_type(buffer.parameter.type), buffer.address(stage.pure.data()));
}

/// Dense buffers for a callback, and their slots.
struct Scratch {
    char* add(const std::vector<Interval>& box) {
        const size_t first = slots.size();
        slots.push_back(0);
        int64_t count = 1;
        for (const Interval& side : box) {
            slots.insert(slots.end(), {side.min, side.extent, count});
            count *= std::max<int64_t>(side.extent, 0);
        }
        slots[first] = bit_cast<int64_t>(memory.emplace_back(count).data());
        return bit_cast<char*>(slots[first]);
    }

    std::vector<int64_t> slots;
    std::deque<std::vector<int64_t>> memory;
};

class Oracle {
public:
    Oracle(const std::vector<graph::ParameterPtr>& arguments, const int64_t* slots) : slots_(slots) {
        const int64_t* next = slots + graph::kFirstArgumentSlot;
        for (const graph::ParameterPtr& argument : arguments) {
            first_slots_[argument.get()] = next;
            next += graph::slot_count(*argument);
        }
    }

    BufferView view(const graph::Parameter& buffer) const { return {buffer, first_slot(buffer)}; }

    /// The tuple stays where it is until the next call.
    const int64_t* tuple_at(FunctionState& state, const int64_t* point) {
        check_domain(state, point);
        for (;;) {
            const Lookup found = look_up(state, state.stages.size() - 1, point);
            if (found.words != nullptr) return found.words;
            run(*found.awaited);
        }
    }

    int64_t evaluate(const graph::Expr& expr) {
        if (expr->op == Op::Const) return expr->value;
        graph::Function scalar;
        scalar.types = {expr->type};
        scalar.stages.emplace_back().values = {expr};
        FunctionState state;
        prepare(scalar, state);
        const Point origin{};
        return *tuple_at(state, origin.data());
    }

    FunctionState& state_of(const graph::Function& function) {
        FunctionState& state = functions_[&function];
        if (state.function == nullptr) prepare(function, state);
        return state;
    }

private:
    const int64_t* first_slot(const graph::Parameter& parameter) const {
        const auto found = first_slots_.find(&parameter);
        MH_ASSERT(found != first_slots_.end());
        return found->second;
    }

    std::vector<Interval> evaluate(const std::vector<graph::Range>& ranges) {
        std::vector<Interval> box;
        box.reserve(ranges.size());
        for (const graph::Range& range : ranges) box.push_back({evaluate(range.min), evaluate(range.extent)});
        return box;
    }

    void prepare(const graph::Function& function, FunctionState& state) {
        MH_ASSERT(!function.stages.empty() && function.args.size() <= graph::kMaxDimensions);
        state.function = &function;
        state.domain = evaluate(function.domain);
        for (const graph::Stage& definition : function.stages) {
            StageState& stage =
                state.stages.emplace_back(state, state.stages.size(), function.args.size(), function.types.size());
            if (!definition.body.empty()) return;
            if (definition.domain) stage.reduction_box = evaluate(definition.domain->ranges);
            stage.reduction.resize(stage.reduction_box.size());
            for (size_t d = 0; d < function.args.size(); ++d) {
                const graph::Node& arg = *definition.args[d];
                stage.is_pure.push_back(arg.op == Op::Var && !arg.domain && arg.name == function.args[d]);
                stage.args.push_back(add_terms(stage, arg));
            }
            for (const graph::Expr& value : definition.values) stage.values.push_back(add_terms(stage, *value));
            if (definition.predicate) stage.predicate = add_terms(stage, *definition.predicate);
            for (const graph::Expr& read : definition.reads) {
                std::vector<Term*>& corner = stage.corners.emplace_back();
                for (const graph::Expr& coordinate : read->args) corner.push_back(add_terms(stage, *coordinate));
            }
        }
    }

    Term* add_terms(StageState& stage, const graph::Node& root) {
        return stage.terms.add(root, [&](const graph::Node& node) { return source_of(stage, node); });
    }

    const int64_t* source_of(const StageState& stage, const graph::Node& node) const {
        if (node.op == Op::Threads) return slots_ + graph::kThreadsSlot;
        if (node.parameter) return first_slot(*node.parameter);
        if (node.op != Op::Var) return nullptr;
        const graph::Function& function = *stage.owner.function;
        const std::vector<std::string>& names = node.domain ? node.domain->names : function.args;
        const size_t place = std::find(names.begin(), names.end(), node.name) - names.begin();
        MH_ASSERT(place < (node.domain ? stage.reduction.size() : names.size()));
        return node.domain ? &stage.reduction[place] : &stage.pure[place];
    }

    /// Runs a slice that has begun, and every slice that it needs.
    void run(StageState& first) {
        const size_t base = running_.size();
        running_.push_back(&first);
        while (running_.size() > base) {
            if (StageState* awaited = resume(*running_.back())) {
                running_.push_back(awaited);
            } else {
                running_.pop_back();
            }
        }
    }

    /// Continues a slice. Like resume_external, settle and compute, it gives the stage that it must wait for, or null
    /// when done.
    StageState* resume(StageState& stage) {
        const graph::Stage& definition = stage.owner.function->stages[stage.index];
        if (definition.external) return resume_external(stage, definition);
        do {
            if (stage.predicate != nullptr) {
                if (StageState* awaited = settle(stage, *stage.predicate)) return awaited;
            }
            if (!definition.is_undefined && (stage.predicate == nullptr || stage.predicate->word != 0)) {
                for (const std::vector<Term*>* roots : {&stage.args, &stage.values}) {
                    for (Term* root : *roots) {
                        if (StageState* awaited = settle(stage, *root)) return awaited;
                    }
                }
                int64_t* words = stage.stored.insert(words_of(stage.args).data());
                for (size_t i = 0; i < stage.values.size(); ++i) words[i] = stage.values[i]->word;
                for (const int i : definition.undefined_values) words[i] = old_value(stage, i);
            } else if (stage.index == 0) {
                int64_t* words = stage.stored.insert(stage.pure.data());
                for (size_t i = 0; i < stage.values.size(); ++i) words[i] = old_value(stage, i);
            }
            stage.terms.tick();
        } while (next_point(stage.reduction_box, stage.reduction.data()));
        return nullptr;
    }

    /// Calls the outside code for one point, with copies of all that it needs of its inputs.
    StageState* resume_external(StageState& stage, const graph::Stage& definition) {
        for (const std::vector<Term*>& corner : stage.corners) {
            for (Term* coordinate : corner) {
                if (StageState* awaited = settle(stage, *coordinate)) return awaited;
            }
        }
        const std::vector<Type>& types = stage.owner.function->types;
        Scratch scratch;
        std::vector<Interval> box;
        for (size_t d = 0; d < stage.args.size(); ++d) box.push_back({stage.pure[d], 1});
        for (size_t i = 0; i < types.size(); ++i) scratch.add(box);
        for (size_t i = 0; i < stage.corners.size(); i += 2) {
            box.clear();
            for (size_t d = 0; d < stage.corners[i].size(); ++d) {
                const int64_t min = stage.corners[i][d]->word;
                box.push_back({min, stage.corners[i + 1][d]->word - min + 1});
            }
            copy_input(*definition.reads[i], box, scratch.add(box));
        }
        definition.external->run(scratch.slots.data(), context());
        int64_t* words = stage.stored.insert(stage.pure.data());
        for (size_t i = 0; i < types.size(); ++i) {
            words[i] = oracle_load(graph::word_type(types[i]), scratch.memory[i].data());
        }
        stage.terms.tick();
        return nullptr;
    }

    void copy_input(const graph::Node& read, const std::vector<Interval>& box, char* address) {
        const Type type = graph::word_type(read.type);
        Point point{};
        for (bool more = first_point(box, point.data()); more; more = next_point(box, point.data())) {
            oracle_store(type, address,
                         read.function ? tuple_at(state_of(*read.function), point.data())[read.value]
                                       : oracle_load(type, view(*read.parameter).address(point.data())));
            address += type.bytes();
        }
    }

    const runtime::Call* call() const { return bit_cast<const runtime::Call*>(slots_[graph::kCallSlot]); }
    void* context() const { return call() != nullptr ? call()->context : nullptr; }

    void poll() const {
        if (call() != nullptr && call()->stopped != 0) throw Stopped{};
    }

    /// The function that a Call reads. That of a procedure is its target, once it has run.
    FunctionState& callee_of(const graph::Node& node) {
        FunctionState& state = state_of(*node.function);
        const graph::Stage& definition = node.function->stages[0];
        if (definition.body.empty()) return state;
        if (!std::exchange(state.has_run, true)) execute(state.stages[0], definition.body);
        return state_of(*definition.reads[node.value]->function);
    }

    int64_t word_now(StageState& stage, const graph::Expr& expr) {
        Term& term = *add_terms(stage, *expr);
        stage.terms.tick();
        while (StageState* awaited = settle(stage, term)) run(*awaited);
        return term.word;
    }

    /// Runs a block of a procedure; false if it ended at a Break.
    bool execute(StageState& stage, const std::vector<Statement>& block) {
        const auto rest = std::find_if_not(block.begin(), block.end(),
                                           [&](const Statement& statement) { return execute(stage, statement); });
        for (const Statement& statement : block) {
            if (statement.variable && statement.kind != Statement::Assign)
                stage.variables.erase(statement.variable->value);
        }
        return rest == block.end();
    }

    bool execute(StageState& stage, const Statement& statement) {
        const int64_t word = statement.value ? word_now(stage, statement.value) : 0;
        switch (statement.kind) {
            case Statement::For:
            case Statement::ParallelFor:
                for (int64_t i = word, end = word_now(stage, statement.end); i < end; ++i) {
                    poll();
                    stage.variables[statement.variable->value] = i;
                    if (!execute(stage, statement.body)) break;
                }
                break;
            case Statement::Repeat:
                while (execute(stage, statement.body)) poll();
                break;
            case Statement::If: return word == 0 || execute(stage, statement.body);
            case Statement::Break: return false;
            case Statement::Let:
            case Statement::Declare: stage.variables[statement.variable->value] = word; break;
            case Statement::Assign: variable(stage, *statement.variable) = word; break;
            case Statement::Store: store(stage, *statement.place, word); break;
        }
        return true;
    }

    void store(StageState& stage, const graph::Node& place, int64_t word) {
        Point point;
        for (size_t d = 0; d < place.args.size(); ++d) point[d] = word_now(stage, place.args[d]);
        FunctionState& target = state_of(*place.function);
        // Its definition must run first, or it could overwrite this.
        tuple_at(target, point.data());
        *target.stages.back().stored.insert(point.data()) = word;
    }

    static int64_t& variable(StageState& stage, const graph::Node& local) {
        const auto found = stage.variables.find(local.value);
        if (found == stage.variables.end()) {
            fail({}, "A Local is used outside the loop or the block that it belongs to. Declare it before that block.");
        }
        return found->second;
    }

    StageState* settle(StageState& stage, Term& root) {
        if (is_known(root)) return nullptr;
        if (stage.pending.empty()) stage.pending.push_back(&root);
        while (!stage.pending.empty()) {
            Term& term = *stage.pending.back();
            if (Term* operand = missing_operand(term)) {
                stage.pending.push_back(operand);
                continue;
            }
            if (term.node->op == Op::Loop && step_loop(term)) {
                poll();
                continue;
            }
            if (StageState* awaited = compute(stage, term)) return awaited;
            term.time = term.scope->clock;
            stage.pending.pop_back();
        }
        return nullptr;
    }

    StageState* compute(StageState& stage, Term& term) {
        const graph::Node& node = *term.node;
        switch (node.op) {
            case Op::Const: term.word = node.value; break;
            case Op::Var:
            case Op::Param:
            case Op::Threads: term.word = *term.source; break;
            case Op::Field: term.word = static_cast<int32_t>(term.source[1 + node.value]); break;
            case Op::Select: term.word = chosen_arm(term)->word; break;
            case Op::Local: term.word = term.source ? *term.source : variable(stage, node); break;
            case Op::Loop: break;
            case Op::Result: term.word = term.operands[0]->body->words[1 + node.value]; break;
            case Op::Read: {
                const BufferView buffer{*node.parameter, term.source};
                term.word = oracle_load(graph::word_type(node.type), buffer.address(words_of(term.operands).data()));
                break;
            }
            case Op::Call: {
                if (term.callee == nullptr) term.callee = node.function ? &callee_of(node) : &stage.owner;
                const Point point = words_of(term.operands);
                check_domain(*term.callee, point.data());
                const size_t last = node.function ? term.callee->stages.size() - 1 : stage.index;
                const Lookup found = look_up(*term.callee, last, point.data());
                if (found.words == nullptr) return found.awaited;
                term.word = found.words[term.callee->function->types.size() == 1 ? 0 : node.value];
                break;
            }
            case Op::Extern: {
                std::vector<int64_t> words;
                words.reserve(term.operands.size());
                for (const Term* operand : term.operands) words.push_back(operand->word);
                term.word = node.callback->run(words.data(), context());
                break;
            }
            default: {
                const auto operand = [&](size_t i) { return i < term.operands.size() ? term.operands[i]->word : 0; };
                term.word = oracle_op(node, operand(0), operand(1), operand(2));
            }
        }
        return nullptr;
    }

    const int64_t* slots_;
    std::unordered_map<const graph::Parameter*, const int64_t*> first_slots_;
    std::unordered_map<const graph::Function*, FunctionState> functions_;
    /// Each waits for the next.
    std::vector<StageState*> running_;
};

}  // namespace

bool run_oracle(const graph::Pipeline& pipeline, const int64_t* slots) try {
    struct Store {
        void* address;
        int64_t word;
        Type type;
    };
    std::vector<Store> stores;
    Oracle oracle(pipeline.arguments, slots);
    for (const graph::Output& output : pipeline.outputs) {
        std::vector<BufferView>& buffers = oracle.state_of(*output.function).buffers;
        for (size_t i = buffers.size(); i < output.buffers.size(); ++i)
            buffers.push_back(oracle.view(*output.buffers[i]));
    }
    for (const graph::Output& output : pipeline.outputs) {
        FunctionState& state = oracle.state_of(*output.function);
        for (size_t element = 0; element < output.buffers.size(); ++element) {
            const BufferView buffer = oracle.view(*output.buffers[element]);
            std::vector<Interval> box(buffer.parameter.dimensions);
            for (int d = 0; d < buffer.parameter.dimensions; ++d) box[d] = buffer.side(d);
            Point point{};
            for (bool more = first_point(box, point.data()); more; more = next_point(box, point.data())) {
                const int64_t word = oracle.tuple_at(state, point.data())[element];
                stores.push_back({buffer.address(point.data()), word, graph::word_type(buffer.parameter.type)});
            }
        }
    }
    for (const Store& store : stores) oracle_store(store.type, store.address, store.word);
    return true;
} catch (const Stopped&) {
    return false;
}

int64_t evaluate_oracle(const graph::Expr& expr, const std::vector<graph::ParameterPtr>& arguments,
                        const int64_t* slots) try {
    return Oracle(arguments, slots).evaluate(expr);
} catch (const Stopped&) {
    return 0;
}

}  // namespace mh::interp
