// Repeating a traced call without running any Python. minihalide/_plans.py describes the tuples that are read here.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "device_array.hpp"
#include "kernel.hpp"

namespace mh::python {
namespace {

enum PlanField : uint8_t { kKeywords, kChecks, kGuards, kPrepare, kConstants, kKernel, kSources, kOutputs, kFinish };
enum CheckKind : uint8_t { kArray, kSameType, kEqual, kIdentical, kDeviceArray };
enum GuardKind : uint8_t { kItem, kNoItem, kCell, kAttribute, kSequence, kMapping, kArrayType, kArrayBytes };

PyObject* at(PyObject* tuple, Py_ssize_t index) { return PyTuple_GET_ITEM(tuple, index); }
Py_ssize_t size(PyObject* tuple) { return PyTuple_GET_SIZE(tuple); }
Py_ssize_t number_at(PyObject* tuple, Py_ssize_t index) { return PyLong_AsSsize_t(at(tuple, index)); }

nb::object owned(PyObject* result) {
    if (!result) throw nb::python_error();
    return nb::steal(result);
}

bool is_fortran(PyArrayObject* array) {
    const int rank = PyArray_NDIM(array);
    if (rank != 2 && rank != 3) return false;
    const auto step = [&](int axis) { return std::abs(PyArray_STRIDE(array, axis)); };
    return 0 < step(0) && step(0) < step(1) && step(1) <= step(rank - 1);
}

// `type` is (dtype, shape), or (dtype, shape, is_fortran).
bool is_array_of(PyObject* value, PyObject* type) {
    if (!PyArray_CheckExact(value)) return false;
    PyArrayObject* array = as_array(value);
    auto* dtype = reinterpret_cast<PyArray_Descr*>(at(type, 0));
    if (PyArray_DESCR(array) != dtype && !PyArray_EquivTypes(PyArray_DESCR(array), dtype)) return false;
    PyObject* shape = at(type, 1);
    if (PyArray_NDIM(array) != size(shape)) return false;
    for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
        if (PyArray_DIM(array, axis) != number_at(shape, axis)) return false;
    }
    return size(type) == 2 || is_fortran(array) == (at(type, 2) == Py_True);
}

// Unlike ==, it tells 1 from 1.0 and 0.0 from -0.0.
bool is_equal(PyObject* a, PyObject* b) {
    if (a == b) return true;
    if (Py_TYPE(a) != Py_TYPE(b)) return false;
    if (PyTuple_Check(a)) {
        if (size(a) != size(b)) return false;
        for (Py_ssize_t i = 0; i < size(a); ++i) {
            if (!is_equal(at(a, i), at(b, i))) return false;
        }
        return true;
    }
    if (PyFloat_Check(a) || PyArray_IsScalar(a, Floating)) {
        const double first = PyFloat_AsDouble(a), second = PyFloat_AsDouble(b);
        return first == second && std::signbit(first) == std::signbit(second);
    }
    const bool is_value =
        PyLong_Check(a) || PyUnicode_Check(a) || PyArray_IsScalar(a, Generic) || PyArray_DescrCheck(a);
    return is_value && nb::handle(a).equal(nb::handle(b));
}

// `type` is (dtype, shape).
bool is_device_array_of(PyObject* value, PyObject* type) {
    const DeviceArray* array = as_device_array(value);
    return array && is_equal(array->dtype.ptr(), at(type, 0)) && is_equal(array->shape.ptr(), at(type, 1));
}

bool passes(PyObject* check, PyObject* value) {
    PyObject* expected = at(check, 1);
    switch (number_at(check, 0)) {
        case kArray: return is_array_of(value, expected);
        case kDeviceArray: return is_device_array_of(value, expected);
        case kSameType: return reinterpret_cast<PyObject*>(Py_TYPE(value)) == expected;
        case kEqual: return is_equal(value, expected);
        default: return value == expected;
    }
}

bool has_items(PyObject* mapping, PyObject* items) {
    if (2 * PyDict_GET_SIZE(mapping) != size(items)) return false;
    PyObject *key = nullptr, *value = nullptr;
    for (Py_ssize_t position = 0, i = 0; PyDict_Next(mapping, &position, &key, &value) != 0; i += 2) {
        if (key != at(items, i) || value != at(items, i + 1)) return false;
    }
    return true;
}

bool has_bytes(PyObject* array, PyObject* bytes) {
    if (!PyArray_IS_C_CONTIGUOUS(as_array(array))) return nb::handle(array).attr("tobytes")().equal(nb::handle(bytes));
    return std::memcmp(PyArray_DATA(as_array(array)), PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes)) == 0;
}

