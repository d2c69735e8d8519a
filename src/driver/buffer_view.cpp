#include "driver/buffer_view.hpp"

#include <cstdlib>
#include <cstring>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::driver {
namespace {

using graph::kMaxCoordinate;

// Beyond any address space, and small enough that sums over every dimension stay far from overflow.
constexpr int64_t kMaxReach = int64_t{1} << 52;

constexpr bool is_within(int64_t value, int64_t low, int64_t high) {
    return static_cast<uint64_t>(value) - low <= static_cast<uint64_t>(high - low);
}

// These two are kept out of the loop that every call runs.
[[noreturn, gnu::noinline]] void fail_coordinates(const BufferView& buffer, int d, SourceLocation where) {
    fail_call(where, "dimension ", d, " of '", buffer.parameter.name, "' has min ", buffer.min(d), " and extent ",
              buffer.extent(d), ", but extents must be from 0 to ", kMaxCoordinate,
              ", and coordinates within that distance of zero.");
}

[[noreturn, gnu::noinline]] void fail_stride(const BufferView& buffer, int d, SourceLocation where) {
    fail_call(where, "dimension ", d, " of '", buffer.parameter.name, "' has the stride ", buffer.stride(d),
              ", which reaches past any memory. Strides are counted in elements.");
}

/// Whether each dimension, taken in the order that `dimension_at` gives, steps over all those before it.
template <typename Order>
bool strides_nest(const BufferView& buffer, Order dimension_at) {
    int64_t reach = 0;
    for (int i = 0; i < buffer.dimensions(); ++i) {
        const int64_t steps = buffer.extent(dimension_at(i)) - 1, stride = std::abs(buffer.stride(dimension_at(i)));
        if (steps > 0 && stride <= reach) return false;
        reach += steps * stride;
    }
    return true;
}

/// `step` bytes, taken from 0 to `count` times.
struct Term {
    int64_t step, count;
};

/// Adds the steps that lead from the lowest byte of a part of a buffer to all its others, and gives that byte.
int64_t add_terms(const BufferView& buffer, const Region& part, std::vector<Term>& terms) {
    const auto add = [&terms](Term term) {
        if (term.step == 0 || term.count == 0) return;
        const auto place =
            std::find_if(terms.begin(), terms.end(), [&](Term other) { return other.step <= term.step; });
        if (place != terms.end() && place->step == term.step) {
            place->count += term.count;
        } else {
            terms.insert(place, term);
        }
    };
    int64_t lowest = buffer.address_of(part);
    add({1, buffer.element_bytes() - 1});
    for (int d = 0; d < buffer.dimensions(); ++d) {
        const int64_t step = buffer.stride(d) * buffer.element_bytes(), count = part[d].max - part[d].min;
        if (step < 0) lowest += step * count;
        add({std::abs(step), count});
    }
    return lowest;
}

int64_t reach_of(const std::vector<Term>& terms) {
    int64_t reach = 0;
    for (const Term term : terms) reach += term.step * term.count;
    return reach;
}

/// Whether the terms from `first` on, which together reach `reach`, can sum to `total`; true once `budget` runs out.
bool may_sum_to(const std::vector<Term>& terms, size_t first, int64_t reach, int64_t total, int& budget) {
    if (total < 0 || total > reach) return false;
    if (first == terms.size()) return true;
    const auto [step, count] = terms[first];
    const int64_t rest = reach - step * count, most = std::min(count, total / step);
    for (int64_t taken = std::max<int64_t>(0, ceil_div(total - rest, step)); taken <= most; ++taken) {
        if (--budget < 0 || may_sum_to(terms, first + 1, rest, total - taken * step, budget)) return true;
    }
    return false;
}

struct CopyLoop {
    int64_t count, from_step, to_step;
};

void copy_nest(const CopyLoop* loops, int depth, const char* from, char* to, int64_t run_bytes) {
    if (depth == 0) {
        std::memcpy(to, from, run_bytes);
        return;
    }
    const CopyLoop& loop = loops[depth - 1];
    for (int64_t i = 0; i < loop.count; ++i) {
        copy_nest(loops, depth - 1, from + i * loop.from_step, to + i * loop.to_step, run_bytes);
    }
}

}  // namespace

