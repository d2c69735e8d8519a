#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "minihalide/threads.hpp"
#include "runtime/cpu.hpp"
#include "runtime/task.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using runtime::kMaxThreads;

/// Zero until it is chosen.
std::atomic<int> chosen_count{0};
thread_local const ForeignThreads* scoped_threads = nullptr;

[[gnu::cold]] int choose_default_count() {
    int64_t count = 0;
    if (const char* text = std::getenv("MH_NUM_THREADS"); text && *text) {
        char* rest = nullptr;
        count = std::strtoll(text, &rest, 10);
        if (*rest != '\0' || count < 1 || count > kMaxThreads) {
            fail({}, "MH_NUM_THREADS is '", text, "', but must be a number from 1 to ", kMaxThreads,
                 ". Unset it to use every CPU.");
        }
    } else {
        count = std::min(runtime::usable_cpu_count(), kMaxThreads);
    }
    int earlier = 0;
    return chosen_count.compare_exchange_strong(earlier, static_cast<int>(count)) ? static_cast<int>(count) : earlier;
}

}  // namespace

ThreadScope::ThreadScope(const ForeignThreads& threads) : outer_(std::exchange(scoped_threads, &threads)) {}

ThreadScope::~ThreadScope() { scoped_threads = outer_; }

const ForeignThreads* runtime::foreign_threads() { return scoped_threads; }

int runtime::thread_count() {
    if (const ForeignThreads* threads = scoped_threads) return std::clamp(threads->count(), 1, kMaxThreads);
    const int count = chosen_count.load(std::memory_order_relaxed);
    return count > 0 ? count : choose_default_count();
}

void runtime::set_thread_count(int count) { chosen_count = count; }

int num_threads() { return runtime::thread_count(); }

void set_num_threads(int count, SourceLocation where) {
    if (count < 0 || count > kMaxThreads) {
        fail(where, "set_num_threads takes a count from 1 to ", kMaxThreads, ", or 0 for the default, but got ", count,
             ".");
    }
    runtime::set_thread_count(count);
}

}  // namespace mh
