#include "ir/import.hpp"

#include "ir/coordinates.hpp"
#include "ir/index.hpp"
#include "ir/prune.hpp"
#include "ir/traverse.hpp"
#include "support/error.hpp"

namespace mh::ir {
namespace {

constexpr Range kCoordinates{-graph::kMaxCoordinate, graph::kMaxCoordinate};

// One use of one definition.
struct Scope {
    std::vector<std::pair<const std::string*, Expr>> variables;
    // What an inlined function holds so far, or else the stored function that an update belongs to.
    std::vector<Expr> accumulated;
    const Function* self = nullptr;
    IdMap<Expr> shared;
    std::vector<uintptr_t> history;

    void bind(const std::string& name, Expr value) { variables.emplace_back(&name, value); }
};

class Importer {
public:
    Importer(const Arguments& arguments, Pipeline* pipeline, bool parts_products = false)
        : builder_(arguments.builder()), arguments_(arguments), pipeline_(pipeline), parts_products_(parts_products) {}

    Expr value(const graph::Expr& e, Scope& scope) {
        if (e.use_count() == 1 || e->args.empty()) return translate(*e, scope);
        const auto key = reinterpret_cast<uintptr_t>(e.get());
        if (const Expr* known = scope.shared.find(key); known && *known) return *known;
        const Expr result = translate(*e, scope);
        scope.history.push_back(key);
        return scope.shared[key] = result;
    }

    std::vector<Expr> values(const std::vector<graph::Expr>& sources, Scope& scope) {
        std::vector<Expr> results;
        results.reserve(sources.size());
        for (const graph::Expr& source : sources) results.push_back(value(source, scope));
        return results;
    }

    void define(Function& function, bool narrow_storage) {
        const graph::Function& source = function.source;
        function.variables.clear();
        function.domain.clear();
        function.stages.clear();
        for (const graph::Range& range : source.domain) function.domain.push_back(interval(range));
        function.fixed.assign(source.args.size(), {});
        for (const graph::Bound& bound : source.schedule.bounds) {
            Scope none;
            auto& [first, extent] = function.fixed[bound.dimension];
            if (bound.range.min) first = cast(kIndex, value(bound.range.min, none));
            if (bound.range.extent) extent = cast(kIndex, value(bound.range.extent, none));
        }
        for (size_t d = 0; d < source.args.size(); ++d) {
            const Range range = source.domain.empty() ? kCoordinates : range_within(function.domain[d]);
            function.variables.push_back(builder_.variable(kIndex, range, source.args[d]));
        }
        function.stored_types = source.types;
        function.ranges.clear();
        for (Type type : source.types) function.ranges.push_back(range_of(type));
        for (const graph::Stage& stage : source.stages) function.stages.push_back(stored_stage(function, stage));
        for (Stage& stage : function.stages) {
            std::vector<Expr*> roots;
            for (Expr& e : stage.values) roots.push_back(&e);
            for (Expr& e : stage.coordinates) roots.push_back(&e);
            if (has_loops_) prune_loops(roots);
        }
        if (source.stages.size() > 1 || function.is_exposed || source.stages[0].is_undefined) return;
        if (source.stages[0].predicate) return;
        for (size_t i = 0; i < source.types.size(); ++i) {
            Expr& stored = function.stages[0].values[i];
            // Doubles that are computed as small integers, as a derivative of bytes is, take a quarter of the room.
            const bool is_whole = stored->type == Float(64) && stored->op == Op::Cast && !stored[0]->type.is_float() &&
                                  narrowest_type(stored[0]->range).bits() == 16;
            const Expr value = is_whole ? stored[0] : stored;
            const Type narrow = narrowest_type(function.ranges[i] = stored->range);
            // Long rows that the schedule fixes are laid out for their readers, and stay as they are declared.
            const Expr length = function.fixed.empty() || !function.fixed[0].first ? Expr() : function.fixed[0].second;
            const bool is_laid_out = length && is_const(length) && length->value > 4 && function.procedure < 0;
            if (narrow_storage && !is_laid_out && function.output < 0 && !value->type.is_float() &&
                narrow.bits() < stored->type.bits()) {
                stored = cast(function.stored_types[i] = narrow, value);
            }
        }
    }

private:
    static Range range_within(const Interval& interval) {
        return intersection({interval.lo->range.lo, interval.hi->range.hi}, kCoordinates);
    }

