#include "driver/variant_key.hpp"

#include <cstdlib>

#include "support/bits.hpp"

namespace mh::driver {
namespace {

/// Pixels up to this many elements apart are worth a variant that shuffles them.
constexpr int64_t kMaxPixelStride = 4;
/// Pixels with no gaps, of up to this many channels, are worth one that treats a row as flat.
constexpr int64_t kMaxChannels = 1024;

/// What a variant knows of one buffer. Zero stands for unknown, except in the fields that number something.
struct Layout {
    int64_t first_slot : 32;
    int64_t x_dimension : 4;
    int64_t x_stride : 12;
    /// Another dimension, whose stride is 1; or -1.
    int64_t unit_dimension : 8;
    /// Its extent, and whether its min is 0.
    int64_t channels : 4;
    int64_t channels_from_zero : 4;
};

// A dense image three pixels wide has the strides of an interleaved one with its channels first. So strides alone
// never make dimension 0 a channel, and the stride of a row is never looked at.
Layout layout_of(const BufferView& buffer, int first_slot, bool channels_first) {
    const int x = channels_first ? 1 : 0;
    const int64_t stride = buffer.dimensions() > 0 ? buffer.stride(x) : 0;
    const bool is_small = std::abs(stride) <= kMaxPixelStride;
    if (channels_first) {
        const bool is_interleaved = buffer.stride(0) == 1 && buffer.extent(0) <= stride;
        if (is_interleaved && (is_small || (stride == buffer.extent(0) && stride <= kMaxChannels))) {
            return {first_slot, x, stride, 0, 0, 0};
        }
    } else if (is_small && stride > 1 && buffer.dimensions() > 2 && buffer.stride(2) == 1 &&
               buffer.extent(2) <= stride) {
        return {first_slot, x, stride, 2, buffer.extent(2), buffer.min(2) == 0};
    }
    if (stride != 1) {
        for (int d = 0; d < buffer.dimensions(); ++d) {
            if (buffer.stride(d) == 1) return {first_slot, x, 0, d, 0, 0};
        }
    }
    // Dense rows, mirrored rows, or one channel of an interleaved image.
    return {first_slot, x, is_small ? stride : 0, -1, 0, 0};
}

}  // namespace

void VariantKey::add_layout(const BufferView& buffer, int first_slot, bool channels_first) {
    const auto word = bit_cast<uint64_t>(layout_of(buffer, first_slot, channels_first));
    hash_of_layouts_ = hash_combine(hash_of_layouts_, word);
    if (count_ < kInlineCount) {
        first_[count_] = word;
    } else {
        rest_.push_back(word);
    }
    ++count_;
}

bool VariantKey::operator==(const VariantKey& other) const {
    return target_ == other.target_ && wide_offsets_ == other.wide_offsets_ && in_place_ == other.in_place_ &&
           count_ == other.count_ && first_ == other.first_ && rest_ == other.rest_;
}

Variant VariantKey::variant(const std::vector<std::pair<int, int64_t>>& fixed_slots) const {
    using graph::Field;
    Variant result{target_, fixed_slots, wide_offsets_, in_place_};
    for (int i = 0; i < count_; ++i) {
        const auto layout = bit_cast<Layout>(i < kInlineCount ? first_[i] : rest_[i - kInlineCount]);
        const auto know = [&](int dimension, Field field, int64_t value) {
            const int slot = layout.first_slot + graph::field_offset(dimension, field);
            const auto is_this_slot = [slot](const auto& fixed) { return fixed.first == slot; };
            if (std::none_of(fixed_slots.begin(), fixed_slots.end(), is_this_slot)) {
                result.known_slots.emplace_back(slot, value);
            }
        };
        if (layout.x_stride != 0) know(layout.x_dimension, Field::Stride, layout.x_stride);
        if (layout.unit_dimension >= 0) know(layout.unit_dimension, Field::Stride, 1);
        if (layout.channels != 0) know(layout.unit_dimension, Field::Extent, layout.channels);
        if (layout.channels_from_zero != 0) know(layout.unit_dimension, Field::Min, 0);
    }
    return result;
}

}  // namespace mh::driver
