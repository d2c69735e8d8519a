// Parallel loops. A caller works on its own loop and waits only for iterations that are already running, so every
// loop finishes however it is nested and however few workers could be started.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>

#include "runtime/scratch.hpp"

namespace mh::runtime {
namespace {

using Clock = std::chrono::steady_clock;
// Waking a sleeping thread costs about this much, so spinning no longer at most doubles the cost of a wait.
constexpr std::chrono::microseconds kSpinTime{50};
constexpr int64_t kSharesPerThread = 32;

/// Whether `done` came true before the deadline.
template <typename Condition>
bool spin_until(Clock::time_point deadline, Condition done) {
    do {
        for (int i = 0; i < 16; ++i) {
            if (done()) return true;
#if defined(__x86_64__)
            __builtin_ia32_pause();
#endif
        }
    } while (Clock::now() < deadline);
    return false;
}

struct Iterations {
    Body body;
    const int64_t* words;
    bool poison;

    int run(int64_t begin, int64_t end) const {
        int status = kOk;
        for (int64_t index = begin; index < end && status == kOk; ++index) {
            Task task(poison);
            status = body(&task, words, index);
        }
        return status;
    }
};

/// One parallel loop, on its caller's stack.
struct Job {
    Job(Iterations what, int64_t first, int64_t last, int threads)
        : iterations(what),
          end(last),
          share(std::max<int64_t>(1, (last - first) / (threads * kSharesPerThread))),
          worker_limit(threads - 1),
          next(first) {
        std::fegetenv(&float_mode);
    }

    bool has_work() const { return next.load(std::memory_order_relaxed) < end; }

    void work() {
        while (has_work()) {
            const int64_t begin = next.fetch_add(share, std::memory_order_relaxed);
            if (const int result = iterations.run(begin, std::min(begin + share, end)); result != kOk) {
                int earlier = kOk;
                status.compare_exchange_strong(earlier, result);
                next = end;
            }
        }
    }

    const Iterations iterations;
    const int64_t end, share;
    /// Only the workers numbered below this may help, which bounds the threads of nested loops too.
    const int worker_limit;
    /// The caller's rounding and denormal modes, which a result must not lose by being computed on another thread.
    std::fenv_t float_mode{};
    Job* older = nullptr;
    alignas(64) std::atomic<int64_t> next;
    std::atomic<int> helpers{0};
    std::atomic<int> status{kOk};
};

/// Never destroyed: its detached workers end with the process, so no order of exit can hang or crash them.
class Pool {
public:
    void run(Job& job, int64_t wanted_helpers) {
        {
            const auto lock = acquire();
            job.older = newest_;
            newest_ = &job;
            ++published_;
            recruit(job, wanted_helpers);
        }
        job.work();
        {
            const auto lock = acquire();
            Job** link = &newest_;
            while (*link != &job) link = &(*link)->older;
            *link = job.older;
        }
        const auto finished = [&] { return job.helpers == 0; };
        if (finished() || spin_until(Clock::now() + kSpinTime, finished)) return;
        auto lock = acquire();
        helper_left_.wait(lock, finished);
    }

private:
    struct Worker {
        enum State : uint8_t { Looking, Busy, Asleep } state = Looking;
        std::condition_variable wake;
    };

    /// The lock is held briefly, so sleeping for it would cost more than the wait.
    std::unique_lock<std::mutex> acquire() {
        std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock && !spin_until(Clock::now() + kSpinTime, [&] { return lock.try_lock(); })) lock.lock();
        return lock;
    }

    void recruit(const Job& job, int64_t wanted) {
        for (int number = 0; number < job.worker_limit && wanted > 0; ++number) {
            if (number == static_cast<int>(workers_.size()) && !start_worker(number)) return;
            Worker& worker = workers_[number];
            if (worker.state != Worker::Busy) --wanted;
            if (worker.state == Worker::Asleep) {
                worker.state = Worker::Looking;
                worker.wake.notify_one();
            }
        }
    }

    bool start_worker(int number) {
        // A worker inherits this mask, which leaves the application's signals to the application's threads.
        sigset_t blocked, previous;
        sigfillset(&blocked);
        for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPROF}) sigdelset(&blocked, fault);
        pthread_sigmask(SIG_BLOCK, &blocked, &previous);
        bool started = true;
        try {
            workers_.emplace_back();
            std::thread([this, number] { serve(number); }).detach();
        } catch (const std::exception&) {
            if (static_cast<int>(workers_.size()) > number) workers_.pop_back();
            started = false;
        }
        pthread_sigmask(SIG_SETMASK, &previous, nullptr);
        return started;
    }

    /// The oldest job that a worker can help: the outermost loop has the largest iterations.
    Job* job_for(int number) const {
        Job* oldest = nullptr;
        for (Job* job = newest_; job; job = job->older) {
            if (number < job->worker_limit && job->has_work()) oldest = job;
        }
        return oldest;
    }

    [[noreturn]] void serve(int number) {
        auto lock = acquire();
        Worker& worker = workers_[number];
        for (auto bedtime = Clock::now() + kSpinTime;;) {
            if (Job* job = job_for(number)) {
                worker.state = Worker::Busy;
                ++job->helpers;
                lock.unlock();
                std::fesetenv(&job->float_mode);
                job->work();
                lock = acquire();
                worker.state = Worker::Looking;
                if (--job->helpers == 0) helper_left_.notify_all();
                bedtime = Clock::now() + kSpinTime;
            } else if (Clock::now() < bedtime) {
                const unsigned seen = published_;
                lock.unlock();
                spin_until(bedtime, [&] { return published_.load(std::memory_order_relaxed) != seen; });
                lock = acquire();
            } else {
                worker.state = Worker::Asleep;
                worker.wake.wait(lock, [&] { return worker.state != Worker::Asleep; });
                bedtime = Clock::now() + kSpinTime;
            }
        }
    }

    std::mutex mutex_;
    std::condition_variable helper_left_;
    std::deque<Worker> workers_;
    Job* newest_ = nullptr;
    std::atomic<unsigned> published_{0};
};

std::atomic<Pool*> current_pool{nullptr};

/// Null if there is no memory for one.
Pool* shared_pool() {
    Pool* pool = current_pool.load(std::memory_order_acquire);
    if (pool) return pool;
    // A forked child has none of the workers, and may find the lock held, so it starts a pool of its own.
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, [] { current_pool = nullptr; }); });
    try {
        auto fresh = std::make_unique<Pool>();
        return current_pool.compare_exchange_strong(pool, fresh.get()) ? fresh.release() : pool;
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

/// The driver reports a bad MH_NUM_THREADS before a pipeline starts; no exception may cross generated code.
int thread_count_or_one() {
    try {
        return thread_count();
    } catch (const std::exception&) {
        return 1;
    }
}

}  // namespace

int parallel_for(Task* task, Body body, const int64_t* words, int64_t begin, int64_t end) {
    const Iterations iterations{body, words, task->poison};
    const int threads = end - begin > 1 ? thread_count_or_one() : 1;
    Pool* pool = threads > 1 ? shared_pool() : nullptr;
    if (!pool) return iterations.run(begin, end);
    Job job(iterations, begin, end, threads);
    pool->run(job, end - begin - 1);
    return job.status;
}

}  // namespace mh::runtime
