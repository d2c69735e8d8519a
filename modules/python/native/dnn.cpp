// Networks. minihalide.dnn puts the arguments in order, and makes them aligned ndarrays.
#include "minihalide/dnn.hpp"

#include <algorithm>

#include "func.hpp"
#include "minihalide/schedule_file.hpp"
#include "released.hpp"

namespace mh::python {
namespace {

using dnn::Net;

/// NumPy lacks bfloat16, which the package ml_dtypes adds. Without that it is None, as for no type.
nb::object dtype_of(Type type) {
    try {
        if (type.is_bfloat()) nb::module_::import_("ml_dtypes");
    } catch (const nb::python_error&) {
        return nb::none();
    }
    return type.bits() > 0 ? to_dtype(type) : nb::none();
}

Type type_of_array(nb::handle array) {
    const nb::handle dtype(reinterpret_cast<PyObject*>(PyArray_DESCR(as_array(array))));
    const bool is_added = PyArray_TYPE(as_array(array)) >= NPY_USERDEF;
    return is_added && dtype.equal(dtype_of(BFloat(16))) ? BFloat(16) : to_type(dtype);
}

std::vector<dnn::Input> inputs_of(const nb::list& arrays) {
    std::vector<dnn::Input> inputs;
    for (const nb::handle object : arrays) {
        if (!PyArray_Check(object.ptr()) || !PyArray_ISALIGNED(as_array(object)))
            throw nb::type_error("an aligned ndarray is expected");
        PyArrayObject* array = as_array(object);
        const npy_intp *extents = PyArray_DIMS(array), *steps = PyArray_STRIDES(array);
        const int rank = PyArray_NDIM(array);
        const Type type = type_of_array(object);
        inputs.emplace_back(
            dnn::view_of_axes(type, PyArray_DATA(array), {extents, extents + rank}, {steps, steps + rank}),
            dnn::Input::Exact);
    }
    return inputs;
}

/// An ndarray that keeps the dense Buffer alive.
nb::object array_over(const Buffer<>& buffer) {
    nb::object dtype_object = dtype_of(buffer.type());
    if (dtype_object.is_none()) throw Error("an output is bfloat16, which NumPy lacks. Install ml_dtypes.");
    std::vector<npy_intp> extents;
    for (int d = buffer.dimensions() - 1; d >= 0; --d) extents.push_back(buffer.extent(d));
    nb::capsule owner(new Buffer<>(buffer), [](void* held) noexcept { delete static_cast<Buffer<>*>(held); });
    auto* dtype = reinterpret_cast<PyArray_Descr*>(dtype_object.release().ptr());
    nb::object array =
        nb::steal(PyArray_NewFromDescr(&PyArray_Type, dtype, buffer.dimensions(), extents.data(), nullptr,
                                       buffer.data(), buffer.data() ? NPY_ARRAY_CARRAY : 0, nullptr));
    if (!array.is_valid() || PyArray_SetBaseObject(as_array(array), owner.release().ptr()) != 0)
        throw nb::python_error();
    return array;
}

/// Names in a model are any bytes.
nb::object to_text(const std::string& text) {
    return nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

template <typename T>
nb::tuple to_tuple(const std::vector<T>& values) {
    return nb::tuple(to_list(values));
}

/// In the order of minihalide.dnn.Declaration's fields.
nb::list fields_of(const std::vector<dnn::Declaration>& declarations) {
    nb::list all;
    for (const dnn::Declaration& each : declarations) {
        all.append(nb::make_tuple(to_text(each.name), dtype_of(each.type),
                                  each.shape ? nb::object(to_tuple(*each.shape)) : nb::none()));
    }
    return all;
}

nb::list run(const Net& net, const nb::list& arrays) {
    const std::vector<dnn::Input> inputs = inputs_of(arrays);
    std::vector<Buffer<>> outputs;
    run_released([&] { outputs = net.run(inputs); });
    nb::list results;
    for (const Buffer<>& output : outputs) results.append(array_over(output));
    return results;
}

/// In the order of minihalide.dnn.Profile's arguments.
nb::tuple profile(const Net& net, const nb::list& arrays) {
    const std::vector<dnn::Input> inputs = inputs_of(arrays);
    dnn::Profile profile;
    run_released([&] { profile = net.profile(inputs); });
    nb::list layers;
    for (const dnn::LayerProfile& layer : profile.layers) {
        layers.append(nb::make_tuple(to_text(layer.name), layer.kind, layer.operators, to_tuple(layer.shape),
                                     layer.operations, layer.seconds, Pipeline(layer.pipeline)));
    }
    return nb::make_tuple(to_text(profile.table()), layers, profile.arena_bytes, profile.compile_seconds);
}

/// From an (Image, shape, Layout) for each input.
nb::typed<nb::list, Image> fused(const Net& net, const nb::list& inputs) {
    std::vector<Image> images;
    std::vector<dnn::ImageAxes> axes;
    for (const nb::handle input : inputs) {
        const Layout layout = Layout::from(input[2]);
        images.push_back(nb::cast<Image>(input[0]));
        axes.push_back({{}, layout.channel_axis, layout.x_axis});
        for (const nb::handle extent : input[1]) axes.back().shape.push_back(nb::cast<int>(extent));
    }
    return to_list(net.run(images, axes));
}

bool takes_images(const Net& net) {
    return std::none_of(net.inputs().begin(), net.inputs().end(), std::mem_fn(&dnn::Declaration::decides_shapes));
}

Net load(const nb::bytes& source, bool is_path) {
    const char* bytes = source.c_str();
    const size_t size = source.size();
    Net net;
    run_released([&] { net = is_path ? dnn::load(std::string(bytes, size)) : dnn::load(bytes, size); });
    return net;
}

}  // namespace

void bind_dnn(nb::module_& module) {
    nb::class_<Net>(module, "Net")
        .def_static("load", &load)
        .def_static("operators", [] { return to_list(dnn::operators()); })
        .def("inputs", [](const Net& self) { return fields_of(self.inputs()); })
        .def("outputs", [](const Net& self) { return fields_of(self.outputs()); })
        .def("on", [](const Net& self, const std::string& target) { return self.on(target); })
        .def("scheduled",
             [](Net self, const ScheduleFile& file) {
                 file.apply(self);
                 return self;
             })
        .def("schedule",
             [](const Net& self, const nb::list& arrays) { return ScheduleFile::of(self, inputs_of(arrays)); })
        .def("compile_count", &Net::compile_count)
        .def("takes_images", &takes_images)
        .def("fused", &fused)
        .def("run", &run)
        .def("profile", &profile);
}

}  // namespace mh::python