bool holds(PyObject* guard) {
    PyObject *holder = at(guard, 1), *key = at(guard, 2), *expected = at(guard, 3);
    switch (number_at(guard, 0)) {
        case kItem: return PyDict_GetItem(holder, key) == expected;
        case kNoItem: return PyDict_GetItem(holder, key) == nullptr;
        case kCell: return PyCell_GET(holder) == expected;
        case kAttribute: return nb::getattr(holder, key, nb::handle(guard)).is(expected);
        case kSequence:
            return PyList_GET_SIZE(holder) == size(expected) &&
                   std::equal(PySequence_Fast_ITEMS(expected), PySequence_Fast_ITEMS(expected) + size(expected),
                              PySequence_Fast_ITEMS(holder));
        case kMapping: return has_items(holder, expected);
        case kArrayType: return is_array_of(holder, expected);
        default: return has_bytes(holder, expected);
    }
}

/// The values of a call: the positional ones, then the others.
struct Call {
    Py_ssize_t count, keyword_count;
    PyObject* const* values;
    PyObject* const* keywords;
};

bool all_hold(PyObject* guards) {
    return std::all_of(PySequence_Fast_ITEMS(guards), PySequence_Fast_ITEMS(guards) + size(guards), holds);
}

bool matches(PyObject* plan, const Call& call) {
    PyObject *keywords = at(plan, kKeywords), *checks = at(plan, kChecks), *guards = at(plan, kGuards);
    if (size(checks) != call.count || size(keywords) != call.keyword_count) return false;
    for (Py_ssize_t i = 0; i < call.count; ++i) {
        if (!passes(at(checks, i), call.values[i])) return false;
    }
    for (Py_ssize_t i = 0; i < call.keyword_count; ++i) {
        if (!is_equal(at(keywords, i), call.keywords[i])) return false;
    }
    return all_hold(guards);
}

nb::object to_tuple(PyObject* const* values, Py_ssize_t count) {
    nb::object tuple = owned(PyTuple_New(count));
    for (Py_ssize_t i = 0; i < count; ++i) PyTuple_SET_ITEM(tuple.ptr(), i, nb::handle(values[i]).inc_ref().ptr());
    return tuple;
}

// On the device of the call's first device array, if it has one. `type` is (dtype, shape, is_fortran).
nb::object new_output(PyObject* type, const Call& call) {
    for (Py_ssize_t i = 0; i < call.count; ++i) {
        if (as_device_array(call.values[i])) return new_device_array(at(type, 0), at(type, 1), call.values[i]);
    }
    return new_array(at(type, 0), at(type, 1), at(type, 2) == Py_True);
}

// Gives no object if the plan turns out not to fit.
nb::object run(PyObject* plan, const Call& call) {
    nb::object prepared;
    PyObject* const* values = call.values;
    if (at(plan, kPrepare) != Py_None) {
        prepared = owned(PyObject_Vectorcall(at(plan, kPrepare), call.values, call.count, nullptr));
        if (prepared.is_none()) return {};
        values = PySequence_Fast_ITEMS(prepared.ptr());
    }
    const auto value = [&](PyObject* source) {
        const Py_ssize_t index = PyLong_AsSsize_t(source);
        return index >= 0 ? values[index] : at(at(plan, kConstants), -1 - index);
    };
    PyObject *sources = at(plan, kSources), *outputs = at(plan, kOutputs), *finish = at(plan, kFinish);
    const Scratch<PyObject*> arguments(size(sources)), arrays(size(outputs));
    const Scratch<nb::object> fresh(size(outputs));
    for (Py_ssize_t i = 0; i < size(sources); ++i) arguments[i] = value(at(sources, i));
    for (Py_ssize_t i = 0; i < size(outputs); ++i) {
        PyObject* type = at(outputs, i);
        if (PyTuple_Check(type)) fresh[i] = new_output(type, call);
        arrays[i] = fresh[i].is_valid() ? fresh[i].ptr() : value(at(outputs, i));
    }
    try {
        if (size(outputs) > 0) nb::inst_ptr<Kernel>(at(plan, kKernel))->run(arguments.data(), arrays.data());
    } catch (const CompileError&) {
        // Nothing is written yet, and tracing again gives the error that the function itself would.
        return {};
    }
    if (PyLong_CheckExact(finish)) return nb::borrow(arrays[PyLong_AsSsize_t(finish)]);
    const nb::object results = to_tuple(arrays.data(), size(outputs));
    if (finish == Py_None) return results;
    return nb::handle(finish)(results, prepared.is_valid() ? prepared : to_tuple(call.values, call.count));
}

