#include "driver/variant_cache.hpp"

#include "runtime/fork_safe_lock.hpp"

namespace mh::driver {
namespace {

/// Added to an entry's count of users while it is rewritten, which turns readers away.
constexpr int kClosed = INT32_MIN / 2;

}  // namespace

struct VariantCache::Entry {
    std::atomic<uint64_t> hash;
    std::atomic<int> users;
    VariantKey key;
    std::shared_ptr<const Executable> executable;
    /// Made while every place was in use, so it belongs to its one lease.
    bool is_loose;
    /// One of its users never leaves.
    std::atomic<bool> is_kept{false};
};

VariantCache::Lease::Lease(VariantCache& cache, Entry* entry)
    : cache_(cache), entry_(entry), executable_(entry->executable.get()) {}

VariantCache::Lease::~Lease() {
    if (entry_->is_loose) {
        delete entry_;
    } else {
        entry_->users.fetch_sub(1, std::memory_order_release);
    }
}

std::shared_ptr<const Executable> VariantCache::Lease::share() const { return entry_->executable; }

bool VariantCache::Lease::keep() const {
    if (entry_->is_kept.load(std::memory_order_relaxed)) return true;
    if (entry_->is_loose || cache_.kept_count_ >= kCapacity / 2) return false;
    if (!entry_->is_kept.exchange(true)) {
        ++entry_->users;
        ++cache_.kept_count_;
    }
    return true;
}

VariantCache::VariantCache(Compiler compiler) : compiler_(std::move(compiler)) {}

VariantCache::~VariantCache() {
    for (const auto& entry : entries_) delete entry.load();
}

VariantCache::Lease VariantCache::get(const VariantKey& key) {
    const uint64_t hash = key.hash();
    Entry* entry = find(key, hash);
    return Lease(*this, entry ? entry : insert(key, hash));
}

VariantCache::Entry* VariantCache::find(const VariantKey& key, uint64_t hash) {
    for (const auto& place : entries_) {
        Entry* entry = place.load(std::memory_order_acquire);
        if (!entry) break;
        if (entry->hash.load(std::memory_order_relaxed) != hash) continue;
        if (entry->users.fetch_add(1, std::memory_order_acquire) >= 0 && entry->key == key) return entry;
        entry->users.fetch_sub(1, std::memory_order_release);
    }
    return nullptr;
}

VariantCache::Entry* VariantCache::insert(const VariantKey& key, uint64_t hash) {
    const runtime::ForkSafeLock lock(writer_);
    if (Entry* entry = find(key, hash)) return entry;
    std::unique_ptr<Entry> fresh(new Entry{{hash}, {1}, key, compiler_(key), false});
    ++compile_count_;

    for (int tries = 0; tries < kCapacity; ++tries) {
        auto& place = entries_[next_victim_];
        Entry* victim = place;
        if (!victim) place = fresh.get();
        next_victim_ = (next_victim_ + 1) % kCapacity;
        if (!victim) return fresh.release();
        if (int idle = 0; victim->users.compare_exchange_strong(idle, kClosed)) {
            victim->key = std::move(fresh->key);
            victim->executable = std::move(fresh->executable);
            victim->hash = hash;
            victim->users += 1 - kClosed;
            return victim;
        }
    }
    fresh->is_loose = true;
    return fresh.release();
}

}  // namespace mh::driver
