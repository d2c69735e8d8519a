// Which variant of a pipeline a call needs.
#pragma once

#include <array>
#include <vector>

#include "driver/buffer_view.hpp"

namespace mh::driver {

/// A Variant in a form that every call can afford to build, hash and compare.
class VariantKey {
public:
    explicit VariantKey(const runtime::Target& target) : target_(target) {}

    /// Adds the slots that show a buffer's layout, and none that a change of size would change. The buffer's slots
    /// start at `first_slot`. With `channels_first`, its dimensions are (channel, x, ...), and the channel count is
    /// fixed.
    void add_layout(const BufferView& buffer, int first_slot, bool channels_first);
    void set_wide_offsets() { wide_offsets_ = true; }
    void set_in_place() { in_place_ = true; }

    const runtime::Target& target() const { return target_; }
    bool wide_offsets() const { return wide_offsets_; }
    uint64_t hash() const {
        return hash_of_layouts_ ^ uint64_t { target_.features } << 16 ^ static_cast<uint64_t>(target_.backend) << 8 ^
               static_cast<uint64_t>(target_.device) << 48 ^ uint64_t { wide_offsets_ } << 1 ^ uint64_t { in_place_ };
    }
    bool operator==(const VariantKey& other) const;
    /// The variant that also knows `fixed_slots`.
    Variant variant(const std::vector<std::pair<int, int64_t>>& fixed_slots) const;

private:
    static constexpr int kInlineCount = 6;

    runtime::Target target_;
    bool wide_offsets_ = false, in_place_ = false;
    /// One packed word per buffer. Most pipelines have few, and their keys allocate nothing.
    int count_ = 0;
    std::array<uint64_t, kInlineCount> first_{};
    std::vector<uint64_t> rest_;
    uint64_t hash_of_layouts_ = 0;
};

}  // namespace mh::driver