    Interval interval(const graph::Range& range) {
        Scope none;
        const Expr first = index_(value(range.min, none));
        return {first, first + cast(kIndex, value(range.extent, none)) - 1};
    }

    std::vector<Expr> indices(std::vector<Expr> coordinates) {
        for (Expr& coordinate : coordinates) coordinate = index_(coordinate);
        return coordinates;
    }

    Expr translate(const graph::Node& node, Scope& scope) {
        const Type type = graph::word_type(node.type);
        switch (node.op) {
            case Op::Const: return builder_.constant(type, node.value);
            case Op::Var:
                for (const auto& [name, bound] : scope.variables) {
                    if (*name == node.name) return bound;
                }
                MH_UNREACHABLE();
            case Op::Param: return arguments_.scalar(arguments_.index_of(*node.parameter));
            case Op::Field:
                return cast(Int(32),
                            arguments_.field(arguments_.index_of(*node.parameter), static_cast<int>(node.value / 3),
                                             static_cast<graph::Field>(node.value % 3)));
            case Op::Threads: return cast(Int(32), arguments_.threads());
            case Op::Read:
                return builder_.source(Op::Call, type, indices(values(node.args, scope)),
                                       arguments_.index_of(*node.parameter), range_of(type));
            case Op::Call: return call(node, scope);
            case Op::Local: MH_ASSERT(locals_.find(node.value + 1)); return locals_[node.value + 1];
            case Op::Loop: return loop(node, scope);
            case Op::Result: {
                const LoopView view{value(node.args[0], scope)};
                const Range range = hull(view.initial(node.value)->range, view.next(node.value)->range);
                return builder_.source(Op::Result, type, {view.loop}, node.value, range);
            }
            case Op::Extern: {
                std::vector<Expr> args = values(node.args, scope);
                args.insert(args.begin(), {arguments_.call(), builder_.index(0)});
                return builder_.source(Op::Extern, type, args, reinterpret_cast<int64_t>(node.callback.get()),
                                       range_of(type));
            }
            default: break;
        }
        Expr args[3];
        for (size_t i = 0; i < node.args.size(); ++i) {
            args[i] = value(node.args[i], scope);
            if (node.op == Op::Select && is_const(args[0])) return value(node.args[args[0]->value ? 1 : 2], scope);
        }
        if (node.op == Op::Fma && parts_products_ && !node.is_strict) return args[0] * args[1] + args[2];
        return builder_.make(node.op, type, {args, node.args.size()}, node.value);
    }

    Expr bind_local(const graph::Expr& local, const Range& range) {
        return locals_[local->value + 1] =
                   builder_.variable(graph::word_type(local->type), range, concat("v", local->value));
    }

    Expr bind_counter(const graph::Expr& local, Expr begin, Expr end) {
        const Expr counter = builder_.variable(kIndex, counter_range(begin, end), concat("i", local->value));
        // Between bounds that may be anything it is data, which wraps. The detour keeps it from passing for an index.
        const bool is_coordinate = index_.is_tame(cast(Int(32), begin)) && index_.is_tame(cast(Int(32), end));
        locals_[local->value + 1] =
            is_coordinate ? cast(Int(32), counter)
                          : builder_.unfolded(Op::Cast, Int(32), {builder_.unfolded(Op::Cast, Int(64), {counter})});
        return counter;
    }

