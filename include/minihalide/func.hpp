// Functions over integer grids: their definitions, and where they are computed.
#pragma once

#include "minihalide/external.hpp"
#include "minihalide/func_ref.hpp"
#include "minihalide/realizable.hpp"

namespace mh {

/// A function from integer coordinates to values. Copies share it. Its loop directives apply to the pure definition.
class MH_API Func : public detail::LoopDirectives<Func>, public detail::Realizable {
public:
    /// A Func without a definition. A name that is taken gets a suffix: "blur", then "blur$1".
    Func();
    explicit Func(const std::string& name);
    /// The same, whose definition must have these types and this rank. No types, or AnyDims, leaves that open.
    Func(const Type& type, int dimensions, const std::string& name, SourceLocation where = SourceLocation::here())
        : Func(std::vector<Type>{type}, dimensions, name, where) {}
    Func(const std::vector<Type>& types, int dimensions, const std::string& name,
         SourceLocation where = SourceLocation::here());
    /// A Func of no dimensions with this value.
    explicit Func(const Expr& value, SourceLocation where = SourceLocation::here());
    /// A Func that reads a Buffer.
    explicit Func(const detail::BufferBase& buffer, SourceLocation where = SourceLocation::here());
    /// Wraps the compiler's own form.
    explicit Func(std::shared_ptr<graph::Function> function);

    /// Its name.
    const std::string& name() const;
    /// Whether it has a pure definition.
    bool defined() const;
    /// Its rank, and how many values it gives at each point.
    int dimensions(SourceLocation where = SourceLocation::here()) const;
    int outputs(SourceLocation where = SourceLocation::here()) const;
    /// The type of its only value, and the types of all of them.
    Type type(SourceLocation where = SourceLocation::here()) const;
    const std::vector<Type>& types(SourceLocation where = SourceLocation::here()) const;
    /// The Vars of its pure definition.
    std::vector<Var> args(SourceLocation where = SourceLocation::here()) const;
    /// Whether it has updates, and how many.
    bool has_update_definition() const { return num_update_definitions() > 0; }
    int num_update_definitions() const;
    /// Older names of type() and types().
    Type output_type(SourceLocation where = SourceLocation::here()) const { return type(where); }
    const std::vector<Type>& output_types(SourceLocation where = SourceLocation::here()) const { return types(where); }
    /// The right side of its pure definition.
    Expr value(SourceLocation where = SourceLocation::here()) const;
    Tuple values(SourceLocation where = SourceLocation::here()) const;
    /// The coordinates, the right side and the reduction variables of an update.
    std::vector<Expr> update_args(int index = 0, SourceLocation where = SourceLocation::here()) const;
    Expr update_value(int index = 0, SourceLocation where = SourceLocation::here()) const;
    Tuple update_values(int index = 0, SourceLocation where = SourceLocation::here()) const;
    std::vector<RVar> rvars(int index = 0, SourceLocation where = SourceLocation::here()) const;

    /// Defines it by C++ code that computes a region at a time.
    void define_external(const std::vector<Type>& types, const std::vector<Var>& args,
                         const std::vector<ExternalInput>& inputs, ExternalCode code,
                         SourceLocation where = SourceLocation::here());
    /// Whether it was defined so.
    bool is_extern() const;

    /// A call or the left side of a definition. Coordinates are integers that int32 can hold.
    FuncRef operator()(std::vector<Expr> coordinates = {}, SourceLocation where = SourceLocation::here()) const {
        return {function(), std::move(coordinates), where};
    }
    template <typename V, typename = std::enable_if_t<std::is_same_v<V, Var>>>
    FuncRef operator()(const std::vector<V>& vars, SourceLocation where = SourceLocation::here()) const {
        return {function(), {vars.begin(), vars.end()}, where};
    }
    template <typename... Rest>
    FuncRef operator()(const Operand& first, const Rest&... rest) const {
        return {function(), {first.expr(), Operand(rest).expr()...}, first.where};
    }

    /// An update, counted from 0, for its loop directives.
    Stage update(int index = 0, SourceLocation where = SourceLocation::here()) const;
    /// The pure definition.
    operator Stage() const { return {function(), 0}; }

    /// A Func that copies this one, and that all other Funcs, or only these, call in its place. Asking again gives the
    /// same Func. A consumer that reaches this one only through others stands for those.
    Func in(SourceLocation where = SourceLocation::here());
    Func in(const Func& consumer, SourceLocation where = SourceLocation::here());
    Func in(const std::vector<Func>& consumers, SourceLocation where = SourceLocation::here());
    /// The same, but the new Func repeats this one's definitions, and starts with its schedule.
    Func clone_in(const Func& consumer, SourceLocation where = SourceLocation::here());
    Func clone_in(const std::vector<Func>& consumers, SourceLocation where = SourceLocation::here());
    /// Checks that it only copies another Func or an array. It stays an ordinary copy.
    Func copy_to_host(SourceLocation where = SourceLocation::here()) { return copy_to_device(DeviceAPI::Host, where); }
    Func copy_to_device(DeviceAPI device = DeviceAPI::Default_GPU, SourceLocation where = SourceLocation::here());

