#include "minihalide/raw_buffer.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>

#include "api/names.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "runtime/short_lock.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

/// How far negative strides reach below the element at the mins.
ptrdiff_t bytes_below(const RawBuffer& raw) {
    ptrdiff_t elements = 0;
    for (int d = 0; d < raw.dimensions; ++d) {
        elements -= ptrdiff_t{std::min(raw.dim[d].stride, 0)} * std::max(raw.dim[d].extent - 1, 0);
    }
    return elements * raw.type.bytes();
}

}  // namespace

size_t RawBuffer::number_of_elements() const {
    size_t count = 1;
    for (int d = 0; d < dimensions; ++d) count *= dim[d].extent;
    return count;
}

uint8_t* RawBuffer::begin() const { return host - bytes_below(*this); }

size_t RawBuffer::size_in_bytes() const {
    size_t span = 1;
    for (int d = 0; d < dimensions; ++d) {
        if (dim[d].extent == 0) return 0;
        span += std::llabs(dim[d].stride) * (dim[d].extent - 1);
    }
    return span * type.bytes();
}

uint8_t* RawBuffer::address_of(const int* position) const {
    ptrdiff_t offset = 0;
    for (int d = 0; d < dimensions; ++d) offset += (ptrdiff_t{position[d]} - dim[d].min) * dim[d].stride;
    return host + offset * type.bytes();
}

}  // namespace mh

