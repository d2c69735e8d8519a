#include "api/recent_calls.hpp"

#include <utility>

namespace mh::api {
namespace {

constexpr int kPlaceBits = 7;

struct Place {
    bool is_borrowed = false;
    RecentCall call;
};

/// It has no destructor, so a kernel may still run while its thread or the process exits.
struct Table {
    Place* places[1 << kPlaceBits];
    bool closed;
};

thread_local Table table;

[[gnu::cold, gnu::noinline]] Place* new_place() {
    struct Closer {
        ~Closer() {
            for (Place*& place : table.places) delete std::exchange(place, nullptr);
            table.closed = true;
        }
    };
    if (table.closed) return nullptr;
    thread_local const Closer closer;
    return new Place;
}

}  // namespace

RecentCallPlace::RecentCallPlace(uint64_t hash) {
    Place*& place = table.places[hash * 0x9E3779B97F4A7C15ULL >> (64 - kPlaceBits)];
    if (!place) place = new_place();
    if (!place || place->is_borrowed) return;
    call_ = &place->call;
    is_borrowed_ = &place->is_borrowed;
    *is_borrowed_ = true;
}

}  // namespace mh::api
