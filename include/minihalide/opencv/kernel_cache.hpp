// The kernels behind one function that is called at once. Finding one of them is part of every call.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>

#include "minihalide/dynamic_kernel.hpp"

namespace mh::at_once {

/// A list that only grows, and allocates nothing for its first N elements.
template <typename T, size_t N>
class ShortList {
    static_assert(std::is_trivially_destructible_v<T>);

public:
    ShortList() : data_(reinterpret_cast<T*>(own_)) {}
    ~ShortList() { release(); }
    ShortList(const ShortList&) = delete;
    ShortList& operator=(const ShortList&) = delete;

    template <typename... Parts>
    T& add(Parts&&... parts) {
        if (size_ == capacity_) grow();
        return *new (data_ + size_++) T(std::forward<Parts>(parts)...);
    }

    size_t size() const { return size_; }
    T* begin() const { return data_; }
    T* end() const { return data_ + size_; }

private:
    [[gnu::cold, gnu::noinline]] void grow() {
        T* larger = std::allocator<T>().allocate(2 * capacity_);
        std::uninitialized_copy_n(data_, size_, larger);
        release();
        data_ = larger;
        capacity_ *= 2;
    }
    void release() {
        if (capacity_ > N) std::allocator<T>().deallocate(data_, capacity_);
    }

    T* data_;
    size_t size_ = 0, capacity_ = N;
    alignas(T) char own_[N * sizeof(T)];
};

/// The bits of the numbers that shape the code, by which even NaN equals itself.
using Key = ShortList<uint64_t, 32>;

/// The first kernels that it is given stay, so they are found without a lock. Of the others, those used last stay.
class Cache {
public:
    static constexpr size_t kLasting = 16, kCapacity = 64;

    /// Null if there is none. A kernel that may leave the cache is kept alive by `holder`.
    const DynamicKernel* find(const Key& key, std::shared_ptr<const DynamicKernel>& holder) {
        const size_t count = count_.load(std::memory_order_acquire);
        for (size_t i = 0; i < count && i < kLasting; ++i) {
            if (entries_[i].has(key)) return entries_[i].kernel.get();
        }
        if (count <= kLasting) return nullptr;
        holder = find_passing(key);
        return holder.get();
    }

    [[gnu::cold]] void add(const Key& key, std::shared_ptr<const DynamicKernel> kernel) {
        const std::lock_guard<std::mutex> lock(mutex_);
        const auto is_older = [](const Entry& a, const Entry& b) { return a.last_use < b.last_use; };
        const bool is_full = count_ == kCapacity;
        Entry& entry =
            is_full ? *std::min_element(entries_ + kLasting, entries_ + kCapacity, is_older) : entries_[count_];
        entry = {{key.begin(), key.end()}, std::move(kernel), ++uses_};
        if (!is_full) ++count_;
    }

private:
    struct Entry {
        std::vector<uint64_t> key;
        std::shared_ptr<const DynamicKernel> kernel;
        uint64_t last_use = 0;

        // Not by memcmp, whose wide loads would wait for the stores that have just made the key.
        bool has(const Key& other) const {
            return std::mismatch(key.begin(), key.end(), other.begin(), other.end()) ==
                   std::pair(key.end(), other.end());
        }
    };

    [[gnu::noinline]] std::shared_ptr<const DynamicKernel> find_passing(const Key& key) {
        const std::lock_guard<std::mutex> lock(mutex_);
        for (size_t i = kLasting; i < count_; ++i) {
            if (!entries_[i].has(key)) continue;
            entries_[i].last_use = ++uses_;
            return entries_[i].kernel;
        }
        return nullptr;
    }

    std::atomic<size_t> count_{0};
    Entry entries_[kCapacity];
    std::mutex mutex_;
    uint64_t uses_ = 0;
};

}  // namespace mh::at_once
