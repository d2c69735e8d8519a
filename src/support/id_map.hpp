// The table behind every memo.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace mh {

/// A map from non-zero integers, with no erasing. Inserting moves the values.
template <typename T>
class IdMap {
public:
    T* find(uint64_t key) {
        if (entries_.empty()) return nullptr;
        Entry& entry = entries_[place(key)];
        return entry.key ? &entry.value : nullptr;
    }
    const T* find(uint64_t key) const { return const_cast<IdMap*>(this)->find(key); }

    T& operator[](uint64_t key) {
        if (2 * size_ >= entries_.size()) grow();
        Entry& entry = entries_[place(key)];
        if (!entry.key) ++size_;
        entry.key = key;
        return entry.value;
    }

    /// Adds the key, and says whether it is new.
    bool insert(uint64_t key) {
        const size_t before = size_;
        (*this)[key];
        return size_ != before;
    }

private:
    struct Entry {
        uint64_t key = 0;
        T value{};
    };

    size_t place(uint64_t key) const {
        const size_t mask = entries_.size() - 1;
        size_t at = (key * 0x9E3779B97F4A7C15ULL >> 32) & mask;
        while (entries_[at].key && entries_[at].key != key) at = (at + 1) & mask;
        return at;
    }

    void grow() {
        std::vector<Entry> old(entries_.empty() ? 16 : 4 * entries_.size());
        old.swap(entries_);
        for (Entry& entry : old) {
            if (entry.key) entries_[place(entry.key)] = std::move(entry);
        }
    }

    std::vector<Entry> entries_;
    size_t size_ = 0;
};

using IdSet = IdMap<bool>;

}  // namespace mh
