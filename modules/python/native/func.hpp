// What the bindings of the Func level share. Here the innermost dimension comes first, as in C++:
// minihalide._funcs turns NumPy's order round.
#pragma once

#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "expr.hpp"
#include "minihalide/func.hpp"

namespace mh::python {

/// Each item of a Python sequence, as a bound class.
template <typename T>
std::vector<T> each(nb::handle items) {
    std::vector<T> values;
    for (const nb::handle item : items) values.push_back(nb::cast<const T&>(item));
    return values;
}

template <typename T>
nb::typed<nb::list, T> to_list(const std::vector<T>& values) {
    nb::list items;
    for (const T& value : values) items.append(T(value));
    return items;
}

/// From (min, extent) pairs, of which None leaves a dimension open.
Region to_region(nb::handle pairs);
/// From a (name, is_reduction) pair.
VarOrRVar to_loop(nb::handle loop);

void bind_directives(nb::class_<Func>& func, nb::class_<Stage>& stage);
void bind_arguments(nb::module_& module);
void bind_pipeline(nb::module_& module);
void bind_schedule_files(nb::module_& module);

}  // namespace mh::python
