// What the checks of a call found, kept so that the next need not repeat them.
#pragma once

#include "driver/variant_key.hpp"

namespace mh::driver {

/// It holds for any call of the same Program that differs only in the addresses of its buffers, and in scalars that the
/// variant does not check, so long as the buffers lie as they did: apart, or overlapping in the very same way.
class CheckedCall {
public:
    /// Whether it describes a call. That has no empty output, and needs no copy of any buffer.
    bool is_set() const { return executable_ != nullptr; }
    void reset() { executable_ = nullptr; }
    /// The variant, which lives as long as the Program.
    const Executable& executable() const { return *executable_; }
    const VariantKey& key() const { return key_; }

    /// These describe a call, with each of its buffers in turn, the outputs first.
    void start(const VariantKey& key);
    void add(const BufferView& buffer, int first_slot, bool is_output);
    void finish(const Executable& executable) { executable_ = &executable; }

    /// Whether the buffers of another call lie as those of this one did.
    bool has_same_overlaps(const int64_t* slots) const {
        for (const Pair& pair : pairs_) {
            const uint64_t distance = static_cast<uint64_t>(slots[pair.second]) - slots[pair.first];
            if ((distance - pair.nearest <= pair.spread) != pair.overlap) return false;
        }
        return true;
    }

private:
    struct Output {
        int slot;
        int64_t address;
        AddressRange range;
    };
    /// The slots of the addresses of an output and of another buffer. If they overlap, the second less the first must
    /// be from `nearest` to `nearest + spread`; otherwise it must not.
    struct Pair {
        int first, second;
        uint64_t nearest, spread;
        bool overlap;
    };

    const Executable* executable_ = nullptr;
    std::vector<Pair> pairs_;
    std::vector<Output> outputs_;
    VariantKey key_{{}};
};

}  // namespace mh::driver
