// The compiled variants of one pipeline.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "driver/variant_key.hpp"

namespace mh::driver {

/// A bounded cache for many threads. A hit takes no lock; a full cache drops its oldest idle variant.
class VariantCache {
    struct Entry;

public:
    static constexpr int kCapacity = 32;
    using Compiler = std::function<std::unique_ptr<Executable>(const VariantKey&)>;

    /// Keeps a variant alive while it is used. It must not outlive the cache.
    class Lease {
    public:
        ~Lease();
        Lease(const Lease&) = delete;
        Lease& operator=(const Lease&) = delete;

        const Executable& operator*() const { return *executable_; }
        const Executable* operator->() const { return executable_; }
        /// A reference that may outlive the cache.
        std::shared_ptr<const Executable> share() const;
        /// Keeps the variant for as long as the cache lives, unless half of the cache is kept already.
        bool keep() const;

    private:
        friend class VariantCache;
        Lease(VariantCache& cache, Entry* entry);
        VariantCache& cache_;
        Entry* entry_;
        const Executable* executable_;
    };

    explicit VariantCache(Compiler compiler);
    ~VariantCache();

    /// Compiles on a miss: once, however many threads ask together. A failure is thrown, and not remembered.
    Lease get(const VariantKey& key);
    int compile_count() const { return compile_count_; }

private:
    Entry* find(const VariantKey& key, uint64_t hash);
    Entry* insert(const VariantKey& key, uint64_t hash);

    Compiler compiler_;
    /// An entry is reused for other variants, but lives as long as the cache, so a reader can always ask to hold it.
    std::atomic<Entry*> entries_[kCapacity] = {};
    /// The process in which a thread is compiling, or 0.
    std::atomic<int> writer_{0};
    std::atomic<int> compile_count_{0}, kept_count_{0};
    int next_victim_ = 0;
};

}  // namespace mh::driver
