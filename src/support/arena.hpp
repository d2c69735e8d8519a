// Memory that lives as long as one compilation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

namespace mh {

class Arena {
public:
    /// Uninitialised room for `count` objects that need no destructor.
    template <typename T>
    T* allocate(size_t count) {
        static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
        const size_t bytes = (count * sizeof(T) + kAlignment - 1) & ~(kAlignment - 1);
        if (bytes > left_) {
            left_ = std::max(bytes, kChunkBytes);
            chunks_.emplace_back(new char[left_]);
            next_ = chunks_.back().get();
        }
        T* start = reinterpret_cast<T*>(next_);
        next_ += bytes;
        left_ -= bytes;
        return start;
    }

    template <typename T>
    const T* copy(const T* items, size_t count) {
        T* start = allocate<T>(count);
        std::uninitialized_copy_n(items, count, start);
        return start;
    }

private:
    static constexpr size_t kAlignment = 16, kChunkBytes = 32768;
    std::vector<std::unique_ptr<char[]>> chunks_;
    char* next_ = nullptr;
    size_t left_ = 0;
};

}  // namespace mh
