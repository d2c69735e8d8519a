// What the operating system may refuse, and how a process may fork and end.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <atomic>
#include <thread>

#include "api/helpers.hpp"
#include "limits/child.hpp"
#include "minihalide/threads.hpp"

namespace mh::test {
namespace {

/// From now on this process cannot make memory executable, as under SELinux. False if it cannot be told so.
bool give_up_executable_memory() {
    sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog filter{std::size(steps), steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST(System, RefusedExecutableMemoryIsAnErrorWhoseAdviceWorks) {
    if (!child_passes([] { _exit(give_up_executable_memory() ? 0 : 1); })) GTEST_SKIP() << "there is no seccomp here";
    EXPECT_TRUE(child_passes([] {
        const Func old = sample_pipeline(), fresh = sample_pipeline();
        ASSERT_TRUE(sample_runs(old));
        ASSERT_TRUE(give_up_executable_memory());
        const Buffer<int> result(37, 16);
        EXPECT_ERROR("MH_TARGET=interpreter", fresh.realize(result));
        EXPECT_THAT(elements_of(result), testing::Each(0));
        EXPECT_ERROR("refuses to run generated code", sample_kernel_runs(sample_kernel()));
        EXPECT_TRUE(sample_runs(old));
        setenv("MH_TARGET", "interpreter", 1);
        EXPECT_TRUE(sample_runs(fresh));
        EXPECT_TRUE(sample_kernel_runs(sample_kernel()));
    }));
}

TEST(System, WithNoRoomForAThreadTheCallerWorksAloneAndADeepPipelineIsRefused) {
    if (kIsSanitized) GTEST_SKIP() << "a sanitizer cannot run under a limit on address space";
    EXPECT_TRUE(child_passes([] {
        const Var x("x");
        Expr value = x;
        for (int step = 0; step < 30000; ++step) value = value ^ 1;
        const Func deep = lambda(x, value);
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 256 << 20);
        pthread_setattr_default_np(&attributes);
        set_num_threads(4);
        allow_only(64 << 20);
        EXPECT_TRUE(sample_runs(sample_pipeline()));
        EXPECT_ERROR("MiB of stack, which the system refused", row_of(deep, 0, 3));
        allow_only(1 << 30);
        EXPECT_THAT(row_of(deep, 0, 3), ElementsAre(0, 1, 2));
    }));
}

/// Pipelines, and threads that run them and build others until `stop`.
struct Busy {
    Busy() {
        set_num_threads(3);
        const auto keep = [&](auto runs) {
            threads.emplace_back([this, runs] {
                for (; !stop; ++rounds) EXPECT_TRUE(runs());
            });
        };
        keep([this] { return sample_runs(pipeline) && sample_kernel_runs(kernel); });
        keep([] { return sample_runs(sample_pipeline()) && sample_kernel_runs(sample_kernel()); });
        keep([] { return !Func("named").defined(); });
        while (rounds < 100) std::this_thread::yield();
    }
    ~Busy() {
        stop = true;
        for (std::thread& thread : threads) thread.join();
    }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;

    bool all_run() const {
        kernel.cancel();
        return sample_runs(pipeline) && sample_kernel_runs(kernel) && sample_runs(sample_pipeline()) &&
               sample_kernel_runs(sample_kernel());
    }

    const Func pipeline = sample_pipeline();
    const decltype(sample_kernel()) kernel = sample_kernel();
    std::atomic<bool> stop{false};
    std::atomic<int> rounds{0};
    std::vector<std::thread> threads;
};

TEST(System, AChildThatIsForkedWhileOtherThreadsDefineCompileAndRunCanDoAllThree) {
    if (kIsSanitized) GTEST_SKIP() << "a sanitizer's own locks may be held at the fork";
    EXPECT_TRUE(child_passes([] {
        ASSERT_TRUE(sample_runs(sample_pipeline()) && sample_kernel_runs(sample_kernel()));
        const Busy busy;
        for (int fork = 0; fork < 40; ++fork) ASSERT_TRUE(child_passes([&] { EXPECT_TRUE(busy.all_run()); }));
    }));
}

TEST(System, AChildThatIsForkedWhileAKernelIsTracedCanCallIt) {
    if (kIsSanitized) GTEST_SKIP() << "a sanitizer's own locks may be held at the fork";
    std::atomic<bool> is_tracing{false}, has_forked{false};
    const Kernel kernel([&](Image in) {
        for (is_tracing = true; !has_forked;) std::this_thread::yield();
        return in + 1;
    });
    std::thread tracer([&] { EXPECT_TRUE(sample_kernel_runs(kernel)); });
    while (!is_tracing) std::this_thread::yield();
    EXPECT_TRUE(child_passes([&] {
        has_forked = true;
        EXPECT_TRUE(sample_kernel_runs(kernel));
    }));
    has_forked = true;
    tracer.join();
}

TEST(System, AKernelThatIsCalledFromItsOwnBodyIsRefusedAndDoesNotHang) {
    EXPECT_TRUE(child_passes([] {
        std::function<void()> in_body;
        const Kernel kernel([&](Image in) {
            if (in_body) in_body();
            return in + 1;
        });
        in_body = [&] { sample_kernel_runs(kernel); };
        EXPECT_ERROR("called from its own body", in_body());
        in_body = nullptr;
        EXPECT_TRUE(sample_kernel_runs(kernel));
    }));
}

TEST(System, AProcessMayExitWhileOtherThreadsRunKernels) {
    for (int attempt = 0; attempt < 10; ++attempt) {
        EXPECT_TRUE(child_passes([] {
            const Busy busy;
            std::exit(HasFailure() ? 1 : 0);
        }));
    }
}

TEST(System, KernelsMayBeDefinedAndRunAfterTheDestructorsOfStatics) {
    EXPECT_TRUE(child_passes([] {
        // Whatever is constructed after this is destroyed before it runs.
        std::atexit([] { _exit(sample_runs(sample_pipeline()) && sample_kernel_runs(sample_kernel()) ? 0 : 1); });
        static const auto kernel = sample_kernel();
        ASSERT_TRUE(sample_runs(sample_pipeline()) && sample_kernel_runs(kernel));
        std::exit(2);
    }));
}

}  // namespace
}  // namespace mh::test
