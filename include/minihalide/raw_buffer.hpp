// Arrays in memory, whatever their element type. Buffer<T> is a typed view of these.
#pragma once

#include <cstddef>
#include <utility>

#include "minihalide/device_memory.hpp"
#include "minihalide/expr.hpp"

namespace mh {

/// One dimension of an array; the stride counts elements. It is laid out as halide_dimension_t.
struct RawDimension {
    constexpr RawDimension() = default;
    constexpr RawDimension(int32_t min, int32_t extent, int32_t stride, uint32_t flags = 0)
        : min(min), extent(extent), stride(stride), flags(flags) {}
    bool operator==(const RawDimension& other) const {
        return min == other.min && extent == other.extent && stride == other.stride && flags == other.flags;
    }
    bool operator!=(const RawDimension& other) const { return !(*this == other); }

    int32_t min = 0, extent = 0, stride = 0;
    uint32_t flags = 0;
};

/// A Type with public fields, as halide_type_t has them.
struct RawType {
    constexpr RawType() = default;
    constexpr RawType(Type::Code code, int bits, int lanes = 1)
        : code(code), bits(static_cast<uint8_t>(bits)), lanes(static_cast<uint16_t>(lanes)) {}
    constexpr RawType(Type type) : RawType(type.code(), type.bits(), type.lanes()) {}
    constexpr operator Type() const { return {code, bits, lanes}; }
    /// As for Type.
    constexpr int bytes() const { return Type(*this).bytes(); }
    constexpr RawType with_lanes(int count) const { return {code, bits, count}; }
    constexpr RawType element_of() const { return with_lanes(1); }
    template <typename Other>
    constexpr bool operator==(const Other& other) const {
        return Type(*this) == Type(other);
    }
    template <typename Other>
    constexpr bool operator!=(const Other& other) const {
        return !(*this == other);
    }

    Type::Code code = Type::Int;
    uint8_t bits = 0;
    uint16_t lanes = 0;
};

struct RawBuffer;

/// The operations of a device. It is laid out as the start of halide_device_interface_t.
struct MH_API DeviceInterface {
    /// OpenCL's. Given any other as `device`, they only keep the flags.
    static const DeviceInterface* opencl();

    int (*device_malloc)(void* context, RawBuffer* buffer, const DeviceInterface* device);
    int (*device_free)(void* context, RawBuffer* buffer);
    int (*device_sync)(void* context, RawBuffer* buffer);
    void (*device_release)(void* context, const DeviceInterface* device);
    int (*copy_to_host)(void* context, RawBuffer* buffer);
    int (*copy_to_device)(void* context, RawBuffer* buffer, const DeviceInterface* device);
};

/// An array. It is laid out as halide_buffer_t.
struct MH_API RawBuffer {
    enum Flag : uint8_t { HostDirty = 1, DeviceDirty = 2 };

    /// Null unless it describes a Buffer, or has been given the `device` and `device_interface` of one.
    detail::Storage* storage() const {
        const bool has_handle = device != 0 && device_interface == DeviceInterface::opencl();
        return static_cast<detail::Storage*>(has_handle ? reinterpret_cast<void*>(device) : padding);  // NOLINT
    }
    /// The flags that say which side was written last. Those of a Buffer are in its storage, and not in `flags`.
    bool get_flag(Flag flag) const { return storage() ? storage()->has(flag) : (flags & flag) != 0; }
    void set_flag(Flag flag, bool value);
    bool host_dirty() const { return get_flag(HostDirty); }
    bool device_dirty() const { return get_flag(DeviceDirty); }
    void set_host_dirty(bool value = true) { set_flag(HostDirty, value); }
    void set_device_dirty(bool value = true) { set_flag(DeviceDirty, value); }
    /// Whether it is only a shape, with no memory.
    bool is_bounds_query() const { return host == nullptr && device == 0; }
    /// The product of the extents.
    size_t number_of_elements() const;
    /// Its lowest address, that just past its highest, and the distance between them.
    uint8_t* begin() const;
    uint8_t* end() const { return begin() + size_in_bytes(); }
    size_t size_in_bytes() const;
    /// The address of the element at these coordinates, unchecked.
    uint8_t* address_of(const int* position) const;

