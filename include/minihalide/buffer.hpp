// Typed arrays.
#pragma once

#include <utility>

#include "minihalide/raw_buffer.hpp"

namespace mh {

/// An array of T with Dims dimensions; Buffer<> knows both only at run time. Copies share the elements and the shape.
template <typename T = void, int Dims = AnyDims>
class Buffer : public detail::BufferBase {
    template <typename... Ints>
    using IfInts = std::enable_if_t<(std::is_integral_v<Ints> && ...)>;
    using Element = std::conditional_t<std::is_void_v<T>, uint8_t, T>;

public:
    /// An undefined Buffer.
    Buffer() = default;

    /// New zeroed memory of these sizes, dense, with dimension 0 innermost. A name may follow the sizes.
    explicit Buffer(const std::vector<int>& sizes, const std::string& name = {},
                    SourceLocation where = SourceLocation::here())
        : Buffer(type_of<T>(), sizes, name, where) {}
    explicit Buffer(std::initializer_list<int> sizes, SourceLocation where = SourceLocation::here())
        : Buffer(std::vector<int>(sizes), {}, where) {}
    Buffer(Type type, const std::vector<int>& sizes, const std::string& name = {},
           SourceLocation where = SourceLocation::here())
        : Buffer(allocate(type, sizes, name, Fill::Zeros, where), where) {}
    template <typename Int, typename... Rest, typename = IfInts<Int>>
    explicit Buffer(Int first, const Rest&... rest) : Buffer(type_of<T>(), first, rest...) {}
    template <typename Int, typename... Rest, typename = IfInts<Int>>
    Buffer(Type type, Int first, const Rest&... rest) : Buffer(allocate_named(type, first, rest...), {}) {}

    /// A view of the caller's dense memory, which must outlive it.
    Buffer(T* data, const std::vector<int>& sizes, SourceLocation where = SourceLocation::here())
        : Buffer(wrap_dense(type_of<T>(), data, sizes, where), where) {}
    template <typename Pointee, typename... Ints, typename = IfInts<Ints...>,
              typename = std::enable_if_t<std::is_convertible_v<Pointee*, T*>>>
    Buffer(Pointee* data, int first, Ints... rest) : Buffer(type_of<T>(), data, first, rest...) {}
    template <typename Pointee, typename... Ints, typename = IfInts<Ints...>>
    Buffer(Type type, Pointee* data, int first, Ints... rest)
        : Buffer(wrap_dense(type, data, {first, static_cast<int>(rest)...}, {}), {}) {}

    /// A view of the caller's memory in any layout. `data` is the element at the mins.
    Buffer(T* data, int rank, const RawDimension* shape, const std::string& name = {},
           SourceLocation where = SourceLocation::here())
        : Buffer(type_of<T>(), data, rank, shape, name, where) {}
    Buffer(Type type, const void* data, int rank, const RawDimension* shape, const std::string& name = {},
           SourceLocation where = SourceLocation::here())
        : Buffer(wrap(type, data, {shape, shape + rank}, name, where), where) {}
    explicit Buffer(const RawBuffer& raw, const std::string& name = {}, SourceLocation where = SourceLocation::here())
        : Buffer(raw.type, raw.host, raw.dimensions, raw.dim, name, where) {}

    /// The same Buffer under another static type. Throws if its elements or its rank are not those.
    Buffer(const BufferBase& other, SourceLocation where = SourceLocation::here()) : BufferBase(other) {
        if constexpr (std::is_void_v<T>) {
            if (Dims != AnyDims) require(Type(), Dims, where);
        } else {
            require(type_of<T>(), Dims, where);
        }
    }
    template <typename U, int Rank = Dims>
    Buffer<U, Rank> as(SourceLocation where = SourceLocation::here()) const {
        return {*this, where};
    }

    /// A new Buffer of no dimensions, which holds one element.
    static Buffer make_scalar(const std::string& name = {}) { return make_scalar(type_of<T>(), name); }
    static Buffer make_scalar(Type type, const std::string& name = {}) { return {type, std::vector<int>(), name}; }
    /// A Buffer indexed by (x, y, channel) whose channels are innermost in memory: new, or over the caller's memory.
    static Buffer make_interleaved(int width, int height, int channels) {
        return channel_last(Buffer(channels, width, height));
    }
    static Buffer make_interleaved(T* data, int width, int height, int channels) {
        return channel_last(Buffer(data, channels, width, height));
    }
    /// New zeroed memory with the coordinates and the dimension order of another Buffer.
    template <typename U, int Rank>
    static Buffer make_with_shape_of(const Buffer<U, Rank>& other) {
        return other.allocate_like(type_of<T>());
    }

    /// The address of the element at the mins.
    T* data() const { return reinterpret_cast<Element*>(raw().host); }

