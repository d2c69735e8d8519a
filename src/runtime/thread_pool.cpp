// Parallel loops. A caller works on its own loop and waits only for iterations that are already running, so every
// loop finishes however it is nested and however few workers could be started. Starting and ending a loop takes no lock
// that workers share: each has a mailbox of its own.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "minihalide/threads.hpp"
#include "runtime/scratch.hpp"
#include "runtime/system.hpp"
#include "support/bits.hpp"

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
#elif defined(__aarch64__)
            __asm__ volatile("yield");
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

/// One parallel loop, on its caller's stack. It is cut into a part for each thread, which starts with the same part at
/// every call, so that it finds that data in its own cache. It then helps with the others.
class Job {
public:
    Job(Iterations iterations, int64_t begin, int64_t end, int threads)
        : iterations_(iterations),
          share_(std::max<int64_t>(1, (end - begin) / (threads * kSharesPerThread))),
          part_count_(static_cast<int>(std::min<int64_t>({threads, end - begin, kMostParts}))) {
        for (int i = 0; i < part_count_; ++i) {
            parts_[i].next.store(i == 0 ? begin : parts_[i - 1].end, std::memory_order_relaxed);
            parts_[i].end = begin + (end - begin) * (i + 1) / part_count_;
        }
        std::fegetenv(&float_mode);
    }

    /// Runs iterations until none is left to start, and calls `between` after each share of them.
    template <typename Between>
    void work(int thread, const Between& between) {
        for (int i = 0; i < part_count_; ++i) {
            Part& part = parts_[(thread + i) % part_count_];
            while (part.next.load(std::memory_order_relaxed) < part.end && status == kOk) {
                const int64_t begin = part.next.fetch_add(share_, std::memory_order_relaxed);
                if (const int result = iterations_.run(begin, std::min(begin + share_, part.end)); result != kOk) {
                    int earlier = kOk;
                    status.compare_exchange_strong(earlier, result);
                }
                between();
            }
        }
    }

    /// How many workers have come and gone. Adding itself is the last that one does with the job.
    std::atomic<int> departures{0};
    /// The caller's rounding and denormal modes, which a result must not lose by being computed on another thread.
    alignas(kCacheLine) std::fenv_t float_mode{};
    std::atomic<int> status{kOk};

private:
    static constexpr int kMostParts = 64;
    struct alignas(kCacheLine) Part {
        std::atomic<int64_t> next;
        int64_t end;
    };

    const Iterations iterations_;
    const int64_t share_;
    const int part_count_;
    Part parts_[kMostParts];
};

class alignas(kCacheLine) Worker {
public:
    /// False if it has other work.
    bool offer(Job& job) {
        void* idle = nullptr;
        if (mailbox_.load(std::memory_order_relaxed) || !mailbox_.compare_exchange_strong(idle, &job)) return false;
        if (is_asleep_) wake();
        return true;
    }

    /// Takes back an offer, unless it has been accepted.
    bool withdraw(Job& job) {
        void* offered = &job;
        return mailbox_.load(std::memory_order_relaxed) == offered &&
               mailbox_.compare_exchange_strong(offered, nullptr);
    }

    /// For the worker's own thread: waits for an offer. It has work from then until `finish`.
    Job& accept() {
        for (;;) {
            void* offered = nullptr;
            const auto is_offered = [&] { return (offered = mailbox_.load(std::memory_order_relaxed)) != nullptr; };
            if (!spin_until(Clock::now() + kSpinTime, is_offered)) {
                sleep();
            } else if (mailbox_.compare_exchange_strong(offered, this)) {
                return *static_cast<Job*>(offered);
            }
        }
    }
    void finish() { mailbox_ = nullptr; }

private:
    void sleep() {
        std::unique_lock lock(mutex_);
        is_asleep_ = true;
        // It gets up even if the offer is gone by then, since another call is likely to follow.
        if (!mailbox_) woken_.wait(lock, [&] { return !is_asleep_; });
        is_asleep_ = false;
    }

    void wake() {
        {
            const std::lock_guard lock(mutex_);
            is_asleep_ = false;
        }
        woken_.notify_one();
    }

