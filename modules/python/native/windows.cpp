// Calls on windows of images that are never whole in memory. minihalide/_windows.py makes them.
#include "kernel.hpp"
#include "released.hpp"

namespace mh::python {
namespace {

void place(ImageView& view, nb::handle margins) {
    view.left = nb::cast<int>(margins[0]);
    view.top = nb::cast<int>(margins[1]);
    view.right = nb::cast<int>(margins[2]);
    view.bottom = nb::cast<int>(margins[3]);
}

/// `margins` has an entry for each argument and then for each output.
struct WindowedCall {
    WindowedCall(const Kernel& kernel, const nb::tuple& values, const nb::tuple& outputs, const nb::tuple& margins)
        : whole(kernel, values), results(kernel.results.size()) {
        if (outputs.size() != results.size() || margins.size() != values.size() + results.size()) {
            throw Error("a call in windows is given the wrong number of outputs or margins.");
        }
        arguments.reserve(whole.size());
        for (int i = 0; i < whole.size(); ++i) {
            pointers.push_back(&arguments.emplace_back(*whole.data()[i]));
            if (kernel.parameters[i].is_image) place(arguments[i].view, margins[i]);
        }
        for (size_t i = 0; i < results.size(); ++i) {
            if (!view_of(outputs[i], kernel.results[i].layout, results[i])) throw Error("an output's rows are uneven.");
            place(results[i], margins[values.size() + i]);
        }
    }

    Arguments whole;
    std::vector<Argument> arguments;
    std::vector<const Argument*> pointers;
    std::vector<ImageView> results;
};

nb::list windows_read(const Kernel& kernel, const nb::tuple& values, const nb::tuple& outputs, const nb::tuple& margins,
                      nb::handle lowering) {
    const WindowedCall call(kernel, values, outputs, margins);
    const LoweringScope scope(lowering.is_none() ? nb::handle() : lowering);
    nb::list read;
    for (const ImageView& view : kernel.compiled.windows_read(call.pointers.data(), call.whole.size(), call.results)) {
        read.append(nb::make_tuple(view.left, view.top, view.right, view.bottom));
    }
    return read;
}

void call_in_windows(const Kernel& kernel, const nb::tuple& values, const nb::tuple& outputs,
                     const nb::tuple& margins) {
    const WindowedCall call(kernel, values, outputs, margins);
    run_released([&] { kernel.compiled.call_in_windows(call.pointers.data(), call.whole.size(), call.results); });
}

}  // namespace

void bind_windows(nb::module_& module) {
    module.def("windows_read", &windows_read, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
               "The margins of what call_in_windows reads of each argument. The first call needs the lowering.");
    module.def("call_in_windows", &call_in_windows,
               "Runs a kernel on windows: the margins place each argument, and then each output, in its image.");
}

}  // namespace mh::python