    /// The element at these coordinates; those left out are the mins. Throws if it is outside.
    template <typename... Ints, typename = IfInts<Ints...>>
    Element& operator()(Ints... coordinates) const {
        const int position[] = {static_cast<int>(coordinates)..., 0};
        return at(position, sizeof...(coordinates));
    }
    template <typename Int, typename = std::enable_if_t<std::is_same_v<std::remove_const_t<Int>, int>>>
    Element& operator()(Int* position) const {
        return at(position, dimensions());
    }
    /// The element at symbolic coordinates.
    template <typename... Rest>
    Expr operator()(const Operand& first, const Rest&... rest) const {
        return BufferBase::operator()({first.expr, Operand(rest).expr...}, first.where);
    }
    using BufferBase::operator();

    /// Other Buffers over the same memory: see crop, slice, translate and transpose.
    Buffer cropped(int d, int min, int extent, SourceLocation where = SourceLocation::here()) const {
        BufferBase result = view();
        result.crop(d, min, extent, where);
        return result;
    }
    Buffer<T, Dims == AnyDims ? AnyDims : Dims - 1> sliced(int d, int position,
                                                           SourceLocation where = SourceLocation::here()) const {
        BufferBase result = view();
        result.slice(d, position, where);
        return result;
    }
    Buffer translated(int d, int delta, SourceLocation where = SourceLocation::here()) const {
        BufferBase result = view();
        result.translate(d, delta, where);
        return result;
    }
    Buffer transposed(int d1, int d2, SourceLocation where = SourceLocation::here()) const {
        BufferBase result = view();
        result.transpose(d1, d2, where);
        return result;
    }

    /// The same elements in new memory.
    Buffer<std::remove_const_t<T>, Dims> copy() const {
        BufferBase result = allocate_like(type());
        result.copy_from(*this);
        return result;
    }

    /// Calls visit(x, y, ...) at each point of as many dimensions as it takes, or visit(const int*) at every point.
    template <typename Visit>
    const Buffer& for_each_element(Visit&& visit) const {
        constexpr int arity = arity_of<Visit>();
        auto at_position = [&](const int* position) { call(visit, position); };
        for_each_position(
            arity == AnyDims ? dimensions() : arity,
            [](void* context, const int* position) { (*static_cast<decltype(at_position)*>(context))(position); },
            &at_position);
        return *this;
    }

    /// Calls visit(element, ...) on each element, together with those of other Buffers at the same coordinates.
    template <typename Visit, typename... Others>
    const Buffer& for_each_value(Visit&& visit, const Others&... others) const {
        return for_each_element([&](const int* position) { visit((*this)(position), others(position)...); });
    }

    /// Sets every element to a value, or to what value(x, y, ...) gives.
    template <typename Value>
    Buffer& fill(Value&& value) {
        for_each_element([&](const int* position) {
            if constexpr (std::is_convertible_v<Value, Element> && !std::is_class_v<std::decay_t<Value>>) {
                (*this)(position) = static_cast<Element>(value);
            } else {
                if (arity_of<Value>() > dimensions()) require(Type(), arity_of<Value>(), {});
                (*this)(position) = static_cast<Element>(call(value, position));
            }
        });
        return *this;
    }

private:
    template <typename, int>
    friend class Buffer;

    Element& at(const int* position, int count) const {
        static_assert(!std::is_void_v<T>, "a Buffer<> has no element type: use as<T>() first");
        return data()[offset_of(position, count)];
    }

    template <typename... Arguments>
    static BufferBase allocate_named(Type type, const Arguments&... arguments) {
        std::vector<int> sizes;
        std::string name;
        const auto take = [&](const auto& argument) {
            if constexpr (std::is_arithmetic_v<std::decay_t<decltype(argument)>>) {
                sizes.push_back(static_cast<int>(argument));
            } else {
                name = argument;
            }
        };
        (take(arguments), ...);
        return allocate(type, sizes, name, Fill::Zeros, {});
    }

    static Buffer channel_last(Buffer buffer) {
        buffer.transpose(0, 1);
        buffer.transpose(1, 2);
        return buffer;
    }

    template <typename Visit, typename... Ints>
    static constexpr int arity_of() {
        if constexpr (std::is_invocable_v<Visit&, Ints...>) {
            return sizeof...(Ints);
        } else if constexpr (sizeof...(Ints) == 8) {
            return AnyDims;
        } else {
            return arity_of<Visit, Ints..., int>();
        }
    }

    template <typename Visit, typename... Ints>
    static auto call(Visit& visit, const int* position, Ints... taken) {
        if constexpr (arity_of<Visit>() == AnyDims) {
            return visit(position);
        } else if constexpr (arity_of<Visit>() == sizeof...(taken)) {
            return visit(taken...);
        } else {
            return call(visit, position + 1, taken..., *position);
        }
    }
};

}  // namespace mh
