#if !defined(_WIN32)
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <csignal>
#include <cstdio>
#include <cstring>

#include "minihalide/threads.hpp"
#include "random/runner.hpp"
#include "support/error.hpp"

namespace mh::test {
namespace {

std::string difference_between(const std::vector<GuardedArray>& actual, const std::vector<GuardedArray>& expected) {
    for (size_t i = 0; i < expected.size(); ++i) {
        const std::string text = actual[i].compare_with(expected[i]).text;
        if (!text.empty()) return concat("wrong result: in output ", i, ", ", text);
    }
    return "";
}

#if !defined(_WIN32)
/// Sends each target's name on a line as it starts, and then, after a tab, the message of a failure.
[[noreturn]] void run_child(int pipe, const Trial& trial, const std::vector<std::string>& targets, int seconds) {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    const std::optional<Failure> failure = check(trial, targets, [&](const std::string& target) {
        alarm(seconds);
        dprintf(pipe, "\n%s", target.c_str());
    });
    if (failure) dprintf(pipe, "\t%s", failure->message.c_str());
    _exit(0);
}
#endif

}  // namespace

std::optional<Failure> check(const Trial& trial, const std::vector<std::string>& targets,
                             const std::function<void(const std::string&)>& starting) {
    std::string current;
    const auto run = [&](const std::string& target) {
        current = target;
        if (starting) starting(target);
        return trial.run(target);
    };
    set_num_threads(trial.threads);
    std::string message;
    try {
        const std::vector<GuardedArray> expected = run("oracle");
        if (trial.has_plain_form) message = difference_between(run("plain"), expected);
        for (size_t i = 0; i < targets.size() && message.empty(); ++i) {
            message = difference_between(run(targets[i]), expected);
        }
    } catch (const std::exception& error) {
        message = concat("exception: ", error.what());
    }
    set_num_threads(0);
    if (message.empty()) return std::nullopt;
    return Failure{current, message};
}

#if defined(_WIN32)
// With no fork, a crash or a hang is that of the whole program.
std::optional<Failure> check_in_child(const Trial& trial, const std::vector<std::string>& targets, int /*seconds*/) {
    return check(trial, targets, {});
}
#else
std::optional<Failure> check_in_child(const Trial& trial, const std::vector<std::string>& targets, int seconds) {
    int ends[2];
    MH_ASSERT(pipe(ends) == 0);
    std::fflush(nullptr);
    const pid_t child = fork();
    MH_ASSERT(child >= 0);
    if (child == 0) run_child(ends[1], trial, targets, seconds);
    close(ends[1]);
    std::string report;
    char block[1024];
    for (ssize_t count = 0; (count = read(ends[0], block, sizeof block)) > 0;) report.append(block, count);
    close(ends[0]);
    int status = 0;
    MH_ASSERT(waitpid(child, &status, 0) == child);

    const size_t tab = report.find('\t');
    const std::string started = report.substr(0, tab);
    const std::string target = started.substr(started.rfind('\n') + 1);
    if (tab != std::string::npos) return Failure{target, report.substr(tab + 1)};
    if (status == 0) return std::nullopt;
    if (!WIFSIGNALED(status)) return Failure{target, concat("exit: status ", WEXITSTATUS(status))};
    if (WTERMSIG(status) == SIGALRM) return Failure{target, "hang: it did not finish"};
    return Failure{target, concat("crash: ", strsignal(WTERMSIG(status)))};
}
#endif

}  // namespace mh::test
