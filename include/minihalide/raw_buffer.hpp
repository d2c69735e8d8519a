// Arrays in memory, whatever their element type. Buffer<T> is a typed view of these.
#pragma once

#include <cstddef>

#include "minihalide/expr.hpp"

namespace mh {

/// One dimension of an array; the stride counts elements. It is laid out as halide_dimension_t.
struct RawDimension {
    int32_t min = 0, extent = 0, stride = 0;
    uint32_t flags = 0;
};

/// An array. It is laid out as halide_buffer_t.
struct RawBuffer {
    uint64_t device = 0;
    const void* device_interface = nullptr;
    /// The element at the mins.
    uint8_t* host = nullptr;
    uint64_t flags = 0;
    Type type;
    int32_t dimensions = 0;
    RawDimension* dim = nullptr;
    void* padding = nullptr;
};

/// The rank of a Buffer whose type does not fix it.
constexpr int AnyDims = -1;

namespace detail {

/// What the copies of a Buffer share.
struct BufferContents {
    RawBuffer raw;
    std::vector<RawDimension> shape;
    /// Null where the memory is the user's. Crops and slices share it.
    std::shared_ptr<void> allocation;
    std::string name;
    /// What definitions read it through. That owns these contents, hence the weak pointer.
    std::weak_ptr<graph::Parameter> parameter;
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
    size_t number_of_elements() const;
    /// The distance from its lowest address to just past its highest.
    size_t size_in_bytes() const;
    /// Its description in C.
    RawBuffer* raw_buffer() const { return &contents().raw; }

    /// Renumbers the coordinates so that they start here. No element moves.
    void set_min(const std::vector<int>& mins, SourceLocation where = SourceLocation::here());
    template <typename... Ints>
    void set_min(int first, Ints... rest) {
        set_min(std::vector<int>{first, static_cast<int>(rest)...}, {});
    }
    /// Adds to the coordinates of one dimension.
    void translate(int d, int delta, SourceLocation where = SourceLocation::here());
    /// Narrows one dimension to a part of it. Elements keep their coordinates.
    void crop(int d, int min, int extent, SourceLocation where = SourceLocation::here());
    /// Removes one dimension, keeping the elements at one coordinate of it.
    void slice(int d, int position, SourceLocation where = SourceLocation::here());
    /// Swaps two dimensions. No element moves.
    void transpose(int d1, int d2, SourceLocation where = SourceLocation::here());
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
    static BufferBase wrap_dense(Type type, const void* data, const std::vector<int>& sizes, SourceLocation where);

    BufferContents& contents() const {
        if (!contents_) fail_undefined();
        return *contents_;
    }
    const RawBuffer& raw() const { return contents().raw; }
    /// Another Buffer over the same memory.
    BufferBase view() const;
    /// New memory with the same coordinates, and the dimensions in the same order in memory.
    BufferBase allocate_like(Type type) const;
    /// An empty `type` or a rank of AnyDims matches anything.
    void require(Type type, int rank, SourceLocation where) const;
    /// The offset in elements of a point, whose missing coordinates are the mins. Throws if it is outside.
    ptrdiff_t offset_of(const int* position, int count) const {
        const RawBuffer& buffer = raw();
        if (count > buffer.dimensions) fail_position(position, count);
        ptrdiff_t offset = 0;
        for (int d = 0; d < count; ++d) {
            const ptrdiff_t step = ptrdiff_t{position[d]} - buffer.dim[d].min;
            if (step < 0 || step >= buffer.dim[d].extent) fail_position(position, count);
            offset += step * buffer.dim[d].stride;
        }
        return offset;
    }
    /// Visits each point of the first `rank` dimensions, dimension 0 fastest.
    void for_each_position(int rank, void (*visit)(void* context, const int* position), void* context) const;

private:
    [[noreturn]] static void fail_undefined();
    [[noreturn]] void fail_dimension(int d, SourceLocation where) const;
    [[noreturn]] void fail_position(const int* position, int count) const;

    std::shared_ptr<BufferContents> contents_;
};

}  // namespace detail
}  // namespace mh