namespace mh::detail {
namespace {

static_assert(sizeof(void*) != 8 || (sizeof(RawBuffer) == 56 && offsetof(RawBuffer, dimensions) == 36));

constexpr size_t kAlignment = 128;

void require_rank(size_t rank, SourceLocation where) {
    if (rank <= graph::kMaxDimensions) return;
    fail(where, "a Buffer has at most ", graph::kMaxDimensions, " dimensions, but ", rank, " were asked for.");
}

void require_coordinates(int64_t min, int64_t extent, size_t d, SourceLocation where) {
    if (extent < 0)
        fail(where, "the size of a Buffer cannot be negative, but dimension ", d, " is given ", extent, ".");
    if (min >= INT32_MIN && min + extent <= INT32_MAX) return;
    fail(where, "the coordinates of a Buffer must fit in int32, but dimension ", d, " would run from ", min, " to ",
         min + extent - 1, ".");
}

std::vector<RawDimension> dense_shape(const std::vector<int>& sizes, SourceLocation where) {
    require_rank(sizes.size(), where);
    std::vector<RawDimension> shape(sizes.size());
    int64_t stride = 1;
    for (size_t d = 0; d < sizes.size(); ++d) {
        require_coordinates(0, sizes[d], d, where);
        if (stride > INT32_MAX) {
            fail(where, "a stride must fit in int32, but that of dimension ", d, " would be ", stride,
                 ". Put the largest dimension last.");
        }
        shape[d] = {0, sizes[d], static_cast<int32_t>(stride), 0};
        stride *= sizes[d];
    }
    return shape;
}

uint8_t* address_in(const RawBuffer& raw, int d, int64_t coordinate) {
    return raw.host + (coordinate - raw.dim[d].min) * raw.dim[d].stride * raw.type.bytes();
}

/// Both have the same extents.
void copy_elements(const RawBuffer& from, const uint8_t* source, const RawBuffer& to, uint8_t* destination, int rank) {
    const ptrdiff_t bytes = to.type.bytes();
    const bool is_dense_row = rank == 1 && from.dim[0].stride == 1 && to.dim[0].stride == 1;
    if (rank == 0 || is_dense_row) {
        std::memmove(destination, source, bytes * (is_dense_row ? to.dim[0].extent : 1));
        return;
    }
    const int d = rank - 1;
    for (ptrdiff_t i = 0; i < to.dim[d].extent; ++i) {
        copy_elements(from, source + i * from.dim[d].stride * bytes, to, destination + i * to.dim[d].stride * bytes, d);
    }
}

void require_order(const std::vector<int>& order, size_t rank, SourceLocation where) {
    bool is_valid = order.size() == rank;
    for (size_t d = 0; d < rank; ++d) is_valid &= std::count(order.begin(), order.end(), static_cast<int>(d)) == 1;
    if (!is_valid) fail(where, "an order of dimensions must list each of the Buffer's ", rank, " once, from 0.");
}

/// Says that the memory at a Buffer's address is its own, or the user's.
void attach_storage(BufferContents& contents, void* allocation) {
    RawBuffer& raw = contents.raw;
    Storage& storage = *(contents.storage = std::make_shared<Storage>());
    raw.padding = &storage;
    raw.device = 0;
    raw.device_interface = nullptr;
    storage.allocation = allocation;
    if (!raw.host) return;
    storage.begin = raw.begin();
    storage.bytes = static_cast<int64_t>(raw.size_in_bytes());
    if (allocation) return;
    const bool has_gaps = raw.size_in_bytes() != raw.number_of_elements() * raw.type.bytes();
    storage.flags.store(Storage::kExposed | (has_gaps ? Storage::kHasGaps : 0U), std::memory_order_relaxed);
}

/// Makes a Buffer use the storage of another.
void share_storage(const RawBuffer& from, std::shared_ptr<Storage> storage, BufferContents& contents) {
    contents.raw.device = from.device;
    contents.raw.device_interface = from.device_interface;
    contents.raw.padding = storage.get();
    contents.storage = std::move(storage);
}

/// Gives a shape new memory.
void attach_memory(BufferContents& contents, BufferBase::Fill fill, SourceLocation where) {
    RawBuffer& raw = contents.raw;
    const size_t bytes = raw.size_in_bytes();
    double estimate = 0;  // unlike `bytes`, it cannot wrap around
    for (const RawDimension& d : contents.shape) estimate += std::abs(1.0 * d.stride) * d.extent;
    void* memory = nullptr;
    if (estimate < static_cast<double>(PTRDIFF_MAX / 16)) {
        memory = fill == BufferBase::Fill::Zeros ? std::calloc(bytes + kAlignment, 1) : std::malloc(bytes + kAlignment);
    }
    if (!memory)
        fail(where, "out of memory for a Buffer of ", raw.number_of_elements(), " elements of ", raw.type, ".");
    raw.host = static_cast<uint8_t*>(memory) + -reinterpret_cast<uintptr_t>(memory) % kAlignment + bytes_below(raw);
    attach_storage(contents, memory);
}

}  // namespace

BufferBase BufferBase::describe(Type type, const void* data, std::vector<RawDimension> shape, const std::string& name,
                                SourceLocation where) {
    api::require_valid(type, where);
    require_rank(shape.size(), where);
    for (size_t d = 0; d < shape.size(); ++d) require_coordinates(shape[d].min, shape[d].extent, d, where);
    BufferBase buffer;
    buffer.contents_ = std::make_shared<BufferContents>();
    BufferContents& contents = *buffer.contents_;
    contents.shape = std::move(shape);
    contents.name = name.empty() ? api::fresh_name("b") : name;
    contents.raw.host = static_cast<uint8_t*>(const_cast<void*>(data));
    contents.raw.type = type;
    contents.raw.dimensions = static_cast<int32_t>(contents.shape.size());
    contents.raw.dim = contents.shape.data();
    return buffer;
}

BufferBase BufferBase::wrap(Type type, const void* data, std::vector<RawDimension> shape, const std::string& name,
                            SourceLocation where) {
    BufferBase buffer = describe(type, data, std::move(shape), name, where);
    attach_storage(*buffer.contents_, nullptr);
    return buffer;
}

BufferBase BufferBase::wrap_raw(const RawBuffer& raw, const std::string& name, SourceLocation where) {
    BufferBase buffer = wrap(raw.type, raw.host, {raw.dim, raw.dim + raw.dimensions}, name, where);
    Storage* shared = raw.storage();
    if (shared && raw.host >= shared->begin && raw.host < shared->begin + shared->bytes) {
        share_storage(raw, shared->shared_from_this(), *buffer.contents_);
    } else {
        buffer.storage().change(raw.flags & (RawBuffer::HostDirty | RawBuffer::DeviceDirty), 0);
    }
    return buffer;
}

BufferBase BufferBase::wrap_dense(Type type, const void* data, const std::vector<int>& sizes, const std::string& name,
                                  SourceLocation where) {
    return wrap(type, data, dense_shape(sizes, where), name, where);
}

BufferBase BufferBase::allocate(Type type, const std::vector<int>& sizes, const std::string& name, Fill fill,
                                SourceLocation where) {
    BufferBase buffer = describe(type, nullptr, dense_shape(sizes, where), name, where);
    attach_memory(*buffer.contents_, fill, where);
    return buffer;
}

BufferBase BufferBase::allocate_ordered(Type type, const std::vector<int>& sizes, const std::vector<int>& storage_order,
                                        const std::string& name, SourceLocation where) {
    require_order(storage_order, sizes.size(), where);
    std::vector<int> stored_sizes(sizes.size());
    for (size_t place = 0; place < sizes.size(); ++place) stored_sizes[place] = sizes[storage_order[place]];
    BufferBase buffer = allocate(type, stored_sizes, name, Fill::Zeros, where);
    buffer.transpose(storage_order, where);
    return buffer;
}

void BufferBase::allocate(SourceLocation where) { attach_memory(contents(), Fill::Zeros, where); }

void BufferBase::deallocate() {
    contents().raw.host = nullptr;
    attach_storage(*contents_, nullptr);
}

BufferBase BufferBase::view(const std::string& name) const {
    if (!defined()) return *this;
    BufferBase result = describe(type(), raw().host, contents().shape, name, {});
    share_storage(raw(), contents_->storage, *result.contents_);
    return result;
}

BufferBase BufferBase::allocate_like(Type type) const {
    const std::vector<RawDimension>& shape = contents().shape;
    const auto is_inside = [&](size_t a, size_t b) {
        const int64_t step_a = std::llabs(shape[a].stride), step_b = std::llabs(shape[b].stride);
        return step_a < step_b || (step_a == step_b && a < b);
    };
    std::vector<int> places(shape.size()), sizes(shape.size());
    for (size_t d = 0; d < shape.size(); ++d) {
        for (size_t other = 0; other < shape.size(); ++other) places[d] += is_inside(other, d) ? 1 : 0;
        sizes[places[d]] = shape[d].extent;
    }
    BufferBase result = allocate(type, sizes, {}, Fill::Zeros, {});
    const std::vector<RawDimension> dense = result.contents_->shape;
    for (size_t d = 0; d < shape.size(); ++d) {
        result.contents_->shape[d] = {shape[d].min, shape[d].extent, dense[places[d]].stride, 0};
    }
    return result;
}

BufferBase BufferBase::copy_with_innermost(int d) const {
    std::vector<int> mins, sizes, order{d};
    dim(d, {});
    for (int other = 0; other < dimensions(); ++other) {
        mins.push_back(min(other));
        sizes.push_back(extent(other));
        if (other != d) order.push_back(other);
    }
    BufferBase result = allocate_ordered(type(), sizes, order, {}, {});
    result.set_min(mins, {});
    result.copy_from(*this, {});
    return result;
}

const std::string& BufferBase::name() const { return contents().name; }

Region BufferBase::region() const {
    Region ranges;
    for (const RawDimension& dimension : contents().shape) ranges.emplace_back(dimension.min, dimension.extent);
    return ranges;
}

bool BufferBase::contains(const std::vector<int>& position) const {
    for (int d = 0; d < static_cast<int>(position.size()); ++d) {
        if (position[d] < min(d) || position[d] > dim(d, {}).max()) return false;
    }
    return true;
}

void BufferBase::set_min(const std::vector<int>& mins, SourceLocation where) {
    for (size_t d = 0; d < mins.size(); ++d) {
        require_coordinates(mins[d], dim(static_cast<int>(d), where).extent(), d, where);
    }
    for (size_t d = 0; d < mins.size(); ++d) contents_->shape[d].min = mins[d];
}

void BufferBase::translate(int d, int delta, SourceLocation where) {
    const Dimension old = dim(d, where);
    require_coordinates(int64_t{old.min()} + delta, old.extent(), d, where);
    contents_->shape[d].min += delta;
}

void BufferBase::translate(const std::vector<int>& deltas, SourceLocation where) {
    for (size_t d = 0; d < deltas.size(); ++d) translate(static_cast<int>(d), deltas[d], where);
}

void BufferBase::crop(const std::vector<std::pair<int, int>>& mins_and_extents, SourceLocation where) {
    int d = 0;
    for (const auto& [min, extent] : mins_and_extents) crop(d++, min, extent, where);
}

void BufferBase::crop(int d, int min, int extent, SourceLocation where) {
    const Dimension old = dim(d, where);
    const int64_t max = int64_t{min} + extent - 1;
    if (extent < 0 || min < old.min() || max > old.max()) {
        fail(where, "dimension ", d, " of '", name(), "' runs from ", old.min(), " to ", old.max(),
             ", so it has no part from ", min, " to ", max, ".");
    }
    if (extent > 0 && raw().host) contents_->raw.host = address_in(raw(), d, min);
    contents_->shape[d].min = min;
    contents_->shape[d].extent = extent;
}

void BufferBase::slice(int d, int position, SourceLocation where) {
    crop(d, position, 1, where);
    contents_->shape.erase(contents_->shape.begin() + d);
    --contents_->raw.dimensions;
}

void BufferBase::transpose(int d1, int d2, SourceLocation where) {
    dim(d1, where);
    dim(d2, where);
    std::swap(contents_->shape[d1], contents_->shape[d2]);
}

void BufferBase::transpose(const std::vector<int>& order, SourceLocation where) {
    require_order(order, dimensions(), where);
    const std::vector<RawDimension> old = contents_->shape;
    for (size_t d = 0; d < old.size(); ++d) contents_->shape[order[d]] = old[d];
}

void BufferBase::embed(int d, int position, SourceLocation where) {
    if (d != dimensions()) dim(d, where);
    require_rank(dimensions() + 1, where);
    require_coordinates(position, 1, d, where);
    const auto stride = static_cast<int32_t>(std::min<size_t>(size_in_bytes() / type().bytes(), INT32_MAX));
    contents_->shape.insert(contents_->shape.begin() + d, {position, 1, stride});
    contents_->raw.dim = contents_->shape.data();
    ++contents_->raw.dimensions;
}

void BufferBase::copy_from(const BufferBase& source, SourceLocation where) {
    source.require(type(), dimensions(), where);
    source.on_host(0);
    on_host(Storage::kHostDirty);
    BufferBase from = source.view(), to = view();
    for (int d = 0; d < dimensions(); ++d) {
        const int first = std::max(from.min(d), to.min(d)), last = std::min(from.dim(d).max(), to.dim(d).max());
        if (last < first) return;
        from.crop(d, first, last - first + 1);
        to.crop(d, first, last - first + 1);
    }
    if (!source.raw().host) source.fail_no_memory(where);
    if (!raw().host) fail_no_memory(where);
    if (std::less<>()(from.raw().begin(), to.raw().end()) && std::less<>()(to.raw().begin(), from.raw().end())) {
        BufferBase apart = from.allocate_like(type());
        apart.copy_from(from, where);
        from = apart;
    }
    copy_elements(from.raw(), from.raw().host, to.raw(), to.raw().host, dimensions());
}

void BufferBase::for_each_position(int rank, void (*visit)(void*, const int*), void* context) const {
    if (rank > dimensions()) {
        fail({}, "'", name(), "' has ", dimensions(), " dimensions, but the callable takes ", rank, " coordinates.");
    }
    const RawDimension* shape = raw().dim;
    int position[graph::kMaxDimensions] = {};
    for (int d = 0; d < rank; ++d) {
        if (shape[d].extent == 0) return;
        position[d] = shape[d].min;
    }
    for (;;) {
        visit(context, position);
        int d = 0;
        for (; d < rank && ++position[d] == shape[d].min + shape[d].extent; ++d) position[d] = shape[d].min;
        if (d == rank) return;
    }
}

Expr BufferBase::operator()(const std::vector<Expr>& coordinates, SourceLocation where) const {
    if (!defined()) fail(where, "an undefined Buffer cannot be read. Construct it with its sizes first.");
    std::vector<graph::Expr> indices = api::to_coordinates(coordinates, name(), dimensions(), where);
    static std::mutex mutex;
    const runtime::ShortLock lock(mutex);
    graph::ParameterPtr parameter = contents_->parameter.lock();
    if (!parameter || parameter->dimensions != dimensions()) {
        parameter = std::make_shared<graph::Parameter>();
        parameter->name = name();
        parameter->type = type();
        parameter->is_buffer = true;
        parameter->dimensions = dimensions();
        parameter->buffer = contents_;
        contents_->parameter = parameter;
    }
    return Expr(graph::read(parameter, std::move(indices)));
}

void BufferBase::require(Type wanted, int rank, SourceLocation where) const {
    if (!defined()) return;
    if (wanted != Type() && wanted != type()) {
        fail(where, "a Buffer of ", wanted, " is expected, but '", name(), "' holds ", type(),
             ". Use that element type.");
    }
    if (rank != AnyDims && rank != dimensions()) {
        fail(where, "a Buffer of ", rank, " dimensions is expected, but '", name(), "' has ", dimensions(), ".");
    }
}

void BufferBase::fail_undefined() { fail({}, "this Buffer is undefined. Construct it with its sizes first."); }

void BufferBase::fail_dimension(int d, SourceLocation where) const {
    fail(where, "'", name(), "' has ", dimensions(), " dimensions, so there is no dimension ", d,
         ". They count from 0.");
}

void BufferBase::fail_no_memory(SourceLocation where) const {
    fail(where, "'", name(), "' is only a shape, with no memory. Call allocate() first.");
}

void BufferBase::fail_position(const int* position, int count) const {
    std::string point, bounds;
    for (int d = 0; d < count; ++d) point += concat(d > 0 ? ", " : "", position[d]);
    for (int d = 0; d < dimensions(); ++d) bounds += concat(d > 0 ? ", " : "", min(d), " to ", dim(d).max());
    fail({}, "'", name(), "' has no element (", point, "): its coordinates are (", bounds, ").");
}

}  // namespace mh::detail