    Expr loop(const graph::Node& node, Scope& scope) {
        has_loops_ = true;
        std::vector<Expr> args(node.args.size());
        args[1] = node.value ? builder_.index(0) : cast(kIndex, value(node.args[1], scope));
        args[2] = node.value ? builder_.index(LoopView::kEndless) : cast(kIndex, value(node.args[2], scope));
        for (size_t at = LoopView::kHeader; at < args.size(); at += 3) args[at + 1] = value(node.args[at + 1], scope);
        args[0] = bind_counter(node.args[0], args[1], args[2]);
        for (size_t at = LoopView::kHeader; at < args.size(); at += 3)
            args[at] = bind_local(node.args[at], range_of(args[at + 1]->type));
        const size_t known = scope.history.size();
        args[3] = value(node.args[3], scope);
        for (size_t at = LoopView::kHeader; at < args.size(); at += 3) args[at + 2] = value(node.args[at + 2], scope);
        // The copies of a loop, one for each channel, share nodes that mean something else in each.
        Dependence is_inside(args[0]);
        for (size_t at = LoopView::kHeader; at < args.size(); at += 3) is_inside.add(args[at]);
        for (size_t i = known; i < scope.history.size(); ++i) {
            Expr& remembered = scope.shared[scope.history[i]];
            if (remembered && is_inside(remembered)) remembered = {};
        }
        return builder_.opaque(Op::Loop, kIndex, args, static_cast<int64_t>(args.size() - LoopView::kHeader) / 3);
    }

    Block statements(const std::vector<graph::Statement>& sources, Scope& scope) {
        using graph::Statement;
        constexpr Stmt::Kind kKinds[] = {Stmt::Serial, Stmt::Parallel, Stmt::Repeat, Stmt::If,   Stmt::Break,
                                         Stmt::Let,    Stmt::Declare,  Stmt::Assign, Stmt::Store};
        Block block;
        for (const Statement& source : sources) {
            Stmt stmt(kKinds[source.kind], {}, source.value ? value(source.value, scope) : Expr());
            if (source.end) {
                stmt.begin = cast(kIndex, std::exchange(stmt.value, {}));
                stmt.end = cast(kIndex, value(source.end, scope));
                stmt.variable = bind_counter(source.variable, stmt.begin, stmt.end);
            } else if (source.kind == Statement::Assign) {
                stmt.variable = value(source.variable, scope);
            } else if (source.variable) {
                stmt.variable = bind_local(
                    source.variable, source.kind == Statement::Let ? stmt.value->range : range_of(stmt.value->type));
            } else if (source.place) {
                const Expr place = value(source.place, scope);
                stmt.writes = {{static_cast<int>(place->value), {}, place, std::exchange(stmt.value, {})}};
            }
            stmt.body = statements(source.body, scope);
            stmt.kind == Stmt::If ? append_if(block, stmt.value, std::move(stmt.body))
                                  : block.push_back(std::move(stmt));
        }
        return block;
    }

    Expr read(const Function& function, int64_t element, Exprs coordinates) {
        return cast(function.source.types[element],
                    builder_.source(Op::Call, function.stored_types[element], coordinates,
                                    function.first_buffer + element, function.ranges[element]));
    }

    Expr call(const graph::Node& node, Scope& scope) {
        if (!node.function && !scope.self) return scope.accumulated[node.value];
        const std::vector<Expr> args = values(node.args, scope);
        const Function& callee =
            node.function ? pipeline_->functions[pipeline_->index_of(node.function.get())] : *scope.self;
        if (callee.is_procedure()) {
            const graph::Function* target = callee.source.stages[0].reads[node.value]->function.get();
            return read(pipeline_->functions[pipeline_->index_of(target)], 0, indices(args));
        }
        if (!callee.inlined) return read(callee, node.value, indices(args));
        const uint32_t key = builder_.opaque(Op::Call, Bool(), args, -callee.first_buffer - 1)->id;
        if (!expansions_.find(key)) {
            const bool outer = std::exchange(keeps_loops_, callee.keeps_loops);
            std::vector<Expr> expansion = expand(callee.source, args);
            keeps_loops_ = outer;
            expansions_[key] = std::move(expansion);
        }
        return expansions_[key][node.value];
    }