// Gives the first object that `use` gives for a plan that matches.
template <typename Use>
nb::object try_plans(PyObject* plans, PyObject* positional, PyObject* named, const Use& use) {
    const Py_ssize_t keyword_count = named ? PyDict_GET_SIZE(named) : 0, count = size(positional) + keyword_count;
    const Scratch<PyObject*> values(count), keywords(keyword_count);
    std::copy_n(PySequence_Fast_ITEMS(positional), size(positional), values.data());
    for (Py_ssize_t position = 0, i = 0; i < keyword_count; ++i) {
        PyDict_Next(named, &position, &keywords[i], &values[size(positional) + i]);
    }
    const Call call{count, keyword_count, values.data(), keywords.data()};
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(plans); ++i) {
        // Another thread may drop it while this one runs.
        const nb::object plan = nb::borrow(PyList_GET_ITEM(plans, i));
        if (!matches(plan.ptr(), call)) continue;
        if (nb::object result = use(plan.ptr(), call); result.is_valid()) return result;
    }
    return {};
}

nb::object run_any(PyObject* plans, PyObject* positional, PyObject* named) {
    return try_plans(plans, positional, named, run);
}

nb::list matching_plans(const nb::list& plans, const nb::tuple& positional, const nb::dict& named) {
    nb::list found;
    try_plans(plans.ptr(), positional.ptr(), named.ptr(), [&](PyObject* plan, const Call&) {
        found.append(nb::handle(plan));
        return nb::object();
    });
    return found;
}

PyObject *plans_name = nullptr, *trace_name = nullptr;

PyObject* dispatch(PyObject* self, PyObject* positional, PyObject* named) {
    try {
        const auto plans = nb::cast<nb::list>(nb::getattr(self, plans_name));
        if (nb::object result = run_any(plans.ptr(), positional, named); result.is_valid())
            return result.release().ptr();
        const nb::object keywords = named ? nb::borrow(named) : nb::dict();
        return PyObject_CallMethodObjArgs(self, trace_name, positional, keywords.ptr(), nullptr);
    } catch (...) {
        raise_current_exception();
        return nullptr;
    }
}

}  // namespace

void bind_plans(nb::module_& module) {
    module.def(
        "is_fortran", [](nb::handle array) { return PyArray_Check(array.ptr()) && is_fortran(as_array(array)); },
        "Whether it is an image whose strides grow from the first axis to the last.");
    plans_name = PyUnicode_InternFromString("_plans");
    trace_name = PyUnicode_InternFromString("_call_without_plan");
    static PyType_Slot slots[] = {
        {Py_tp_call, reinterpret_cast<void*>(dispatch)},
        {Py_tp_doc, const_cast<char*>("A call runs the first of `_plans` that fits, or else `_call_without_plan`.")},
        {0, nullptr}};
    static PyType_Spec spec = {"minihalide._native.Dispatcher", sizeof(PyObject), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    module.attr("Dispatcher") = owned(PyType_FromSpec(&spec));
    module.def(
        "run_plans",
        [](const nb::list& plans, const nb::tuple& positional, const nb::dict& named) -> nb::object {
            const nb::object result = run_any(plans.ptr(), positional.ptr(), named.ptr());
            return result.is_valid() ? result : nb::borrow(Py_NotImplemented);
        },
        "The result of the first plan that fits a call, or NotImplemented.");
    module.def("matching_plans", &matching_plans, "Those whose checks and guards hold for a call.");
    module.def("guards_hold", [](const nb::tuple& guards) { return all_hold(guards.ptr()); });
    module.def(
        "is_equal", [](nb::handle a, nb::handle b) { return is_equal(a.ptr(), b.ptr()); }, nb::arg().none(),
        nb::arg().none(), "Whether two numbers, or tuples of them, have the same types and bits.");
}

}  // namespace mh::python
