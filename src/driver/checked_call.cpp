#include "driver/checked_call.hpp"

namespace mh::driver {

void CheckedCall::start(const VariantKey& key) {
    pairs_.clear();
    outputs_.clear();
    key_ = key;
    executable_ = nullptr;
}

void CheckedCall::add(const BufferView& buffer, int first_slot, bool is_output) {
    const AddressRange range = checked_addresses(buffer, {});
    if (range.empty()) return;
    for (const Output& output : outputs_) {
        const bool overlap = range.meets(output.range);
        const int64_t distance = buffer.address() - output.address;
        // Between these two distances, the buffer's last byte meets the output's first, and its first the last.
        const int64_t nearest = overlap ? distance : distance + output.range.begin - (range.end - 1);
        const int64_t furthest = overlap ? distance : distance + (output.range.end - 1) - range.begin;
        pairs_.push_back({output.slot, first_slot, static_cast<uint64_t>(nearest),
                          static_cast<uint64_t>(furthest - nearest), overlap});
    }
    if (is_output) outputs_.push_back({first_slot, buffer.address(), range});
}

}  // namespace mh::driver