    std::vector<Expr> expand(const graph::Function& function, const std::vector<Expr>& args) {
        Scope scope;
        for (size_t d = 0; d < args.size(); ++d) scope.bind(function.args[d], args[d]);
        for (const graph::Stage& stage : function.stages) {
            scope.accumulated = accumulate(stage, scope, stage.domain ? stage.domain->names.size() : 0);
        }
        return scope.accumulated;
    }

    // Applies a stage for each point of the first `dimensions` dimensions of its domain.
    std::vector<Expr> accumulate(const graph::Stage& stage, const Scope& outer, size_t dimensions) {
        Scope scope{outer.variables, outer.accumulated, nullptr, {}};
        if (dimensions == 0) {
            std::vector<Expr> results = values(stage.values, scope);
            // Where a first stage skips a point, nothing is accumulated and any value will do.
            for (size_t i = 0; stage.predicate && i < scope.accumulated.size(); ++i) {
                results[i] = select(value(stage.predicate, scope), results[i], scope.accumulated[i]);
            }
            return results;
        }
        const std::string& name = stage.domain->names[dimensions - 1];
        const Interval range = interval(stage.domain->ranges[dimensions - 1]);
        scope.bind(name, {});
        Expr& position = scope.variables.back().second;
        if (const int64_t steps = unrolled_steps(*stage.domain, dimensions); steps >= 0) {
            const int64_t enclosing = std::exchange(copies_, copies_ * std::max<int64_t>(range.extent()->value, 1));
            for (int64_t i = 0; i < range.extent()->value; ++i) {
                position = cast(Int(32), range.lo + i);
                scope.accumulated = accumulate(stage, scope, dimensions - 1);
            }
            copies_ = enclosing;
            return scope.accumulated;
        }
        const Expr counter = builder_.variable(kIndex, range_within(range), name);
        position = cast(Int(32), counter);
        for (Expr& state : scope.accumulated) state = builder_.variable(state->type, range_of(state->type), "carried");
        const std::vector<Expr> next = accumulate(stage, scope, dimensions - 1);
        std::vector<Expr> carried;
        for (size_t i = 0; i < next.size(); ++i)
            carried.insert(carried.end(), {scope.accumulated[i], outer.accumulated[i], next[i]});
        return make_loop(counter, range.lo, range.hi + 1, carried);
    }

    // How many steps the first dimensions of a domain take, or -1 if they are not to be written out.
    int64_t unrolled_steps(const graph::ReductionDomain& domain, size_t dimensions) {
        int64_t steps = 1;
        if (is_const(interval(domain.ranges[dimensions - 1]).extent(), 1)) return 1;
        for (size_t d = 0; d < dimensions; ++d) {
            const Expr extent = interval(domain.ranges[d]).extent();
            if (!is_const(extent) || (steps *= std::max<int64_t>(extent->value, 0)) > kMostUnrolledSteps) return -1;
        }
        return !keeps_loops_ && steps * copies_ <= 4 * kMostUnrolledSteps ? steps : -1;
    }

    void assume_no_overflow(Expr comparison, Stage& stage) {
        for (const Expr side : comparison->args) {
            if (side->type == kIndex || fits(index_(side), Int(32))) continue;
            for (const bool is_low : {true, false}) {
                Rewriter at_corner;
                for (size_t d = 0; d < stage.declared_box.size(); ++d) {
                    const bool rises = Linear(index_(side)).weight_of(stage.reduction_variables[d]) >= 0;
                    const Interval& range = stage.declared_box[d];
                    at_corner.replace(stage.reduction_variables[d], rises == is_low ? range.lo : range.hi);
                }
                stage.assumed.push_back(at_corner(index_(side)));
            }
        }
    }

