// A DynamicKernel that is traced from Python, and called with ndarrays and numbers.
#pragma once

#include <vector>

#include "arrays.hpp"
#include "minihalide/dynamic_kernel.hpp"

namespace mh::python {

/// One parameter or result.
struct Port {
    bool is_image;
    Layout layout;
};

/// It holds no Python object, so it may be freed at any time and keeps no array alive.
struct Kernel {
    DynamicKernel compiled;
    std::vector<Port> parameters, results;

    /// Computes into arrays of the results' shapes, without the GIL.
    void run(PyObject* const* arguments, PyObject* const* outputs) const;
};

/// While this lives, the kernels that its thread traces get their bodies from `lowering`.
class LoweringScope {
public:
    explicit LoweringScope(nb::handle lowering);
    ~LoweringScope();
    LoweringScope(const LoweringScope&) = delete;
    LoweringScope& operator=(const LoweringScope&) = delete;

private:
    nb::handle outer_;
};

/// A few values on the stack, or many on the heap.
template <typename T>
class Scratch {
public:
    explicit Scratch(size_t size, const T& fill = T()) : size_(size) {
        data_ = reinterpret_cast<T*>(size <= kInline ? static_cast<void*>(room_) : operator new(size * sizeof(T)));
        std::uninitialized_fill_n(data_, size, fill);
    }
    ~Scratch() {
        std::destroy_n(data_, size_);
        if (size_ > kInline) operator delete(data_);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    T* data() const { return data_; }
    T& operator[](size_t index) const { return data_[index]; }

private:
    static constexpr size_t kInline = 12;
    alignas(T) unsigned char room_[kInline * sizeof(T)];  // NOLINT(bugprone-sizeof-expression): T may be a pointer.
    T* data_;
    size_t size_;
};

/// The arguments of one call.
class Arguments {
public:
    Arguments(const Kernel& kernel, PyObject* const* values);
    /// Throws unless there is a value for each parameter.
    Arguments(const Kernel& kernel, const nb::tuple& values);

    const Argument* const* data() const { return pointers_.data(); }
    int size() const { return size_; }

private:
    int size_;
    Scratch<Argument> arguments_;
    Scratch<const Argument*> pointers_;
    Scratch<nb::object> copies_;
};

}  // namespace mh::python
