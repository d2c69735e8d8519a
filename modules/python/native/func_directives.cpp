// Scheduling directives. Most go by name through one entry point, which keeps the module small.
#include "func.hpp"

namespace mh::python {
namespace {

using Loops = std::vector<VarOrRVar>;

/// What a directive is given. Its Python method has checked the counts.
struct Given {
    Loops loops;
    std::vector<Expr> amounts;
    TailStrategy tail;

    const VarOrRVar& operator[](size_t index) const { return loops.at(index); }
    const Expr& amount(size_t index = 0) const { return amounts.at(index); }
    Var var() const { return (*this)[0].name(); }
    /// One of the lists that a tiling is given, each of which has a loop per amount.
    Loops group(size_t index) const {
        Loops part;
        for (size_t i = 0; i < amounts.size(); ++i) part.push_back((*this)[index * amounts.size() + i]);
        return part;
    }
};

void gpu_tile(Stage& s, const Given& g) {
    switch (g.amounts.size()) {
        case 1: s.gpu_tile(g[0], g[1], g[2], g.amount(), g.tail); break;
        case 2: s.gpu_tile(g[0], g[1], g[2], g[3], g[4], g[5], g.amount(0), g.amount(1), g.tail); break;
        default:
            s.gpu_tile(g[0], g[1], g[2], g[3], g[4], g[5], g[6], g[7], g[8], g.amount(0), g.amount(1), g.amount(2),
                       g.tail);
    }
}

template <typename T>
using Directive = std::pair<const char*, void (*)(T&, const Given&)>;

// clang-format off
#define MH_ROW(Self, name, ...) {#name, [](Self& s, [[maybe_unused]] const Given& g) { __VA_ARGS__; }}
#define MH_MARK(name) MH_ROW(Stage, name, g.amounts.empty() ? s.name(g[0]) : s.name(g[0], g.amount(), g.tail))
#define MH_GRID(name) MH_ROW(Stage, name, g.loops.size() == 1 ? s.name(g[0]) \
                                        : g.loops.size() == 2 ? s.name(g[0], g[1]) : s.name(g[0], g[1], g[2]))
const Directive<Stage> kLoopDirectives[] = {
    MH_ROW(Stage, split, s.split(g[0], g[1], g[2], g.amount(), g.tail)),
    MH_ROW(Stage, fuse, s.fuse(g[0], g[1], g[2])),
    MH_ROW(Stage, rename, s.rename(g[0], g[1])),
    MH_ROW(Stage, reorder, s.reorder(g.loops)),
    MH_ROW(Stage, tile, s.tile(g.group(0), g.group(1), g.group(2), g.amounts, g.tail)),
    MH_ROW(Stage, serial, s.serial(g[0])),
    MH_MARK(parallel), MH_MARK(vectorize), MH_MARK(unroll),
    MH_ROW(Stage, atomic, s.atomic()),
    MH_ROW(Stage, atomic_unchecked, s.atomic(true)),
    MH_ROW(Stage, allow_race_conditions, s.allow_race_conditions()),
    MH_ROW(Stage, unscheduled, s.unscheduled()),
    MH_GRID(gpu_blocks), MH_GRID(gpu_threads),
    MH_ROW(Stage, gpu_lanes, s.gpu_lanes(g[0])),
    MH_ROW(Stage, gpu_single_thread, s.gpu_single_thread()),
    {"gpu_tile", gpu_tile}};

const Directive<Func> kFuncDirectives[] = {
    MH_ROW(Func, compute_inline, s.compute_inline()),
    MH_ROW(Func, compute_root, s.compute_root()),
    MH_ROW(Func, store_root, s.store_root()),
    MH_ROW(Func, hoist_storage_root, s.hoist_storage_root()),
    MH_ROW(Func, async_, s.async()),
    MH_ROW(Func, auto_schedule, s.auto_schedule()),
    MH_ROW(Func, bound, s.bound(g.var(), g.amount(0), g.amount(1))),
    MH_ROW(Func, bound_extent, s.bound_extent(g.var(), g.amount())),
    MH_ROW(Func, bound_storage, s.bound_storage(g.var(), g.amount())),
    MH_ROW(Func, align_bounds, s.align_bounds(g.var(), g.amount(0), g.amount(1))),
    MH_ROW(Func, align_extent, s.align_extent(g.var(), g.amount())),
    MH_ROW(Func, align_storage, s.align_storage(g.var(), g.amount())),
    MH_ROW(Func, fold_storage, s.fold_storage(g.var(), g.amount())),
    MH_ROW(Func, set_estimate, s.set_estimate(g.var(), g.amount(0), g.amount(1))),
    MH_ROW(Func, reorder_storage,
           std::vector<Var> order;
           for (const VarOrRVar& loop : g.loops) order.emplace_back(loop.name());
           s.reorder_storage(order))};
#undef MH_GRID
#undef MH_MARK
#undef MH_ROW
// clang-format on

Loops to_loops(nb::handle loops) {
    Loops result;
    for (const nb::handle loop : loops) result.push_back(to_loop(loop));
    return result;
}

template <typename T, size_t Count>
void bind_table(nb::class_<T>& type, const Directive<T> (&table)[Count]) {
    type.def("direct", [&table](T& self, const std::string& name, nb::handle loops, nb::handle amounts, uint8_t tail) {
        for (const auto& [known, directive] : table) {
            if (name == known) return directive(self, {to_loops(loops), to_exprs(amounts), TailStrategy{tail}});
        }
        throw InternalError("there is no directive '" + name + "'.");
    });
}

detail::Source to_source(nb::handle source) {
    if (nb::isinstance<Func>(source)) return nb::cast<const Func&>(source);
    if (nb::isinstance<ImageParam>(source)) return nb::cast<const ImageParam&>(source);
    return nb::cast<const Buffer<>&>(source);
}

Func rfactor(Stage& stage, nb::handle loops, nb::handle vars) {
    const Loops kept = to_loops(loops), replacements = to_loops(vars);
    std::vector<std::pair<RVar, Var>> pairs;
    for (size_t i = 0; i < kept.size(); ++i) pairs.emplace_back(RVar(kept[i].name()), replacements.at(i).name());
    return stage.rfactor(pairs);
}

}  // namespace