    uint64_t device = 0;
    const DeviceInterface* device_interface = nullptr;
    /// The element at the mins.
    uint8_t* host = nullptr;
    uint64_t flags = 0;
    RawType type;
    int32_t dimensions = 0;
    RawDimension* dim = nullptr;
    /// A Buffer's own storage.
    void* padding = nullptr;
};

/// The rank of a Buffer whose type does not fix it.
constexpr int AnyDims = -1;

namespace detail {

/// What the copies of a Buffer share.
struct BufferContents {
    RawBuffer raw;
    std::vector<RawDimension> shape;
    /// Crops and slices share it.
    std::shared_ptr<Storage> storage;
    std::string name;
    /// What definitions read it through. That owns these contents, hence the weak pointer.
    std::weak_ptr<graph::Parameter> parameter;
};

/// A device, in any of the ways that Halide names one. The host stands in for all but OpenCL's.
struct MH_API DeviceChoice {
    /// OpenCL's, unless HL_JIT_TARGET names another GPU.
    DeviceChoice();
    DeviceChoice(const Target& target, void* /*context*/ = nullptr) : target(target) {}
    DeviceChoice(const std::string& name) : target(name, {}) {}
    DeviceChoice(DeviceAPI device, const Target& given = get_jit_target_from_environment({}));
    DeviceChoice(DeviceAPI device, const Target& given, void* /*context*/) : DeviceChoice(device, given) {}
    DeviceChoice(const DeviceInterface* device);
    DeviceChoice(const DeviceInterface* device, void* /*context*/) : DeviceChoice(device) {}

    Target target;
};

/// What every Buffer<T, Dims> is made of.
class MH_API BufferBase {
public:
    /// The shape of one dimension.
    class Dimension {
    public:
        explicit Dimension(const RawDimension& raw) : raw_(raw) {}
        /// The first and last coordinates, how many there are, and how many elements apart they lie.
        int min() const { return raw_.min; }
        int max() const { return raw_.min + raw_.extent - 1; }
        int extent() const { return raw_.extent; }
        int stride() const { return raw_.stride; }

        /// Its coordinates in order, for range-based loops.
        struct Iterator {
            int operator*() const { return coordinate; }
            void operator++() { ++coordinate; }
            bool operator!=(Iterator other) const { return coordinate != other.coordinate; }

            int coordinate;
        };
        Iterator begin() const { return {min()}; }
        Iterator end() const { return {max() + 1}; }

    private:
        RawDimension raw_;
    };

    /// Whether it refers to an array. Nearly everything else throws if it does not.
    bool defined() const { return contents_ != nullptr; }
    /// Whether both are copies of one Buffer.
    bool same_as(const BufferBase& other) const { return contents_ == other.contents_; }
    /// The name that errors call it by.
    const std::string& name() const;
    void set_name(const std::string& name) { contents().name = name; }
    /// The type of its elements.
    Type type() const { return raw().type; }
    /// Its rank.
    int dimensions() const { return raw().dimensions; }
    /// The shape of one dimension.
    Dimension dim(int d, SourceLocation where = SourceLocation::here()) const {
        if (d < 0 || d >= dimensions()) fail_dimension(d, where);
        return Dimension(raw().dim[d]);
    }
    /// Short for dim(d).min() and so on.
    int min(int d) const { return dim(d, {}).min(); }
    int extent(int d) const { return dim(d, {}).extent(); }
    int stride(int d) const { return dim(d, {}).stride(); }
    /// The extents of dimensions 0, 1 and 2; 1 where there is no such dimension.
    int width() const { return dimensions() > 0 ? extent(0) : 1; }
    int height() const { return dimensions() > 1 ? extent(1) : 1; }
    int channels() const { return dimensions() > 2 ? extent(2) : 1; }
    /// The first and last coordinates of dimensions 0 and 1.
    int left() const { return min(0); }
    int right() const { return dim(0, {}).max(); }
    int top() const { return min(1); }
    int bottom() const { return dim(1, {}).max(); }
    /// The min and extent of each dimension, as constants.
    Region region() const;
    /// The product of the extents.
    size_t number_of_elements() const { return raw().number_of_elements(); }
    /// The distance from its lowest address to just past its highest.
    size_t size_in_bytes() const { return raw().size_in_bytes(); }
    /// Whether it has an element at these coordinates.
    bool contains(const std::vector<int>& position) const;
    template <typename... Ints>
    bool contains(int first, Ints... rest) const {
        return contains(std::vector<int>{first, static_cast<int>(rest)...});
    }
    /// Its description in C. Call copy_to_host before reading through that, and set_host_dirty after writing.
    RawBuffer* raw_buffer() const { return &contents().raw; }

