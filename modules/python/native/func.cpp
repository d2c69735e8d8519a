// Funcs and their definitions.
#include "func.hpp"

#include "minihalide/boundary_conditions.hpp"
#include "minihalide/reductions.hpp"

namespace mh::python {
namespace {

void bind_definitions(nb::class_<Func>& func) {
    func.def(nb::init<const std::string&>())
        .def("name", &Func::name)
        .def("defined", &Func::defined)
        .def("dimensions", [](const Func& self) { return self.dimensions(); })
        .def("types", [](const Func& self) { return to_list(self.types()); })
        .def("update_count", &Func::num_update_definitions)
        .def("variables",
             [](const Func& self) {
                 std::vector<std::string> names;
                 for (const Var& var : self.args()) names.push_back(var.name());
                 return to_list(names);
             })
        .def("call", [](const Func& self,
                        nb::handle coordinates) { return to_list(Tuple(self(to_exprs(coordinates))).as_vector()); })
        .def("define", [](const Func& self, nb::handle coordinates, nb::handle values, const std::string& symbol) {
            FuncRef left = self(to_exprs(coordinates));
            const Tuple right(to_exprs(values));
            switch (symbol[0]) {
                case '+': left += right; break;
                case '-': left -= right; break;
                case '*': left *= right; break;
                case '/': left /= right; break;
                default: left = right;
            }
        });
}

void bind_loops(nb::module_& module) {
    module.def("fresh_var_name", [] { return Var().name(); });
    module.def("fresh_rvar_name", [] { return RVar().name(); });
    module.def("variable", [](const std::string& name) { return Expr(Var(name)); });
    module.attr("OUTERMOST") = Var::outermost().name();
    nb::class_<RDom>(module, "RDom")
        .def("__init__",
             [](RDom* self, nb::handle region, const std::string& name) { new (self) RDom(to_region(region), name); })
        .def("name", [](const RDom& self, int d) { return self[d].name(); })
        .def("value_min_and_extent",
             [](const RDom& self, int d) {
                 return to_list<Expr>({self[d], self[d].min(), self[d].extent()});
             })
        .def("where", [](RDom& self, nb::handle condition) { self.where(to_expr(condition)); });
}

nb::typed<nb::list, Expr> reduce(const std::string& name, const RDom* given, nb::handle operand, const Func& func) {
    const RDom domain = given ? *given : RDom();
    const Expr value = to_expr(operand);
    if (name == "argmin") return to_list(argmin(domain, value, func).as_vector());
    if (name == "argmax") return to_list(argmax(domain, value, func).as_vector());
    static const std::pair<const char*, Expr (*)(const RDom&, const Expr&, const Func&, SourceLocation)> others[] = {
        {"sum", sum},
        {"saturating_sum", saturating_sum},
        {"product", product},
        {"minimum", minimum},
        {"maximum", maximum}};
    for (const auto& [known, reduction] : others) {
        if (name == known) return to_list<Expr>({reduction(domain, value, func, {})});
    }
    throw InternalError("there is no reduction '" + name + "'.");
}

void bind_shorthands(nb::module_& module) {
    module.def("reduce", &reduce, nb::arg("name"), nb::arg("domain").none(), nb::arg("value"), nb::arg("func"));

    namespace edges = BoundaryConditions;
    static const std::pair<const char*, Func (*)(const edges::Source&, const Region&)> rules[] = {
        {"repeat_edge", edges::repeat_edge},
        {"repeat_image", edges::repeat_image},
        {"mirror_image", edges::mirror_image},
        {"mirror_interior", edges::mirror_interior}};
    for (const auto& row : rules) {
        module.def(row.first,
                   [&row](const Func& source, nb::handle bounds) { return row.second(source, to_region(bounds)); });
    }
    module.def("constant_exterior", [](const Func& source, nb::handle values, nb::handle bounds) {
        return edges::constant_exterior(source, Tuple(to_exprs(values)), to_region(bounds));
    });
}

}  // namespace

Region to_region(nb::handle pairs) {
    Region region;
    for (const nb::handle pair : pairs) {
        region.push_back(pair.is_none() ? Range() : Range(to_expr(pair[0]), to_expr(pair[1])));
    }
    return region;
}

void bind_funcs(nb::module_& module) {
    nb::class_<Func> func(module, "Func");
    nb::class_<Stage> stage(module, "Stage");
    bind_definitions(func);
    bind_directives(func, stage);
    bind_loops(module);
    bind_shorthands(module);
    bind_arguments(module);
    bind_pipeline(module);
    bind_schedule_files(module);
}

}  // namespace mh::python
