// New arrays for results. Large ones start on a cache line, which NumPy's own do not.
#include <algorithm>
#include <cstring>

#include "arrays.hpp"

namespace mh::python {
namespace {

constexpr size_t kCacheLine = 64;
// Below this, changing NumPy's allocator would take longer than the split stores that it saves.
constexpr npy_intp kLeastAligned = 32768;

// It lies just before each block.
struct Header {
    void* start;
    size_t size;
};
constexpr size_t kExtra = kCacheLine + sizeof(Header);

const PyDataMemAllocator& numpy_allocator() {
    return static_cast<PyDataMem_Handler*>(PyCapsule_GetPointer(PyDataMem_DefaultHandler, "mem_handler"))->allocator;
}

Header& header_of(void* block) { return static_cast<Header*>(block)[-1]; }

void* allocate(void* /*context*/, size_t size) {
    char* start = static_cast<char*>(numpy_allocator().malloc(numpy_allocator().ctx, size + kExtra));
    if (!start) return nullptr;
    char* block = start + kExtra - reinterpret_cast<uintptr_t>(start + kExtra) % kCacheLine;
    header_of(block) = {start, size};
    return block;
}

void* allocate_zeros(void* context, size_t count, size_t size) {
    void* block = allocate(context, count * size);
    return block ? std::memset(block, 0, count * size) : nullptr;
}

void release(void* /*context*/, void* block, size_t /*size*/) {
    if (block) numpy_allocator().free(numpy_allocator().ctx, header_of(block).start, header_of(block).size + kExtra);
}

void* reallocate(void* context, void* old, size_t size) {
    void* block = allocate(context, size);
    if (!block || !old) return block;
    std::memcpy(block, old, std::min(size, header_of(old).size));
    release(context, old, 0);
    return block;
}

PyDataMem_Handler aligned_handler = {"minihalide", 1, {nullptr, allocate, allocate_zeros, reallocate, release}};
PyObject* aligned_capsule = nullptr;

}  // namespace

nb::object new_array(nb::handle dtype, nb::handle shape, bool is_fortran) {
    auto* descriptor = reinterpret_cast<PyArray_Descr*>(dtype.ptr());
    const auto rank = static_cast<int>(PyTuple_GET_SIZE(shape.ptr()));
    npy_intp extents[NPY_MAXDIMS], bytes = PyDataType_ELSIZE(descriptor);
    for (int axis = 0; axis < rank; ++axis) {
        extents[axis] = PyLong_AsSsize_t(PyTuple_GET_ITEM(shape.ptr(), axis));
        bytes = std::min(bytes, kLeastAligned) * extents[axis];
    }
    const nb::object outer = nb::steal(bytes >= kLeastAligned ? PyDataMem_SetHandler(aligned_capsule) : nullptr);
    dtype.inc_ref();
    nb::object array = nb::steal(PyArray_Empty(rank, extents, descriptor, is_fortran ? 1 : 0));
    if (outer.is_valid()) {
        const nb::error_scope keep_error;
        Py_XDECREF(PyDataMem_SetHandler(outer.ptr()));
    }
    if (!array.is_valid()) throw nb::python_error();
    return array;
}

void bind_allocation(nb::module_& module) {
    aligned_capsule = PyCapsule_New(&aligned_handler, "mem_handler", nullptr);
    module.def(
        "empty",
        [](const nb::tuple& shape, nb::handle dtype, bool is_fortran) {
            if (!PyArray_DescrCheck(dtype.ptr()) || shape.size() > NPY_MAXDIMS)
                throw nb::type_error("a dtype is expected");
            return new_array(dtype, shape, is_fortran);
        },
        nb::arg("shape"), nb::arg("dtype"), nb::arg("is_fortran") = false,
        "As np.empty, but aligned for vector stores.");
}

}  // namespace mh::python