    // A comparison of one reduction variable with the arguments narrows its range, and with it what the stage reads.
    Expr absorb(Expr predicate, Stage& stage) {
        if (predicate->op == Op::And) return absorb(predicate[0], stage) & absorb(predicate[1], stage);
        if (!is_comparison(predicate->op) || predicate->reads_memory) return predicate;
        if (predicate[0]->type != kIndex && predicate[0]->type != Int(32)) return predicate;
        const Expr condition = index_.slack_of(predicate);
        if (predicate->op == Op::Eq) {
            assume_no_overflow(predicate, stage);
            return absorb(at_most(0, condition), stage) & absorb(at_most(condition, 0), stage);
        }
        for (size_t d = 0; d < stage.reduction_variables.size(); ++d) {
            const auto [first, last] = solve_non_negative(condition, stage.reduction_variables[d]);
            if ((!first && !last) || (first ? first : last)->variables != 0) continue;
            Interval& range = stage.reduction_box[d];
            range = {first ? max(range.lo, first) : range.lo, last ? min(range.hi, last) : range.hi};
            assume_no_overflow(predicate, stage);
            return builder_.boolean(true);
        }
        if (predicate[0]->type == kIndex) stage.conditions.push_back(condition);
        return predicate;
    }

    Stage stored_stage(const Function& function, const graph::Stage& source) {
        Stage stage;
        Scope scope;
        scope.self = &function;
        for (size_t d = 0; d < function.variables.size(); ++d) {
            scope.bind(function.source.args[d], cast(Int(32), function.variables[d]));
        }
        for (size_t d = 0; source.domain && d < source.domain->names.size(); ++d) {
            stage.reduction_box.push_back(interval(source.domain->ranges[d]));
            stage.reduction_variables.push_back(
                builder_.variable(kIndex, range_within(stage.reduction_box[d]), source.domain->names[d]));
            scope.bind(source.domain->names[d], cast(Int(32), stage.reduction_variables[d]));
        }
        for (size_t d = 0; d < source.args.size(); ++d) {
            const bool pure = source.args[d]->op == Op::Var && source.args[d]->name == function.source.args[d];
            stage.coordinates.push_back(pure ? function.variables[d] : index_(value(source.args[d], scope)));
        }
        stage.values = values(source.values, scope);
        stage.declared_box = stage.reduction_box;
        stage.reads = values(source.reads, scope);
        stage.body = statements(source.body, scope);
        if (!source.predicate) return stage;
        const Expr predicate = absorb(value(source.predicate, scope), stage);
        for (size_t i = 0; i < stage.values.size(); ++i) {
            stage.values[i] =
                select(predicate, stage.values[i], read(function, static_cast<int64_t>(i), stage.coordinates));
        }
        for (const int i : source.undefined_values) stage.values[i] = read(function, i, stage.coordinates);
        return stage;
    }

    Builder& builder_;
    const Arguments& arguments_;
    Pipeline* pipeline_;
    bool parts_products_;
    Coordinates index_;
    IdMap<std::vector<Expr>> expansions_;
    IdMap<Expr> locals_;
    int64_t copies_ = 1;
    bool has_loops_ = false, keeps_loops_ = false;
};

}  // namespace

void import_definitions(Pipeline& pipeline, const Arguments& arguments, bool narrow_storage, bool parts_products) {
    Importer importer(arguments, &pipeline, parts_products);
    for (Function& function : pipeline.functions) {
        if (!function.inlined) importer.define(function, narrow_storage);
    }
}

std::vector<Expr> import_expressions(const std::vector<graph::Expr>& expressions, const Arguments& arguments) {
    Scope none;
    return Importer(arguments, nullptr).values(expressions, none);
}

Expr import_index(const graph::Expr& e, const Arguments& arguments) {
    return cast(kIndex, import_expressions({e}, arguments)[0]);
}

}  // namespace mh::ir
