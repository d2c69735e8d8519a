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

    bool wide_offsets() const { return wide_offsets_; }
    uint64_t hash() const;
    bool operator==(const VariantKey& other) const;
    /// The variant that also knows `fixed_slots`.
    Variant variant(const std::vector<std::pair<int, int64_t>>& fixed_slots) const;

private:
    struct Known {
        int32_t slot, value;
        bool operator==(const Known& other) const { return slot == other.slot && value == other.value; }
    };
    static constexpr int kInlineCount = 12;

    void add(int slot, int64_t value);
    const Known& known(int i) const { return i < kInlineCount ? first_[i] : rest_[i - kInlineCount]; }

    runtime::Target target_;
    bool wide_offsets_ = false, in_place_ = false;
    int count_ = 0;
    std::array<Known, kInlineCount> first_{};
    std::vector<Known> rest_;
};

}  // namespace mh::driver
