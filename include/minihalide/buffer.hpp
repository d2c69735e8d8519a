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
    template <typename... Rest>
    using IfSizesAndName =
        std::enable_if_t<((std::is_integral_v<Rest> || std::is_convertible_v<Rest, std::string>)&&...)>;
    template <typename Pointer>
    using IfAddress = std::enable_if_t<std::is_pointer_v<Pointer> || std::is_null_pointer_v<Pointer>>;
    using Element = std::conditional_t<std::is_void_v<T>, uint8_t, T>;
    /// What giving out an element, and an address, may lead to.
    static constexpr uint32_t kTouched = std::is_const_v<T> ? 0U : detail::Storage::kHostDirty,
                              kPointedAt = kTouched | detail::Storage::kExposed;
    template <int Change>
    using WithRank = Buffer<T, Dims == AnyDims ? AnyDims : Dims + Change>;

public:
    /// What its C++ type says of its elements and its rank.
    using ElemType = T;
    static constexpr bool has_static_halide_type = !std::is_void_v<T>, has_static_dimensions = Dims != AnyDims;
    static constexpr RawType static_halide_type() { return type_of<T>(); }
    static constexpr int static_dimensions() { return Dims; }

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
    Buffer(Type type, Int first, const Rest&... rest)
        : Buffer(type, sizes_among(first, rest...), name_among(rest...), {}) {}
    /// The same with dimension storage_order[0] innermost, and so on.
    Buffer(const std::vector<int>& sizes, std::initializer_list<int> storage_order)
        : Buffer(sizes, std::vector<int>(storage_order)) {}
    Buffer(const std::vector<int>& sizes, const std::vector<int>& storage_order, const std::string& name = {},
           SourceLocation where = SourceLocation::here())
        : Buffer(type_of<T>(), sizes, storage_order, name, where) {}
    Buffer(Type type, const std::vector<int>& sizes, const std::vector<int>& storage_order,
           const std::string& name = {}, SourceLocation where = SourceLocation::here())
        : Buffer(allocate_ordered(type, sizes, storage_order, name, where), where) {}

    /// A view of the caller's dense memory, which must outlive it.
    template <typename Pointer, typename = IfAddress<Pointer>>
    Buffer(Pointer data, const std::vector<int>& sizes, const std::string& name = {},
           SourceLocation where = SourceLocation::here())
        : Buffer(type_of<T>(), static_cast<T*>(data), sizes, name, where) {}
    template <typename Pointer, typename = IfAddress<Pointer>>
    Buffer(Type type, Pointer data, const std::vector<int>& sizes, const std::string& name = {},
           SourceLocation where = SourceLocation::here())
        : Buffer(wrap_dense(type, data, sizes, name, where), where) {}
    template <typename Pointer, typename... Rest, typename = IfAddress<Pointer>, typename = IfSizesAndName<Rest...>>
    Buffer(Pointer data, int first, const Rest&... rest)
        : Buffer(type_of<T>(), static_cast<T*>(data), first, rest...) {}
    template <typename Pointer, typename... Rest, typename = IfAddress<Pointer>, typename = IfSizesAndName<Rest...>>
    Buffer(Type type, Pointer data, int first, const Rest&... rest)
        : Buffer(type, data, sizes_among(first, rest...), name_among(rest...), {}) {}
    /// A view of a C array, whose last index is dimension 0.
    template <typename Row, size_t Count,
              typename = std::enable_if_t<std::is_convertible_v<std::remove_all_extents_t<Row>*, T*>>>
    explicit Buffer(Row (&rows)[Count], const std::string& name = {})
        : Buffer(type_of<std::remove_all_extents_t<Row>>(), &rows, sizes_of<Row[Count]>(), name, {}) {}

    /// A view of the caller's memory in any layout. `data` is the element at the mins.
    Buffer(T* data, int rank, const RawDimension* shape, const std::string& name = {},
           SourceLocation where = SourceLocation::here())
        : Buffer(type_of<T>(), data, rank, shape, name, where) {}
    Buffer(Type type, const void* data, int rank, const RawDimension* shape, const std::string& name = {},
           SourceLocation where = SourceLocation::here())
        : Buffer(wrap(type, data, {shape, shape + rank}, name, where), where) {}
    template <typename Shape, typename = std::enable_if_t<std::is_same_v<Shape, RawDimension>>>
    Buffer(T* data, const std::vector<Shape>& shape) : Buffer(type_of<T>(), data, shape) {}
    template <typename Shape, typename = std::enable_if_t<std::is_same_v<Shape, RawDimension>>>
    Buffer(Type type, const void* data, const std::vector<Shape>& shape)
        : Buffer(wrap(type, data, shape, {}, {}), {}) {}
    explicit Buffer(const RawBuffer& raw, const std::string& name = {}, SourceLocation where = SourceLocation::here())
        : Buffer(wrap_raw(raw, name, where), where) {}
    /// Another Buffer over the same memory, with a name of its own.
    template <typename U, int Rank, typename Name,
              typename = std::enable_if_t<std::is_convertible_v<const Name&, std::string>>>
    Buffer(const Buffer<U, Rank>& other, const Name& name) : Buffer(other.view(name), {}) {}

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
    Buffer<const T, Dims> as_const() const { return *this; }
    /// Whether that would succeed.
    static bool can_convert_from(const BufferBase& other) {
        if constexpr (has_static_halide_type) {
            if (other.defined() && other.type() != type_of<T>()) return false;
        }
        return !other.defined() || Dims == AnyDims || other.dimensions() == Dims;
    }
    /// Itself, where Halide gives the Runtime::Buffer inside.
    Buffer* get() { return this; }
    const Buffer* get() const { return this; }

    /// A Buffer of no dimensions, which holds one element: new, or the caller's.
    static Buffer make_scalar(const std::string& name = {}) { return make_scalar(type_of<T>(), name); }
    static Buffer make_scalar(Type type, const std::string& name = {}) { return {type, std::vector<int>(), name}; }
    template <typename U, typename = std::enable_if_t<std::is_convertible_v<U*, T*>>>
    static Buffer make_scalar(U* data, const std::string& name = {}) {
        return {data, std::vector<int>(), name};
    }
    /// A Buffer indexed by (x, y, channel) whose channels are innermost in memory: new, or over the caller's memory.
    static Buffer make_interleaved(int width, int height, int channels, const std::string& name = {}) {
        return make_interleaved(type_of<T>(), width, height, channels, name);
    }
    static Buffer make_interleaved(Type type, int width, int height, int channels, const std::string& name = {}) {
        return allocate_ordered(type, {width, height, channels}, {2, 0, 1}, name, {});
    }
    static Buffer make_interleaved(T* data, int width, int height, int channels, const std::string& name = {}) {
        return make_interleaved(type_of<T>(), data, width, height, channels, name);
    }
    static Buffer make_interleaved(Type type, T* data, int width, int height, int channels,
                                   const std::string& name = {}) {
        return Buffer(wrap_dense(type, data, {channels, width, height}, name, {})).transposed({2, 0, 1});
    }
    /// New zeroed memory with the coordinates and the dimension order of another Buffer.
    template <typename U, int Rank>
    static Buffer make_with_shape_of(const Buffer<U, Rank>& other) {
        if constexpr (std::is_void_v<T>) {
            return other.allocate_like(other.type());
        } else {
            return other.allocate_like(type_of<T>());
        }
    }

    /// The address of the element at the mins. From then on, a device's results are copied back by each call.
    T* data() const { return reinterpret_cast<Element*>(on_host(kPointedAt).host); }
    /// Its lowest address, and that just past its highest.
    T* begin() const { return reinterpret_cast<Element*>(on_host(kPointedAt).begin()); }
    T* end() const { return reinterpret_cast<Element*>(on_host(kPointedAt).end()); }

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
        return BufferBase::operator()({first.expr(), Operand(rest).expr()...}, first.where);
    }
    template <typename V, typename = std::enable_if_t<!std::is_same_v<V, Expr> && std::is_convertible_v<V, Expr>>>
    Expr operator()(const std::vector<V>& vars, SourceLocation where = SourceLocation::here()) const {
        return BufferBase::operator()({vars.begin(), vars.end()}, where);
    }
    using BufferBase::operator();

    /// Other Buffers over the same memory: see crop, slice, embed, translate and transpose.
    Buffer alias() const { return view(); }
    Buffer cropped(int d, int min, int extent, SourceLocation where = SourceLocation::here()) const {
        return changed([&](BufferBase& other) { other.crop(d, min, extent, where); });
    }
    Buffer cropped(const std::vector<std::pair<int, int>>& mins_and_extents) const {
        return changed([&](BufferBase& other) { other.crop(mins_and_extents, {}); });
    }
    WithRank<-1> sliced(int d, int position, SourceLocation where = SourceLocation::here()) const {
        return changed([&](BufferBase& other) { other.slice(d, position, where); });
    }
    WithRank<-1> sliced(int d) const { return sliced(d, min(d), {}); }
    WithRank<1> embedded(int d, int position = 0, SourceLocation where = SourceLocation::here()) const {
        return changed([&](BufferBase& other) { other.embed(d, position, where); });
    }
    Buffer translated(int d, int delta, SourceLocation where = SourceLocation::here()) const {
        return changed([&](BufferBase& other) { other.translate(d, delta, where); });
    }
    Buffer translated(const std::vector<int>& deltas) const {
        return changed([&](BufferBase& other) { other.translate(deltas, {}); });
    }
    Buffer transposed(int d1, int d2, SourceLocation where = SourceLocation::here()) const {
        return changed([&](BufferBase& other) { other.transpose(d1, d2, where); });
    }
    Buffer transposed(const std::vector<int>& order) const {
        return changed([&](BufferBase& other) { other.transpose(order, {}); });
    }

    /// The same elements in new memory.
    Buffer<std::remove_const_t<T>, Dims> copy() const {
        BufferBase result = allocate_like(type());
        result.copy_from(*this);
        return result;
    }
    /// The same with dimension 2 innermost, and with dimension 0 innermost.
    Buffer<std::remove_const_t<T>, Dims> copy_to_interleaved() const { return copy_with_innermost(2); }
    Buffer<std::remove_const_t<T>, Dims> copy_to_planar() const { return copy_with_innermost(0); }

    /// Whether every element has this value.
    bool all_equal(const Element& value) const {
        bool equal = true;
        for_each_value([&](const Element& element) { equal &= element == value; });
        return equal;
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
    template <typename Visit>
    Buffer& for_each_element(Visit&& visit) {
        std::as_const(*this).for_each_element(visit);
        return *this;
    }

    /// Calls visit(element, ...) on each element, together with those of other Buffers at the same coordinates.
    template <typename Visit, typename... Others>
    const Buffer& for_each_value(Visit&& visit, const Others&... others) const {
        return for_each_element([&](const int* position) { visit((*this)(position), others(position)...); });
    }
    template <typename Visit, typename... Others>
    Buffer& for_each_value(Visit&& visit, const Others&... others) {
        std::as_const(*this).for_each_value(visit, others...);
        return *this;
    }

    /// Sets every element to a value, or to what value(x, y, ...) gives.
    template <typename Value>
    Buffer& fill(Value&& value) {
        for_each_element([&](const int* position) {
            if constexpr (arity_of<Value>() == AnyDims && !std::is_invocable_v<Value&, const int*>) {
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
        return reinterpret_cast<Element*>(on_host(kTouched).host)[offset_of(position, count)];
    }

    template <typename Change>
    BufferBase changed(const Change& change) const {
        BufferBase other = view();
        change(other);
        return other;
    }

    template <typename... Arguments>
    static std::vector<int> sizes_among(const Arguments&... arguments) {
        std::vector<int> sizes;
        const auto take = [&](const auto& argument) {
            if constexpr (!std::is_convertible_v<decltype(argument), std::string>) {
                sizes.push_back(static_cast<int>(argument));
            }
        };
        (take(arguments), ...);
        return sizes;
    }

    template <typename... Arguments>
    static std::string name_among(const Arguments&... arguments) {
        std::string name;
        [[maybe_unused]] const auto take = [&](const auto& argument) {
            if constexpr (std::is_convertible_v<decltype(argument), std::string>) name = argument;
        };
        (take(arguments), ...);
        return name;
    }

    template <typename Array>
    static std::vector<int> sizes_of() {
        std::vector<int> sizes;
        if constexpr (std::rank_v < Array >> 1) sizes = sizes_of<std::remove_extent_t<Array>>();
        sizes.push_back(std::extent_v<Array>);
        return sizes;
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