    /// Null while it is idle, a Job that is on offer, or itself while it works.
    std::atomic<void*> mailbox_{nullptr};
    std::atomic<bool> is_asleep_{false};
    std::mutex mutex_;
    std::condition_variable woken_;
};

/// Never destroyed: its detached workers end with the process, so no order of exit can hang or crash them.
class Pool {
public:
    /// Only the workers numbered below `limit` may help, which bounds the threads of nested loops too.
    void run(Job& job, int limit, int wanted) {
        int offers = 0, reached = 0;
        const auto recruit = [&](bool may_start) {
            for (int number = 0; number < limit && offers < wanted; ++number) {
                if (number >= started_ && !(may_start && start_worker(number))) return;
                offers += workers_[number]->offer(job);
                reached = std::max(reached, number + 1);
            }
        };
        recruit(true);
        // Workers that were busy with another loop may have come free.
        job.work(0, [&] { recruit(false); });
        for (int number = 0; number < reached; ++number) offers -= workers_[number]->withdraw(job);

        const auto finished = [&] { return job.departures == offers; };
        if (finished() || spin_until(Clock::now() + kSpinTime, finished)) return;
        std::unique_lock lock(mutex_);
        ++sleeping_callers_;
        worker_left_.wait(lock, finished);
        --sleeping_callers_;
    }

private:
    [[gnu::cold]] bool start_worker(int number) {
        const std::lock_guard lock(mutex_);
        if (number < started_) return true;
        without_signals([this, number] {
            try {
                workers_[number] = std::make_unique<Worker>();
                std::thread([this, number] { serve(number); }).detach();
                ++started_;
            } catch (const std::exception&) {
                workers_[number] = nullptr;
            }
        });
        return number < started_;
    }

    [[noreturn]] void serve(int number) {
        for (Worker& worker = *workers_[number];;) {
            Job& job = worker.accept();
            std::fesetenv(&job.float_mode);
            job.work(number + 1, [] {});
            worker.finish();
            ++job.departures;
            if (sleeping_callers_ == 0) continue;
            const std::lock_guard lock(mutex_);
            worker_left_.notify_all();
        }
    }

    std::unique_ptr<Worker> workers_[kMaxThreads];
    std::atomic<int> started_{0};
    alignas(kCacheLine) std::atomic<int> sleeping_callers_{0};
    std::mutex mutex_;
    std::condition_variable worker_left_;
};

std::atomic<Pool*> current_pool{nullptr};

/// Null if there is no memory for one.
Pool* shared_pool() {
    Pool* pool = current_pool.load(std::memory_order_acquire);
    if (pool) return pool;
    // A forked child has none of the workers, and may find the lock held, so it starts a pool of its own.
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { after_fork([] { current_pool = nullptr; }); });
    try {
        auto fresh = std::make_unique<Pool>();
        return current_pool.compare_exchange_strong(pool, fresh.get()) ? fresh.release() : pool;
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

/// Since each index helps with every part, it does not matter how many of them run at once.
void run_on(const ForeignThreads& threads, Job& job, int count) {
    struct Context {
        const ForeignThreads& threads;
        Job& job;
    } context{threads, job};
    const auto work = [](void* erased, int index) {
        const Context& shared = *static_cast<Context*>(erased);
        const ThreadScope scope(shared.threads);
        std::fenv_t own_mode;
        std::fegetenv(&own_mode);
        std::fesetenv(&shared.job.float_mode);
        shared.job.work(index, [] {});
        std::fesetenv(&own_mode);
    };
    try {
        threads.run(count, work, &context);
    } catch (...) {
        // No exception may cross generated code, and this thread can do what is left.
        job.work(0, [] {});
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
    const ForeignThreads* foreign = threads > 1 ? foreign_threads() : nullptr;
    Pool* pool = threads > 1 && !foreign ? shared_pool() : nullptr;
    if (!pool && !foreign) return iterations.run(begin, end);
    Job job(iterations, begin, end, threads);
    const int useful = static_cast<int>(std::min<int64_t>(threads, end - begin));
    if (foreign) {
        run_on(*foreign, job, useful);
    } else {
        pool->run(job, threads - 1, useful - 1);
    }
    return job.status;
}

}  // namespace mh::runtime
