#include "runtime/deep_stack.hpp"

#include <pthread.h>

#include <cstdint>
#include <exception>

#include "support/error.hpp"

namespace mh::runtime {
namespace {

constexpr size_t kAlwaysThere = size_t{256} << 10;

/// How much of this thread's stack lies below the caller; none if that is unknown, as it is in a coroutine.
size_t stack_left() {
#if defined(__GLIBC__)
    // For the first thread, asking reads a file.
    thread_local void* lowest = nullptr;
    thread_local size_t size = 0;
    if (pthread_attr_t attributes; size == 0 && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    const size_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<uintptr_t>(lowest);
    if (left < size) return left;
#endif
    return 0;
}

}  // namespace

void run_with_stack(size_t bytes, const std::function<void()>& work) {
    // A new thread costs more than its start: its stack and its heap have no pages yet.
    const size_t with_margin = bytes + 4 * kAlwaysThere;
    if (bytes <= kAlwaysThere || with_margin <= stack_left()) return work();
    struct Job {
        const std::function<void()>& work;
        std::exception_ptr thrown;
    } job{work, nullptr};
    const auto start = [](void* argument) -> void* {
        Job& job = *static_cast<Job*>(argument);
        try {
            job.work();
        } catch (...) {
            job.thrown = std::current_exception();
        }
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, with_margin);
    pthread_t thread;
    const int status = pthread_create(&thread, &attributes, start, &job);
    pthread_attr_destroy(&attributes);
    if (status != 0)
        fail({}, "Compiling so deep a pipeline needs a thread with ", bytes >> 20,
             " MiB of stack, which the system refused.");
    pthread_join(thread, nullptr);
    if (job.thrown) std::rethrow_exception(job.thrown);
}

}  // namespace mh::runtime
