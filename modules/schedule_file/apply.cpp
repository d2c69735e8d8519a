// Giving a file's directives to the functions of a pipeline.
#include <algorithm>
#include <set>

#include "document.hpp"
#include "names.hpp"

namespace mh::schedule_file {
namespace {

class Applier {
public:
    Applier(const Document& document, const Pipeline& pipeline, Coverage coverage, SourceLocation where)
        : document_(document), funcs_(functions_of(pipeline, where)), callers_(funcs_.size()) {
        for (const Func& func : funcs_) {
            const size_t f = views_.size();
            indices_[func.name()] = f;
            for (const std::string& callee : views_.emplace_back(schedule_of(func)).callees)
                callers_[indices_.at(callee)].push_back(f);
        }
        names_ = function_names(views_);
        std::map<std::string, const Entry*> by_name;
        for (const Entry& entry : document.entries) by_name[entry.name] = &entry;
        for (const FunctionName& name : names_) {
            const Entry*& found = entries_.emplace_back();
            for (const std::string& each : {name.numbered, name.shared}) {
                if (!found && coverage != Coverage::WholeFile) found = by_name[name_in_layer(names_, each)];
                if (!found) found = by_name[each];
            }
        }
    }

    bool has_entry(const Func& func) const { return entries_[indices_.at(func.name())] != nullptr; }

    void require_all_matched() const {
        std::set<std::string> known;
        std::vector<std::string> listed;
        for (auto name = names_.rbegin(); name != names_.rend(); ++name) {
            known.insert({name->shared, name->numbered});
            listed.push_back(name->shortest());
        }
        for (const Entry& entry : document_.entries) {
            if (known.count(entry.name) > 0) continue;
            throw Error("the pipeline has no function '" + entry.name + "'. Its functions are " + join(listed, 20) +
                            ". Rename or remove the entry.",
                        entry.where);
        }
    }

    /// The functions without an entry that are placed in a loop which the file replaces, or inside such a function.
    std::vector<Func> dependents() const {
        std::vector<Func> found;
        std::set<std::string> replaced;
        for (size_t f = funcs_.size(); f-- > 0;) {
            const bool is_inside =
                replaced.count(views_[f].compute.function) + replaced.count(views_[f].store.function) > 0;
            if (is_inside && !entries_[f]) found.push_back(funcs_[f]);
            if (is_inside || entries_[f]) replaced.insert(views_[f].name);
        }
        return found;
    }

    void run(const std::vector<Func>& cleared) {
        edit_schedules(funcs_, [&] {
            for (const Func& func : cleared) clear_schedule(func);
            for (size_t f = funcs_.size(); f-- > 0;) {
                if (!entries_[f]) continue;
                clear_schedule(funcs_[f]);
                for (const Directive& directive : *entries_[f]->directives) apply(f, directive);
                views_[f] = schedule_of(funcs_[f]);
            }
            // Every loop must exist before anything is placed in one.
            for (const auto& [f, directive] : placements_) place(f, *directive);
        });
    }

private:
    void apply(size_t f, const Directive& directive) {
        const SourceLocation where = directive.where;
        // Nothing in a file tells a Var from an RVar; the stage knows which of its loops are reductions.
        const auto loop = [&](const std::string& name) {
            return VarOrRVar(name_in_function(views_[f], name), false, where);
        };
        const auto value = [&](const Number& number) {
            return number.param.empty() ? number.value : entries_[f]->params.at(number.param);
        };
        std::vector<VarOrRVar> loops;
        for (const std::string& name : directive.loops) loops.push_back(loop(name));
        const auto made = [&](const char* suffix) { return loop(directive.loops[0] + suffix); };
        Func& func = funcs_[f];
        Stage stage = directive.definition == 0 ? Stage(func) : func.update(directive.definition - 1, where);

        switch (directive.kind) {
            case Directive::Split: stage.split(loops[0], made("o"), made("i"), value(directive.factor)); break;
            case Directive::SplitAmongThreads:
                split_among_threads(func, directive.definition, loops[0], made("o"), made("i"), value(directive.factor),
                                    value(directive.points));
                break;
            case Directive::VectorizeBy:
                stage.split(loops[0], loops[0], made("v"), value(directive.factor)).vectorize(made("v"));
                break;
            case Directive::Vectorize: stage.vectorize(loops[0]); break;
            case Directive::Reorder: stage.reorder(loops); break;
            case Directive::Fuse: fuse(stage, loops, loop(directive.target)); break;
            case Directive::Parallel: stage.parallel(loops[0]); break;
            case Directive::Unroll: stage.unroll(loops[0]); break;
            case Directive::GpuBlocks: stage.gpu_blocks(loops[0]); break;
            case Directive::GpuThreads: stage.gpu_threads(loops[0]); break;
            // What a function uses may be placed in its partner's loops, as they are its own too.
            case Directive::ComputeWith: callers_[f].push_back(find_partner(f, directive)); [[fallthrough]];
            case Directive::ComputeAt:
            case Directive::StoreAt:
            case Directive::ComputeRoot: placements_.emplace_back(f, &directive); break;
            case Directive::ReorderStorage: reorder_storage(func, loops, where); break;
        }
    }

