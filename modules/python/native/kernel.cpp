#include "kernel.hpp"

#include <nanobind/stl/string.h>

#include "minihalide/param.hpp"
#include "released.hpp"

namespace mh::python {
namespace {

// What traces the body. It is set only while Python asks for a trace, so that no kernel holds on to a graph.
thread_local nb::handle current_lowering;

class PythonBody final : public KernelBody {
public:
    explicit PythonBody(std::vector<Expr> scalars) : scalars_(std::move(scalars)) {}

    std::vector<Expr> parameters() const override { return scalars_; }

    // The body has one combination of types, so a second trace, for another schedule, gives the same images.
    std::vector<Image> trace(const std::vector<Image>& images) override {
        if (!current_lowering.is_valid())
            throw CompileError("this kernel was not traced for arguments of these types.");
        const nb::gil_scoped_acquire acquire;
        nb::list values;
        for (size_t i = 0; i < scalars_.size(); ++i) {
            values.append(scalars_[i].defined() ? nb::cast(Expr(scalars_[i])) : nb::cast(Image(images[i])));
        }
        std::vector<Image> results;
        for (const nb::handle result : current_lowering(values)) results.push_back(nb::cast<const Image&>(result));
        return results;
    }

private:
    std::vector<Expr> scalars_;
};

class FixedDestination final : public Destination {
public:
    bool replace(const ImageShape& /*shape*/, SourceLocation /*where*/) override { return false; }
};

Argument to_number(nb::handle value) {
    if (PyFloat_Check(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
    if (!PyLong_Check(value.ptr())) return to_number(value.attr("item")());
    int overflow = 0;
    const int64_t integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (overflow == 0) return integer;
    if (uint64_t large = 0; nb::try_cast(value, large)) return large;
    throw CompileError("an integer argument does not fit in 64 bits.");
}

PyObject* const* items(const nb::tuple& values, size_t count) {
    if (values.size() != count) throw Error("a kernel is given the wrong number of arguments or outputs.");
    return PySequence_Fast_ITEMS(values.ptr());
}

Kernel make_kernel(const nb::list& parameters, const nb::list& results) {
    std::vector<Expr> scalars;
    std::vector<Port> parameter_ports, result_ports;
    for (const nb::handle parameter : parameters) {
        const bool is_image = nb::isinstance<nb::tuple>(parameter);
        parameter_ports.push_back({is_image, is_image ? Layout::from(parameter) : Layout()});
        const std::string name = "argument" + std::to_string(scalars.size() + 1);
        scalars.push_back(is_image ? Expr() : Expr(Param<>(to_type(parameter), name)));
    }
    for (const nb::handle layout : results) result_ports.push_back({true, Layout::from(layout)});
    return {DynamicKernel(std::make_unique<PythonBody>(std::move(scalars))), parameter_ports, result_ports};
}

nb::list result_shapes(const Kernel& kernel, const nb::tuple& values) {
    const Arguments arguments(kernel, values);
    nb::list shapes;
    for (const ImageShape& shape : kernel.compiled.result_shapes(arguments.data(), arguments.size())) {
        shapes.append(nb::make_tuple(shape.height, shape.width, shape.channels, to_dtype(stored_type(shape.depth))));
    }
    return shapes;
}

void trace(const Kernel& kernel, const nb::tuple& values, nb::handle lowering) {
    const LoweringScope scope(lowering);
    result_shapes(kernel, values);
}

std::string explain(const Kernel& kernel, const nb::tuple& values) {
    const Arguments arguments(kernel, values);
    const nb::gil_scoped_release release;
    return kernel.compiled.explain(arguments.data(), arguments.size());
}

}  // namespace

LoweringScope::LoweringScope(nb::handle lowering) : outer_(std::exchange(current_lowering, lowering)) {}
LoweringScope::~LoweringScope() { current_lowering = outer_; }

Arguments::Arguments(const Kernel& kernel, PyObject* const* values)
    : size_(static_cast<int>(kernel.parameters.size())), arguments_(size_, 0), pointers_(size_), copies_(size_) {
    for (int i = 0; i < size_; ++i) {
        const Port& port = kernel.parameters[i];
        arguments_[i] = port.is_image ? view_or_copy(values[i], port.layout, copies_[i]) : to_number(values[i]);
        pointers_[i] = &arguments_[i];
    }
}

Arguments::Arguments(const Kernel& kernel, const nb::tuple& values)
    : Arguments(kernel, items(values, kernel.parameters.size())) {}

void Kernel::run(PyObject* const* values, PyObject* const* outputs) const {
    const Arguments arguments(*this, values);
    const size_t count = results.size();
    const Scratch<FixedDestination> destinations(count);
    const Scratch<Destination*> pointers(count);
    const Scratch<nb::object> copies(count);
    for (size_t i = 0; i < count; ++i) {
        destinations[i].view = view_or_copy(outputs[i], results[i].layout, copies[i]);
        if (!destinations[i].view.memory && !PyArray_ISWRITEABLE(as_array(outputs[i])))
            throw CompileError("an output is read-only. Pass a copy.");
        pointers[i] = &destinations[i];
    }
    run_released([&] { compiled.call(arguments.data(), arguments.size(), pointers.data(), static_cast<int>(count)); });
    for (size_t i = 0; i < count; ++i) {
        if (copies[i].is_valid() && PyArray_CopyInto(as_array(outputs[i]), as_array(copies[i])) < 0) {
            throw nb::python_error();
        }
    }
}

void bind_kernel(nb::module_& module) {
    note_main_thread();
    nb::class_<Kernel>(module, "Kernel", "The compiled form of one graph.")
        .def(
            "__init__",
            [](Kernel* self, const nb::list& parameters, const nb::list& results) {
                new (self) Kernel(make_kernel(parameters, results));
            },
            "Each parameter is an image's Layout or a scalar's dtype, and each result a Layout.")
        .def("trace", &trace, "Gives it its body: `lowering` maps an Image or Expr per parameter to the results.")
        .def("result_shapes", &result_shapes, "The rows, columns, channels and dtype of each result of a call.")
        .def(
            "run",
            [](const Kernel& kernel, const nb::tuple& values, const nb::tuple& outputs) {
                kernel.run(items(values, kernel.parameters.size()), items(outputs, kernel.results.size()));
            },
            "Computes into the outputs.")
        .def("explain", &explain)
        .def(
            "on",
            [](const Kernel& kernel, const std::string& target) {
                return Kernel{kernel.compiled.on(Target(target)), kernel.parameters, kernel.results};
            },
            "The same kernel on another target.")
        .def("compile_count", [](const Kernel& kernel) { return kernel.compiled.compile_count(); });
    module.def(
        "check_target", [](const std::string& name) { return Target(name).to_string(); },
        "Raises unless this machine can run a target.");
}

}  // namespace mh::python