    /// Gives it new zeroed memory for its present shape; lets go of its memory, and keeps the shape.
    void allocate(SourceLocation where = SourceLocation::here());
    void deallocate();
    /// Whether its memory lasts as long as it does, and whether it has none at all.
    bool owns_host_memory() const { return contents().storage->allocation || contents().storage->owner; }
    bool is_bounds_query() const { return raw().is_bounds_query(); }
    /// Makes this copy undefined.
    void reset() { contents_ = nullptr; }

    /// Which of its two copies was written last. Its crops and slices share these, and its memory on the device.
    bool host_dirty() const { return raw().host_dirty(); }
    bool device_dirty() const { return raw().device_dirty(); }
    void set_host_dirty(bool value = true) { raw_buffer()->set_host_dirty(value); }
    void set_device_dirty(bool value = true) { raw_buffer()->set_device_dirty(value); }
    /// Whether it has memory on a device, and where the lowest byte of all that it shares is.
    bool has_device_allocation() const;
    DevicePlace device_place() const;
    /// Copies back what the device has written. Using its elements on the host does that too. Like the rest, it gives
    /// 0.
    int copy_to_host(void* context = nullptr);
    /// Copies it to a device (see DeviceChoice). Calls use that copy until the host's is written or set dirty.
    template <typename... Device>
    int copy_to_device(const Device&... device) {
        return send_to(DeviceChoice(device...), true);
    }
    /// Gives it memory on a device. After either of these, results stay there even if the host's memory is the user's.
    template <typename... Device>
    int device_malloc(const Device&... device) {
        return send_to(DeviceChoice(device...), false);
    }
    /// Makes the caller's device memory, which must outlive it, its newest copy.
    void device_wrap(const DevicePlace& place, SourceLocation where = SourceLocation::here());
    /// Copies back, and lets go of the device's memory.
    int device_free(void* context = nullptr);
    void device_deallocate() { device_free(); }
    /// Waits for the device.
    int device_sync(void* context = nullptr) const;

    /// Renumbers the coordinates so that they start here. No element moves.
    void set_min(const std::vector<int>& mins, SourceLocation where = SourceLocation::here());
    template <typename... Ints>
    void set_min(int first, Ints... rest) {
        set_min(std::vector<int>{first, static_cast<int>(rest)...}, {});
    }
    /// Adds to the coordinates of one dimension.
    void translate(int d, int delta, SourceLocation where = SourceLocation::here());
    void translate(const std::vector<int>& deltas, SourceLocation where = SourceLocation::here());
    /// Narrows one dimension to a part of it. Elements keep their coordinates.
    void crop(int d, int min, int extent, SourceLocation where = SourceLocation::here());
    void crop(const std::vector<std::pair<int, int>>& mins_and_extents, SourceLocation where = SourceLocation::here());
    /// Removes one dimension, keeping the elements at one coordinate of it: by default, its min.
    void slice(int d) { slice(d, min(d), {}); }
    void slice(int d, int position, SourceLocation where = SourceLocation::here());
    /// Adds a dimension at place d, whose one coordinate is `position`.
    void embed(int d, int position = 0, SourceLocation where = SourceLocation::here());
    /// Adds a last dimension, whose one coordinate is 0.
    void add_dimension() { embed(dimensions(), 0, {}); }
    /// Swaps two dimensions. No element moves.
    void transpose(int d1, int d2, SourceLocation where = SourceLocation::here());
    /// Moves each dimension d to the place order[d].
    void transpose(const std::vector<int>& order, SourceLocation where = SourceLocation::here());
    /// Copies the elements whose coordinates lie in both. Types and ranks must match.
    void copy_from(const BufferBase& source, SourceLocation where = SourceLocation::here());

