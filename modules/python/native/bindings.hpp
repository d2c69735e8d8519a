// The parts of the module minihalide._native.
#pragma once

#include <nanobind/nanobind.h>

namespace mh::python {

namespace nb = nanobind;

void bind_allocation(nb::module_& module);
void bind_device_array(nb::module_& module);
void bind_errors(nb::module_& module);
void bind_control(nb::module_& module);
void bind_dnn(nb::module_& module);
void bind_expr(nb::module_& module);
void bind_funcs(nb::module_& module);
void bind_folds(nb::module_& module);
void bind_image(nb::module_& module);
void bind_imgproc(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_windows(nb::module_& module);

/// Sets Python's exception from the one that is being handled, for code that nanobind does not call.
void raise_current_exception() noexcept;

}  // namespace mh::python