Region BufferView::region() const {
    Region all(dimensions());
    for (int d = 0; d < dimensions(); ++d) all[d] = span(d);
    return all;
}

int64_t BufferView::address_of(const Region& part) const {
    int64_t offset = 0;
    for (int d = 0; d < dimensions(); ++d) offset += (part[d].min - min(d)) * stride(d);
    return address() + offset * element_bytes();
}

AddressRange checked_addresses(const BufferView& buffer, SourceLocation where) {
    int64_t below = 0, above = 0;
    bool empty = false;
    for (int d = 0; d < buffer.dimensions(); ++d) {
        const int64_t min = buffer.min(d), extent = buffer.extent(d);
        if (!is_within(extent, 0, kMaxCoordinate) || !is_within(min, -kMaxCoordinate, kMaxCoordinate + 1 - extent)) {
            fail_coordinates(buffer, d, where);
        }
        int64_t reach = 0;
        if (__builtin_mul_overflow(buffer.stride(d), extent - 1, &reach) || !is_within(reach, -kMaxReach, kMaxReach)) {
            fail_stride(buffer, d, where);
        }
        (reach < 0 ? below : above) += reach;
        empty |= extent == 0;
    }
    if (empty) return {};
    return {buffer.address() + below * buffer.element_bytes(), buffer.address() + (above + 1) * buffer.element_bytes()};
}

std::array<int, graph::kMaxDimensions> dimensions_by_stride(const BufferView& buffer) {
    std::array<int, graph::kMaxDimensions> order{};
    for (int d = 0; d < buffer.dimensions(); ++d) {
        int place = d;
        for (; place > 0 && std::abs(buffer.stride(order[place - 1])) > std::abs(buffer.stride(d)); --place) {
            order[place] = order[place - 1];
        }
        order[place] = d;
    }
    return order;
}

bool has_distinct_elements(const BufferView& buffer) {
    return strides_nest(buffer, [](int i) { return i; }) ||
           strides_nest(buffer, [order = dimensions_by_stride(buffer)](int i) { return order[i]; });
}

bool is_same_memory(const BufferView& a, const BufferView& b) {
    return a.dimensions() == b.dimensions() && a.element_bytes() == b.element_bytes() &&
           std::equal(a.slots, a.slots + graph::slot_count(a.parameter), b.slots);
}

bool may_overlap(const BufferView& a, const Region& part_of_a, const BufferView& b, const Region& part_of_b) {
    if (is_empty(part_of_a) || is_empty(part_of_b)) return false;
    // A shared byte is some steps up from the lowest byte of `a`, and some steps down from the highest of `b`.
    std::vector<Term> terms;
    const int64_t lowest_of_b = add_terms(b, part_of_b, terms);
    const int64_t highest_of_b = lowest_of_b + reach_of(terms);
    const int64_t lowest_of_a = add_terms(a, part_of_a, terms);
    int budget = 4096;
    return may_sum_to(terms, 0, reach_of(terms), highest_of_b - lowest_of_a, budget);
}

void copy_region(const BufferView& from, const BufferView& to, const Region& part) {
    if (is_empty(part)) return;
    const auto order = dimensions_by_stride(to);
    const int64_t element_bytes = to.element_bytes();
    CopyLoop loops[graph::kMaxDimensions];
    int depth = 0;
    int64_t run_bytes = element_bytes;
    for (int i = 0; i < to.dimensions(); ++i) {
        const int d = order[i];
        const CopyLoop loop{part[d].max - part[d].min + 1, from.stride(d) * element_bytes,
                            to.stride(d) * element_bytes};
        if (depth == 0 && loop.from_step == run_bytes && loop.to_step == run_bytes) {
            run_bytes *= loop.count;
        } else if (loop.count > 1) {
            loops[depth++] = loop;
        }
    }
    copy_nest(loops, depth, bit_cast<const char*>(from.address_of(part)), bit_cast<char*>(to.address_of(part)),
              run_bytes);
}

}  // namespace mh::driver
