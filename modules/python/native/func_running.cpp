// Running Funcs: Buffers over ndarrays, Params, and Pipelines.
#include "func.hpp"
#include "minihalide/param.hpp"
#include "released.hpp"

namespace mh::python {
namespace {

// A run reads its ImageParams without the GIL, so the arrays that another thread replaces meanwhile wait here.
struct Running {
    Running() { ++count; }
    ~Running() {
        if (--count == 0) std::exchange(replaced(), {});
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;

    static std::vector<Buffer<>>& replaced() {
        static auto* const buffers = new std::vector<Buffer<>>;
        return *buffers;
    }
    static inline int count = 0;
};

void release(void* array) {
    const nb::gil_scoped_acquire acquire;
    Py_DECREF(static_cast<PyObject*>(array));
}

/// A view, which keeps the array alive.
Buffer<> to_buffer(nb::handle object, const std::string& name) {
    if (!PyArray_Check(object.ptr())) throw Error("a Buffer needs an ndarray.");
    PyArrayObject* array = as_array(object);
    const Type type = to_type(object.attr("dtype"));
    std::vector<RawDimension> shape;
    for (int axis = PyArray_NDIM(array) - 1; axis >= 0; --axis) {
        const npy_intp extent = PyArray_DIM(array, axis), stride = PyArray_STRIDE(array, axis) / type.bytes();
        if (!PyArray_ISALIGNED(array) || extent > INT32_MAX || (extent > 1 && std::abs(stride) > INT32_MAX)) {
            throw Error(
                "a Buffer needs aligned elements, and extents and strides below 2^31. Copy or split the array.");
        }
        shape.emplace_back(0, static_cast<int32_t>(extent), static_cast<int32_t>(stride));
    }
    Buffer<> buffer(type, PyArray_DATA(array), static_cast<int>(shape.size()), shape.data(), name);
    buffer.shared_contents()->storage->owner = std::shared_ptr<void>(object.inc_ref().ptr(), release);
    return buffer;
}

/// A view of a Buffer that owns its memory.
nb::object to_array(const Buffer<>& buffer) {
    std::vector<npy_intp> extents, strides;
    for (int d = buffer.dimensions() - 1; d >= 0; --d) {
        extents.push_back(buffer.extent(d));
        strides.push_back(npy_intp{buffer.stride(d)} * buffer.type().bytes());
    }
    nb::object owner = nb::cast(Buffer<>(buffer));
    auto* dtype = reinterpret_cast<PyArray_Descr*>(to_dtype(buffer.type()).release().ptr());
    nb::object array = nb::steal(PyArray_NewFromDescr(&PyArray_Type, dtype, buffer.dimensions(), extents.data(),
                                                      strides.data(), buffer.data(), NPY_ARRAY_WRITEABLE, nullptr));
    if (!array.is_valid() || PyArray_SetBaseObject(as_array(array), owner.release().ptr()) < 0)
        throw nb::python_error();
    return array;
}

std::vector<int> to_ints(nb::handle numbers) {
    std::vector<int> result;
    for (const nb::handle number : numbers) {
        if (nb::try_cast(number, result.emplace_back())) continue;
        throw Error(std::string("an int of 32 bits is expected, but got ") + nb::repr(number).c_str() + ".");
    }
    return result;
}

Target to_target(const std::string& name) { return name.empty() ? Target() : Target(name); }

void set_param(Param<>& param, nb::handle value) {
    if (int64_t number = 0; nb::try_cast(value, number, false)) return param.set(number);
    if (uint64_t number = 0; nb::try_cast(value, number, false)) return param.set(number);
    if (double number = 0; nb::try_cast(value, number)) return param.set(number);
    throw Error("'" + param.name() + "' takes a number, but is given " + nb::repr(value).c_str() + ".");
}

/// Compiles in the first channel and their number, unless that is 0.
void fix_channels(const OutputImageParam& array, int min, int count) {
    array.dim(0).set_bounds(count > 0 ? min : Expr(), count > 0 ? count : Expr());
}

template <typename T>
void bind_reading(nb::class_<T>& type) {
    type.def("name", [](const T& self) { return self.name(); })
        .def("type", [](const T& self) { return self.type(); })
        .def("dimensions", [](const T& self) { return self.dimensions(); })
        .def(
            "call",
            [](const T& self, nb::handle coordinates) -> Expr { return self(to_exprs(coordinates), SourceLocation()); })
        .def("min", [](const T& self, int d) { return Expr(self.dim(d).min()); })
        .def("extent", [](const T& self, int d) { return Expr(self.dim(d).extent()); });
}

nb::list realize(const Pipeline& pipeline, nb::handle shape, const std::string& target) {
    const std::vector<int> sizes = to_ints(shape);
    Realization buffers(std::vector<Buffer<>>{});
    const Running running;
    run_released([&] { buffers = pipeline.realize(sizes, to_target(target)); });
    nb::list arrays;
    for (size_t i = 0; i < buffers.size(); ++i) arrays.append(to_array(buffers[i]));
    return arrays;
}

void realize_into(const Pipeline& pipeline, nb::handle outputs, const std::string& target) {
    const Realization buffers(each<Buffer<>>(outputs));
    const Running running;
    run_released([&] { pipeline.realize(buffers, to_target(target)); });
}

}  // namespace

void bind_arguments(nb::module_& module) {
    nb::class_<Buffer<>> buffer(module, "Buffer");
    bind_reading(buffer);
    buffer
        .def("__init__", [](Buffer<>* self, nb::handle array,
                            const std::string& name) { new (self) Buffer<>(to_buffer(array, name)); })
        .def("func", [](const Buffer<>& self) { return Func(self); })
        .def("set_min", [](Buffer<>& self, nb::handle mins) { self.set_min(to_ints(mins)); });

    nb::class_<ImageParam> image(module, "ImageParam");
    bind_reading(image);
    image
        .def("__init__", [](ImageParam* self, nb::handle type, int rank,
                            const std::string& name) { new (self) ImageParam(to_type(type), rank, name); })
        .def("func", [](const ImageParam& self) { return self.operator Func(); })
        .def("fix_channels", [](const ImageParam& self, int min, int count) { fix_channels(self, min, count); })
        .def(
            "set",
            [](ImageParam& self, const Buffer<>* buffer) {
                if (Running::count > 0) Running::replaced().push_back(self.get());
                self.set(buffer ? *buffer : Buffer<>());
            },
            nb::arg("buffer").none());

    nb::class_<Param<>>(module, "Param")
        .def("__init__",
             [](Param<>* self, nb::handle type, const std::string& name) { new (self) Param<>(to_type(type), name); })
        .def("name", [](const Param<>& self) { return self.name(); })
        .def("value", [](const Param<>& self) { return Expr(self); })
        .def("set", &set_param, nb::arg("value").none())
        .def("set_range",
             [](Param<>& self, nb::handle min, nb::handle max) { self.set_range(to_expr(min), to_expr(max)); });
}

void bind_pipeline(nb::module_& module) {
    module.def("fix_output_channels", [](const Func& func, int min, int count) {
        for (const OutputImageParam& array : func.output_buffers()) fix_channels(array, min, count);
    });
    nb::class_<Pipeline>(module, "Pipeline")
        .def("__init__", [](Pipeline* self, nb::handle outputs) { new (self) Pipeline(each<Func>(outputs)); })
        .def_static("of", [](const Func& func) { return func.pipeline(); })
        .def("realize", &realize)
        .def("realize_into", &realize_into)
        .def("auto_schedule", [](Pipeline& self) { self.auto_schedule(); })
        .def("add_requirement", [](Pipeline& self, nb::handle condition,
                                   const std::string& message) { self.add_requirement(to_expr(condition), message); })
        .def("compile", [](const Pipeline& self, const std::string& target) { self.compile_jit(to_target(target)); })
        .def("explain",
             [](const Pipeline& self, const std::string& target) { return self.explain(to_target(target)); });
}

}  // namespace mh::python
