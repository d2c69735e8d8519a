#include "runtime/deep_stack.hpp"

#include <pthread.h>

#include <exception>

#include "support/error.hpp"

namespace mh::runtime {

void run_with_stack(size_t bytes, const std::function<void()>& work) {
    constexpr size_t kAlwaysThere = size_t{256} << 10;
    if (bytes <= kAlwaysThere) return work();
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
    pthread_attr_setstacksize(&attributes, bytes + 4 * kAlwaysThere);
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