    /// Its element at symbolic coordinates. The formula keeps the Buffer alive, and sees its contents at each run.
    Expr operator()(const std::vector<Expr>& coordinates, SourceLocation where = SourceLocation::here()) const;

    /// What its copies share.
    explicit BufferBase(std::shared_ptr<BufferContents> contents) : contents_(std::move(contents)) {}
    const std::shared_ptr<BufferContents>& shared_contents() const { return contents_; }

    /// Whether new memory is cleared.
    enum class Fill : uint8_t { Zeros, Nothing };
    /// A dense array, with dimension 0 innermost.
    static BufferBase allocate(Type type, const std::vector<int>& sizes, const std::string& name, Fill fill,
                               SourceLocation where);

protected:
    BufferBase() = default;
    /// Views of the user's memory.
    static BufferBase wrap(Type type, const void* data, std::vector<RawDimension> shape, const std::string& name,
                           SourceLocation where);
    static BufferBase wrap_dense(Type type, const void* data, const std::vector<int>& sizes, const std::string& name,
                                 SourceLocation where);
    static BufferBase wrap_raw(const RawBuffer& raw, const std::string& name, SourceLocation where);
    /// New zeroed memory in which dimension storage_order[0] is innermost, and so on.
    static BufferBase allocate_ordered(Type type, const std::vector<int>& sizes, const std::vector<int>& storage_order,
                                       const std::string& name, SourceLocation where);

    BufferContents& contents() const {
        if (!contents_) fail_undefined();
        return *contents_;
    }
    const RawBuffer& raw() const { return contents().raw; }
    Storage& storage() const { return *raw().storage(); }
    /// Its description, once the host has the newest elements. `marks` are Storage's.
    const RawBuffer& on_host(uint32_t marks) const { return storage().use_on_host(marks), raw(); }
    /// Another Buffer over the same memory.
    BufferBase view(const std::string& name = {}) const;
    /// New memory with the same coordinates, and the dimensions in the same order in memory.
    BufferBase allocate_like(Type type) const;
    /// The same elements in new memory, in which this dimension is innermost and the others follow in order.
    BufferBase copy_with_innermost(int d) const;
    /// An empty `type` or a rank of AnyDims matches anything.
    void require(Type type, int rank, SourceLocation where) const;
    /// The offset in elements of a point, whose missing coordinates are the mins. Throws if there is none.
    ptrdiff_t offset_of(const int* position, int count) const {
        const RawBuffer& buffer = raw();
        if (count > buffer.dimensions) fail_position(position, count);
        ptrdiff_t offset = 0;
        for (int d = 0; d < count; ++d) {
            const ptrdiff_t step = ptrdiff_t{position[d]} - buffer.dim[d].min;
            if (step < 0 || step >= buffer.dim[d].extent) fail_position(position, count);
            offset += step * buffer.dim[d].stride;
        }
        for (int d = count; d < buffer.dimensions; ++d) {
            if (buffer.dim[d].extent == 0) fail_position(position, count);
        }
        if (!buffer.host) fail_no_memory({});
        return offset;
    }
    /// Visits each point of the first `rank` dimensions, dimension 0 fastest.
    void for_each_position(int rank, void (*visit)(void* context, const int* position), void* context) const;

private:
    static BufferBase describe(Type type, const void* data, std::vector<RawDimension> shape, const std::string& name,
                               SourceLocation where);
    int send_to(const DeviceChoice& device, bool copies);
    [[noreturn]] static void fail_undefined();
    [[noreturn]] void fail_dimension(int d, SourceLocation where) const;
    [[noreturn]] void fail_no_memory(SourceLocation where) const;
    [[noreturn]] void fail_position(const int* position, int count) const;

    std::shared_ptr<BufferContents> contents_;
};

}  // namespace detail
}  // namespace mh
