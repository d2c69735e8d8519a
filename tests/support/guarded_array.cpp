#include "support/guarded_array.hpp"

#include <cstring>
#include <new>

#include "runtime/pages.hpp"
#include "support/error.hpp"

namespace mh::test {
namespace {

using runtime::Access, runtime::map_pages, runtime::page_size, runtime::unmap_pages;

constexpr unsigned char kCanary = 0xA5;
/// Far enough that a row too many still lands in it.
constexpr size_t kGuardBytes = size_t{1} << 20;

}  // namespace

Shape with_layout(Shape shape, const Layout& layout) {
    int64_t stride = layout.step;
    for (size_t place = 0; place < shape.size(); ++place) {
        const size_t d = layout.order.empty() ? place : layout.order[place];
        shape[d].stride = (layout.reversed >> d & 1) != 0 ? -stride : stride;
        stride = stride * shape[d].extent + layout.padding;
    }
    return shape;
}

Shape dense(const std::vector<int>& extents) {
    Shape shape;
    for (int extent : extents) shape.push_back({0, extent});
    return with_layout(shape, {});
}

std::string show(const Shape& shape) {
    std::string text;
    for (const Dimension& d : shape)
        text += concat(text.empty() ? "{" : ", {", d.min, ", ", d.extent, ", ", d.stride, "}");
    return "{" + text + "}";
}

struct GuardedArray::Memory {
    explicit Memory(size_t used) : bytes(round_up(static_cast<int64_t>(used), static_cast<int64_t>(page_size()))) {
        auto* mapping = static_cast<unsigned char*>(map_pages(bytes + 2 * kGuardBytes));
        if (!mapping) throw std::bad_alloc();
        pages = mapping + kGuardBytes;
        MH_ASSERT(protect_pages(mapping, kGuardBytes, Access::None));
        MH_ASSERT(protect_pages(pages + bytes, kGuardBytes, Access::None));
    }
    ~Memory() { unmap_pages(pages - kGuardBytes, bytes + 2 * kGuardBytes); }
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;

    void make_read_only() const { MH_ASSERT(protect_pages(pages, bytes, Access::Read)); }

    size_t bytes;
    unsigned char* pages = nullptr;
    /// Of the element at the mins, and of each element, from the start of the pages.
    size_t origin = 0;
    std::vector<size_t> offsets;
};

GuardedArray::GuardedArray(Type type, Shape shape, Guard guard) : type_(type), shape_(std::move(shape)), guard_(guard) {
    int64_t lowest = 0;
    int64_t highest = 0;
    for (const Dimension& d : shape_) (d.stride < 0 ? lowest : highest) += (d.extent - 1) * d.stride;
    const size_t used = (highest - lowest + 1) * type.bytes();
    memory_ = std::make_shared<Memory>(used);
    memory_->origin = (guard == Guard::After ? memory_->bytes - used : 0) - lowest * type.bytes();

    std::vector<size_t>& offsets = memory_->offsets;
    offsets = {memory_->origin};
    for (const Dimension& d : shape_) {
        const size_t inner = offsets.size();
        const int64_t step = d.stride * type.bytes();
        offsets.resize(inner * d.extent);
        for (size_t *offset = offsets.data() + inner, *end = offsets.data() + offsets.size(); offset < end; ++offset) {
            *offset = *(offset - inner) + step;
        }
    }
    clear();
}

GuardedArray GuardedArray::of(Type type, const Words& words, Guard guard) {
    GuardedArray array(type, dense({static_cast<int>(words.size())}), guard);
    for (size_t i = 0; i < words.size(); ++i) array.set(i, words[i]);
    return array;
}

GuardedArray GuardedArray::random(Type type, const Shape& shape, uint64_t seed, Guard guard) {
    GuardedArray array(type, shape, guard);
    array.fill_random(seed);
    array.memory_->make_read_only();
    return array;
}

size_t GuardedArray::size() const { return memory_->offsets.size(); }

void* GuardedArray::data() const { return memory_->pages + memory_->origin; }

Buffer<> GuardedArray::buffer() const {
    std::vector<RawDimension> shape;
    for (const Dimension& d : shape_) shape.push_back({d.min, d.extent, static_cast<int32_t>(d.stride)});
    return {type_, data(), static_cast<int>(shape.size()), shape.data()};
}

int64_t GuardedArray::get(size_t element) const {
    // The whole byte of a bool, so that anything but 0 and 1 shows.
    int64_t word = 0;
    std::memcpy(&word, memory_->pages + memory_->offsets[element], type_.bytes());
    return extend(word, 8 * type_.bytes(), type_.is_int());
}

void GuardedArray::set(size_t element, int64_t word) {
    std::memcpy(memory_->pages + memory_->offsets[element], &word, type_.bytes());
}

Words GuardedArray::words() const {
    Words all(size());
    for (size_t i = 0; i < all.size(); ++i) all[i] = get(i);
    return all;
}

void GuardedArray::fill_random(uint64_t seed) {
    Rng rng(seed);
    for (size_t i = 0; i < size(); ++i) set(i, random_word(type_, rng));
}

GuardedArray GuardedArray::blank() const { return {type_, shape_, guard_}; }

void GuardedArray::clear() { std::memset(memory_->pages, kCanary, memory_->bytes); }

bool GuardedArray::is_clear() const { return compare_with(blank()).text.empty(); }

std::string GuardedArray::coordinates_of(size_t element) const {
    std::string text;
    for (const Dimension& d : shape_) {
        text += concat(text.empty() ? "" : ", ", d.min + static_cast<int>(element % d.extent));
        element /= d.extent;
    }
    return "(" + text + ")";
}

GuardedArray::Difference GuardedArray::compare_with(const GuardedArray& expected) const {
    MH_ASSERT(type_ == expected.type_ && guard_ == expected.guard_ && size() == expected.size());
    const Memory& memory = *memory_;
    if (std::memcmp(memory.pages, expected.memory_->pages, memory.bytes) == 0) return {"", size()};

    std::vector<unsigned char> gaps(memory.pages, memory.pages + memory.bytes);
    size_t first = size();
    size_t wrong = 0;
    for (size_t i = size(); i-- > 0;) {
        std::memset(&gaps[memory.offsets[i]], kCanary, type_.bytes());
        if (same_word(type_, get(i), expected.get(i))) continue;
        first = i;
        ++wrong;
    }
    if (wrong > 0) {
        const bool unwritten = get(first) == blank().get(first);
        return {concat("element ", coordinates_of(first), " is ", show(type_, get(first)),
                       unwritten ? " (the canary)" : "", " but should be ", show(type_, expected.get(first)), "; ",
                       wrong, " of ", size(), " ", type_, " elements differ"),
                first};
    }
    if (std::memcmp(gaps.data(), blank().memory_->pages, memory.bytes) == 0) return {"", size()};
    size_t place = 0;
    while (gaps[place] == kCanary) ++place;
    return {concat("a byte outside the elements was written, ", static_cast<int64_t>(place - memory.origin),
                   " bytes from the first element"),
            size()};
}

}  // namespace mh::test
