// A pool of threads for a program's own tasks. Pipelines do not use it.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace Halide::Tools {

/// Runs tasks that give a T. Destroying it finishes those that have begun, and drops the others.
template <typename T>
class ThreadPool {
public:
    /// How many threads it has by default.
    static size_t num_processors_online() { return std::max(1U, std::thread::hardware_concurrency()); }

    explicit ThreadPool(size_t thread_count = num_processors_online()) {
        while (threads_.size() < std::max<size_t>(thread_count, 1)) threads_.emplace_back([this] { work(); });
    }
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool() {
        {
            const std::lock_guard<std::mutex> lock(mutex_);
            is_closing_ = true;
        }
        changed_.notify_all();
        for (std::thread& thread : threads_) thread.join();
    }

    /// Queues function(arguments...). The future gives its result, or throws what it threw.
    template <typename Function, typename... Arguments>
    std::future<T> async(Function function, Arguments... arguments) {
        std::packaged_task<T()> task([=]() mutable -> T { return function(arguments...); });
        std::future<T> result = task.get_future();
        const std::lock_guard<std::mutex> lock(mutex_);
        tasks_.push_back(std::move(task));
        changed_.notify_one();
        return result;
    }

private:
    void work() {
        for (;;) {
            std::unique_lock<std::mutex> lock(mutex_);
            changed_.wait(lock, [this] { return is_closing_ || !tasks_.empty(); });
            if (is_closing_) return;
            std::packaged_task<T()> task = std::move(tasks_.front());
            tasks_.pop_front();
            lock.unlock();
            task();
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::packaged_task<T()>> tasks_;
    bool is_closing_ = false;
    std::vector<std::thread> threads_;
};

}  // namespace Halide::Tools
