#include "driver/variant_key.hpp"

#include <cstdlib>

#include "support/bits.hpp"

namespace mh::driver {
namespace {

/// Pixels up to this many elements apart are worth a variant that shuffles them.
constexpr int64_t kMaxPixelStride = 4;

}  // namespace

void VariantKey::add(int slot, int64_t value) {
    const Known entry{slot, static_cast<int32_t>(value)};
    if (count_ < kInlineCount) {
        first_[count_] = entry;
    } else {
        rest_.push_back(entry);
    }
    ++count_;
}

// A dense image three pixels wide has the strides of an interleaved one with its channels first. So strides alone
// never make dimension 0 a channel, and the stride of a row is never looked at.
void VariantKey::add_layout(const BufferView& buffer, int first_slot, bool channels_first) {
    using graph::Field;
    const auto know = [&](int d, Field field) {
        const int offset = graph::field_offset(d, field);
        add(first_slot + offset, buffer.slots[offset]);
    };
    if (buffer.dimensions() == 0) return;

    const int x = channels_first ? 1 : 0, channel = channels_first ? 0 : 2;
    const int64_t pixel_stride = buffer.stride(x);
    if (channel < buffer.dimensions() && buffer.stride(channel) == 1 && (channels_first || pixel_stride > 1)) {
        const int64_t channels = buffer.extent(channel);
        if (channels <= pixel_stride && pixel_stride <= std::max(kMaxPixelStride, channels_first ? channels : 0)) {
            know(x, Field::Stride);
            know(channel, Field::Stride);
            if (channels_first) return;
            know(channel, Field::Extent);
            if (buffer.min(channel) == 0) know(channel, Field::Min);
            return;
        }
    }

    if (pixel_stride == 1) return know(x, Field::Stride);
    for (int d = 0; d < buffer.dimensions(); ++d) {
        if (buffer.stride(d) == 1) return know(d, Field::Stride);
    }
    // One channel of an interleaved image, or a mirrored one.
    if (pixel_stride != 0 && std::abs(pixel_stride) <= kMaxPixelStride) know(x, Field::Stride);
}

uint64_t VariantKey::hash() const {
    uint64_t sum = uint64_t{target_.features} << 16 | static_cast<uint64_t>(target_.backend) << 8 |
                   uint64_t{wide_offsets_} << 1 | uint64_t{in_place_};
    for (int i = 0; i < count_; ++i) sum = sum * 8191 + bit_cast<uint64_t>(known(i));
    return sum;
}

bool VariantKey::operator==(const VariantKey& other) const {
    return target_ == other.target_ && wide_offsets_ == other.wide_offsets_ && in_place_ == other.in_place_ &&
           count_ == other.count_ && first_ == other.first_ && rest_ == other.rest_;
}

Variant VariantKey::variant(const std::vector<std::pair<int, int64_t>>& fixed_slots) const {
    Variant result{target_, fixed_slots, wide_offsets_, in_place_};
    for (int i = 0; i < count_; ++i) {
        const auto is_this_slot = [&](const auto& fixed) { return fixed.first == known(i).slot; };
        if (std::none_of(fixed_slots.begin(), fixed_slots.end(), is_this_slot)) {
            result.known_slots.emplace_back(known(i).slot, known(i).value);
        }
    }
    return result;
}

}  // namespace mh::driver
