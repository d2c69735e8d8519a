// A sparse grid of words, which is how the oracle stores a function without knowing its bounds.
#pragma once

#include <cstdint>
#include <vector>

#include "support/bits.hpp"

namespace mh::interp {

/// Maps points of `dimensions` coordinates to `width` words each.
class PointTable {
public:
    PointTable(size_t dimensions, size_t width) : dimensions_(dimensions), width_(width), buckets_(16, kEmpty) {}

    /// The words at a point, or null. They move when a point is added.
    const int64_t* find(const int64_t* point) const {
        const size_t entry = buckets_[bucket_of(point)];
        return entry == kEmpty ? nullptr : entries_.data() + entry + dimensions_;
    }

    /// The words at a point, which is added if it is new.
    int64_t* insert(const int64_t* point) {
        if (2 * count_ >= buckets_.size()) grow();
        size_t& entry = buckets_[bucket_of(point)];
        if (entry == kEmpty) {
            entry = entries_.size();
            entries_.insert(entries_.end(), point, point + dimensions_);
            entries_.resize(entries_.size() + width_);
            ++count_;
        }
        return entries_.data() + entry + dimensions_;
    }

private:
    static constexpr size_t kEmpty = SIZE_MAX;

    size_t bucket_of(const int64_t* point) const {
        uint64_t hash = 1;
        for (size_t d = 0; d < dimensions_; ++d) hash = hash_combine(hash, point[d]);
        for (;; ++hash) {
            const size_t bucket = hash & (buckets_.size() - 1);
            if (buckets_[bucket] == kEmpty || holds(buckets_[bucket], point)) return bucket;
        }
    }

    bool holds(size_t entry, const int64_t* point) const {
        for (size_t d = 0; d < dimensions_; ++d) {
            if (entries_[entry + d] != point[d]) return false;
        }
        return true;
    }

    void grow() {
        buckets_.assign(4 * buckets_.size(), kEmpty);
        for (size_t entry = 0; entry < entries_.size(); entry += dimensions_ + width_) {
            buckets_[bucket_of(entries_.data() + entry)] = entry;
        }
    }

    size_t dimensions_, width_, count_ = 0;
    /// Offsets into `entries_`, which holds each point followed by its words.
    std::vector<size_t> buckets_;
    std::vector<int64_t> entries_;
};

}  // namespace mh::interp