VarOrRVar to_loop(nb::handle loop) { return {nb::cast<std::string>(loop[0]), nb::cast<bool>(loop[1])}; }

void bind_directives(nb::class_<Func>& func, nb::class_<Stage>& stage) {
    bind_table(stage, kLoopDirectives);
    stage.def("name", &Stage::name)
        .def("rfactor", &rfactor)
        .def("specialize", [](Stage& self, nb::handle condition) { return self.specialize(to_expr(condition)); })
        .def("specialize_fail", [](Stage& self, const std::string& message) { self.specialize_fail(message); })
        .def("compute_with",
             [](Stage& self, const Stage& other, nb::handle loop) { self.compute_with(other, to_loop(loop)); })
        .def("prefetch", [](Stage& self, nb::handle source, nb::handle at, nb::handle from, nb::handle offset) {
            self.prefetch(to_source(source), to_loop(at), to_loop(from), to_expr(offset));
        });

    bind_table(func, kFuncDirectives);
    using Placing = Func& (Func::*)(const Func&, const VarOrRVar&);
    static const std::pair<const char*, Placing> placings[] = {
        {"compute_at", &Func::compute_at}, {"store_at", &Func::store_at}, {"hoist_storage", &Func::hoist_storage}};
    for (const auto& row : placings) {
        func.def(row.first, [&row](Func& self, const Func& consumer, nb::handle loop) {
            (self.*row.second)(consumer, to_loop(loop));
        });
    }
    func.def("pure", [](const Func& self) { return Stage(self); })
        .def("update", [](const Func& self, int index) { return self.update(index); })
        .def("wrap",
             [](Func& self, const nb::list& consumers) {
                 return consumers.empty() ? self.in() : self.in(each<Func>(consumers));
             })
        .def("clone_in", [](Func& self, nb::handle consumers) { return self.clone_in(each<Func>(consumers)); });
}

}  // namespace mh::python
