// The kernels behind one function that is called at once. Finding one of them is part of every call.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "minihalide/dynamic_kernel.hpp"
#include "minihalide/exclusive.hpp"
#include "minihalide/param.hpp"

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
///
/// It frees nothing in the end, so that other threads and destructors can call while the program exits. A static one
/// needs no guard either, which a `fork` could leave taken.
class Cache {
public:
    static constexpr size_t kLasting = 16, kCapacity = 64;

    /// Null if there is none. A kernel that may leave the cache is kept alive by `holder`.
    const DynamicKernel* find(const Key& key, std::shared_ptr<const DynamicKernel>& holder) {
        const size_t count = count_.load(std::memory_order_acquire);
        for (size_t i = 0; i < count && i < kLasting; ++i) {
            if (entries_[i]->has(key)) return entries_[i]->kernel.get();
        }
        if (count <= kLasting) return nullptr;
        holder = find_passing(key);
        return holder.get();
    }

    [[gnu::cold]] void add(const Key& key, std::shared_ptr<const DynamicKernel> kernel) {
        // It ends as the entry that is not kept, if any, and so that is freed outside the lock.
        auto spare = std::make_unique<Entry>(Entry{{key.begin(), key.end()}, std::move(kernel)});
        detail::run_exclusively([&] {
            // Threads that make their first calls together each bring a kernel.
            if (std::any_of(entries_, entries_ + count_, [&](const Entry* entry) { return entry->has(key); })) return;
            const auto is_older = [](const Entry* a, const Entry* b) { return a->last_use < b->last_use; };
            const bool is_full = count_ == kCapacity;
            Entry*& place =
                is_full ? *std::min_element(entries_ + kLasting, entries_ + kCapacity, is_older) : entries_[count_];
            spare->last_use = ++uses_;
            spare.reset(std::exchange(place, spare.release()));
            if (!is_full) ++count_;
        });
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
        std::shared_ptr<const DynamicKernel> found;
        const auto search = [&] {
            for (size_t i = kLasting; i < count_ && !found; ++i) {
                if (!entries_[i]->has(key)) continue;
                entries_[i]->last_use = ++uses_;
                found = entries_[i]->kernel;
            }
        };
        detail::run_exclusively(std::cref(search));
        return found;
    }

    std::atomic<size_t> count_{0};
    Entry* entries_[kCapacity] = {};
    uint64_t uses_ = 0;
};
static_assert(std::is_trivially_destructible_v<Cache>);

/// A number, which is compiled in only where it is the one that saves work, such as a scale of 1.
struct Number {
    double value, usual = NAN;
};
/// An int.
struct Whole {
    int value;
};

/// One call through a Cache: its key, what is passed to the kernel, and the symbols for that while a kernel is traced.
class CachedCall {
protected:
    /// A kernel whose results are `trace()`. It must first be called while this and `trace` live. The key holds the
    /// images' types, so no later call traces.
    std::shared_ptr<const DynamicKernel> new_kernel(const std::function<std::vector<Image>()>& trace) {
        return std::make_shared<DynamicKernel>(std::make_unique<Body>(*this, trace), SourceLocation());
    }

    /// While tracing: what stands for the next of `arguments_`.
    Image next_image() { return (*images_)[next_++]; }
    Expr next_number() { return numbers_[next_++]; }

    Key key_;
    ShortList<Argument, 16> arguments_;

private:
    class Body final : public KernelBody {
    public:
        Body(CachedCall& call, const std::function<std::vector<Image>()>& trace) : call_(call), trace_(trace) {}

        std::vector<Expr> parameters() const override {
            for (const Argument& argument : call_.arguments_) {
                const Type type = argument.kind == Argument::Kind::Real ? Float(64) : Int(32);
                call_.numbers_.push_back(argument.kind == Argument::Kind::Image ? Expr() : Expr(Param<>(type)));
            }
            return call_.numbers_;
        }

        std::vector<Image> trace(const std::vector<Image>& images) override {
            call_.images_ = &images;
            return trace_();
        }

    private:
        CachedCall& call_;
        const std::function<std::vector<Image>()>& trace_;
    };

    std::vector<Expr> numbers_;
    const std::vector<Image>* images_ = nullptr;
    size_t next_ = 0;
};

}  // namespace mh::at_once
