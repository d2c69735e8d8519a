#define MH_OWNS_NUMPY_API
#include "arrays.hpp"
#include "minihalide/threads.hpp"

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's macro declares the parameter.
NB_MODULE(_native, module) {
    using namespace mh::python;
    if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
    // Kernels in globals outlive the module when the interpreter ends.
    nb::set_leak_warnings(false);
    bind_errors(module);
    bind_allocation(module);
    bind_device_array(module);
    bind_expr(module);
    bind_image(module);
    bind_control(module);
    bind_folds(module);
    bind_imgproc(module);
    bind_kernel(module);
    bind_plans(module);
    bind_funcs(module);
    bind_dnn(module);
    bind_windows(module);
    module.def("num_threads", &mh::num_threads, "The most threads that one call uses, its own included.");
    module.def(
        "set_num_threads", [](int count) { mh::set_num_threads(count); }, nb::arg("count"),
        "Sets that number for every later call in the process; 0 restores the default.");
}