    static void fuse(Stage& stage, const std::vector<VarOrRVar>& loops, const VarOrRVar& fused) {
        stage.fuse(loops[0], loops[1], fused);
        for (size_t i = 2; i < loops.size(); ++i) stage.fuse(loops[i], fused, fused);
    }

    static void reorder_storage(Func& func, const std::vector<VarOrRVar>& dimensions, SourceLocation where) {
        std::vector<Var> order;
        order.reserve(dimensions.size());
        for (const VarOrRVar& dimension : dimensions) order.emplace_back(dimension.name());
        func.reorder_storage(order, where);
    }

    void place(size_t f, const Directive& directive) {
        if (directive.kind == Directive::ComputeRoot) {
            funcs_[f].compute_root(directive.where);
            return;
        }
        const size_t host =
            directive.kind == Directive::ComputeWith ? find_partner(f, directive) : find_host(f, directive);
        const VarOrRVar loop(name_in_function(views_[host], directive.loops[0]), false, directive.where);
        require_loop(host, loop, directive);
        if (directive.kind == Directive::ComputeAt) {
            funcs_[f].compute_at(funcs_[host], loop);
        } else if (directive.kind == Directive::StoreAt) {
            funcs_[f].store_at(funcs_[host], loop);
        } else {
            funcs_[f].compute_with(Stage(funcs_[host]), loop);
        }
    }

    size_t find_partner(size_t f, const Directive& directive) const {
        for (size_t other = names_.size(); other-- > 0;) {
            if (other != f && names_[other].matches(directive.target)) return other;
        }
        throw Error("'" + names_[f].shortest() + "' is computed with '" + directive.target +
                        "', but the pipeline has no other function of that name. Rename or remove it.",
                    directive.where);
    }

    /// The nearest of the functions that use this one, directly or not, that has the name.
    size_t find_host(size_t f, const Directive& directive) const {
        std::vector<size_t> queue{f};
        std::set<size_t> seen;
        std::vector<std::string> users;
        for (size_t next = 0; next < queue.size(); ++next) {
            for (const size_t caller : callers_[queue[next]]) {
                if (names_[caller].matches(directive.target)) return caller;
                if (!seen.insert(caller).second) continue;
                queue.push_back(caller);
                users.push_back(names_[caller].shortest());
            }
        }
        throw Error("'" + names_[f].shortest() + "' is placed in '" + directive.target +
                        "', but no function of that name uses it. " +
                        (users.empty() ? "It is an output, so remove this." : "Name one of " + join(users, 20) + "."),
                    directive.where);
    }

    void require_loop(size_t host, const VarOrRVar& wanted, const Directive& directive) const {
        if (wanted.name() == Var::outermost().name()) return;
        std::vector<std::string> loops;
        for (const ScheduleView::Definition& definition : views_[host].definitions) {
            for (const ScheduleView::Loop& loop : definition.loops) {
                if (loop.name == wanted.name()) return;
                const std::string name = name_in_file(views_[host], loop.name);
                if (std::find(loops.begin(), loops.end(), name) == loops.end()) loops.push_back(name);
            }
        }
        throw Error("'" + directive.target + "' has no loop '" + directive.loops[0] + "'. Its loops are [" +
                        join(loops) + "]; name one of those.",
                    directive.where);
    }

    const Document& document_;
    std::vector<Func> funcs_;
    // These have an element for each of `funcs_`.
    std::vector<std::vector<size_t>> callers_;
    std::vector<ScheduleView> views_;
    std::vector<FunctionName> names_;
    std::vector<const Entry*> entries_;
    std::map<std::string, size_t> indices_;
    std::vector<std::pair<size_t, const Directive*>> placements_;
};

}  // namespace

bool apply_document(const Document& document, const Pipeline& pipeline, Coverage coverage, SourceLocation where) {
    Applier applier(document, pipeline, coverage, where);
    const std::vector<Func> outputs = pipeline.outputs();
    if (coverage == Coverage::WholeFile) {
        applier.require_all_matched();
    } else if (std::none_of(outputs.begin(), outputs.end(), [&](const Func& f) { return applier.has_entry(f); })) {
        return false;
    }
    const std::vector<Func> cleared = coverage == Coverage::ScheduledLayer ? applier.dependents() : std::vector<Func>();
    applier.run(cleared);
    if (!cleared.empty()) Pipeline(pipeline).auto_schedule();
    return true;
}

}  // namespace mh::schedule_file