    /// Computes it wherever it is called and stores nothing, as at first.
    Func& compute_inline(SourceLocation where = SourceLocation::here());
    /// Computes all that is needed of it once, before its callers.
    Func& compute_root(SourceLocation where = SourceLocation::here());
    /// Computes what each iteration of a caller's loop needs, at the start of that iteration.
    Func& compute_at(const Func& consumer, const VarOrRVar& loop);
    Func& compute_at(const LoopLevel& level, SourceLocation where = SourceLocation::here());
    /// Keeps its values further out than they are computed, so that later iterations reuse them.
    Func& store_root(SourceLocation where = SourceLocation::here());
    Func& store_at(const Func& consumer, const VarOrRVar& loop);
    Func& store_at(const LoopLevel& level, SourceLocation where = SourceLocation::here());
    /// Lets it be computed while its consumers run.
    Func& async();

    /// Fixes the region that is computed in one dimension. A call that needs more fails.
    Func& bound(const Var& dimension, const Expr& min, const Expr& extent,
                SourceLocation where = SourceLocation::here());
    Func& bound_extent(const Var& dimension, const Expr& extent, SourceLocation where = SourceLocation::here());

    /// Advice on regions and memory. It is checked, and then the compiler decides.
    Func& align_bounds(const Var& dimension, const Expr& modulus, const Expr& remainder = 0,
                       SourceLocation where = SourceLocation::here());
    Func& align_extent(const Var& dimension, const Expr& modulus, SourceLocation where = SourceLocation::here());
    Func& align_storage(const Var& dimension, const Expr& alignment, SourceLocation where = SourceLocation::here());
    Func& bound_storage(const Var& dimension, const Expr& extent, SourceLocation where = SourceLocation::here());
    Func& fold_storage(const Var& dimension, const Expr& extent, bool forward = true,
                       SourceLocation where = SourceLocation::here());
    Func& hoist_storage_root(SourceLocation where = SourceLocation::here());
    Func& hoist_storage(const Func& consumer, const VarOrRVar& loop);
    Func& hoist_storage(const LoopLevel& level, SourceLocation where = SourceLocation::here());
    Func& ring_buffer(const Expr& extent, SourceLocation where = SourceLocation::here());
    Func& store_in(MemoryType) { return *this; }
    Func& set_estimate(const Var& dimension, const Expr& min, const Expr& extent,
                       SourceLocation where = SourceLocation::here());
    Func& set_estimates(const Region& estimates, SourceLocation where = SourceLocation::here());
    /// Notes for Halide's tracer and profiler, without effect.
    Func& add_trace_tag(const std::string&) { return *this; }
    Func& no_profiling() { return *this; }

    /// Lays these dimensions out in this order, innermost first. The others keep their places.
    Func& reorder_storage(const std::vector<Var>& order, SourceLocation where = SourceLocation::here());
    template <typename... Rest>
    Func& reorder_storage(const VarOrRVar& first, const Var& second, const Rest&... rest) {
        return reorder_storage({Var(first.name()), second, rest...}, first.where);
    }

    /// Schedules it and each Func that it uses, where they have no directives.
    Func& auto_schedule() {
        pipeline_.auto_schedule();
        return *this;
    }

    /// Not supported: each throws an Error that says so.
    template <typename... Key>
    Func& memoize(const Key&...) {
        refuse("memoize", "Realize the Func into a Buffer, and keep that.", {});
    }
    Func& trace_loads(SourceLocation where = SourceLocation::here()) { refuse("trace_loads", kUsePrint, where); }
    Func& trace_stores(SourceLocation where = SourceLocation::here()) { refuse("trace_stores", kUsePrint, where); }
    Func& trace_realizations(SourceLocation where = SourceLocation::here()) {
        refuse("trace_realizations", kUsePrint, where);
    }
    void debug_to_file(const std::string&, SourceLocation where = SourceLocation::here()) {
        refuse("debug_to_file", "Make the Func an output of a Pipeline.", where);
    }
    template <typename Types = std::vector<Type>, typename Args = std::vector<Var>, typename... Options>
    void define_extern(const std::string&, const std::vector<ExternFuncArgument>&, const Types&, const Args&,
                       const Options&...) {
        refuse("define_extern", "In place of its C protocol, give define_external a C++ callable.", {});
    }

private:
    static constexpr const char* kUsePrint = "Use print() for values, and explain() for the loops.";
    [[noreturn]] void refuse(const char* feature, const char* advice, SourceLocation where) const;
};

}  // namespace mh
