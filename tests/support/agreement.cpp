#include "support/agreement.hpp"

#include <unistd.h>

#include <csignal>

#include "support/error.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

/// While it lives, a crash first says what was running: generated code leaves no useful stack.
class CrashNote {
public:
    explicit CrashNote(const std::string& what) : text_("\nCrashed in " + what + "\n") {
        current_ = &text_;
        const auto report = [](int signal) {
            [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, current_->data(), current_->size());
            std::signal(signal, SIG_DFL);
            std::raise(signal);
        };
        for (size_t i = 0; i < std::size(kSignals); ++i) previous_[i] = std::signal(kSignals[i], report);
    }
    ~CrashNote() {
        for (size_t i = 0; i < std::size(kSignals); ++i) std::signal(kSignals[i], previous_[i]);
        current_ = nullptr;
    }
    CrashNote(const CrashNote&) = delete;
    CrashNote& operator=(const CrashNote&) = delete;

private:
#if defined(SIGBUS)
    static constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
#else
    static constexpr int kSignals[] = {SIGSEGV, SIGILL, SIGFPE, SIGABRT};
#endif
    static inline const std::string* current_ = nullptr;
    std::string text_;
    void (*previous_[std::size(kSignals)])(int) = {};
};

testing::AssertionResult each_gives(const std::vector<std::string>& names, const GuardedArray& expected,
                                    const Func& func, const std::string& what,
                                    const std::vector<GuardedArray>& operands) {
    GuardedArray actual = expected.blank();
    for (const std::string& name : names) {
        const std::string run = concat(what, ", over ", show(expected.shape()), ", on ", name);
        const CrashNote note(run);
        actual.clear();
        try {
            func.realize(actual.buffer(), Target(name));
        } catch (const Error& error) {
            return testing::AssertionFailure() << run << ": " << error.what();
        }
        const GuardedArray::Difference difference = actual.compare_with(expected);
        if (difference.text.empty()) continue;
        std::string text = concat(run, ": ", difference.text);
        for (size_t i = 0; i < operands.size() && difference.element < actual.size(); ++i) {
            text +=
                concat(i == 0 ? "\noperands: " : ", ", show(operands[i].type(), operands[i].get(difference.element)));
        }
        if (name != "oracle") text += "\n" + func.explain(Target(name));
        return testing::AssertionFailure() << text;
    }
    return testing::AssertionSuccess();
}

}  // namespace

GuardedArray oracle_result(const Func& func, const Shape& shape, Guard guard) {
    GuardedArray result(func.type(), shape, guard);
    func.realize(result.buffer(), Target("oracle"));
    return result;
}

testing::AssertionResult targets_give(const GuardedArray& expected, const Func& func, const std::string& what,
                                      const std::vector<GuardedArray>& operands) {
    return each_gives(targets(), expected, func, what, operands);
}

testing::AssertionResult oracle_gives(const GuardedArray& expected, const Func& func, const std::string& what,
                                      const std::vector<GuardedArray>& operands) {
    return each_gives({"oracle"}, expected, func, what, operands);
}

testing::AssertionResult all_give(const GuardedArray& expected, const Func& func, const std::string& what) {
    const testing::AssertionResult result = oracle_gives(expected, func, what);
    return result ? targets_give(expected, func, what) : result;
}

testing::AssertionResult targets_match_oracle(const Func& func, const Shape& shape, const std::string& what,
                                              Guard guard) {
    return targets_give(oracle_result(func, shape, guard), func, what);
}

testing::AssertionResult targets_match_oracle(const DynamicKernel& kernel, const Call& call, const std::string& what) {
    const std::vector<GuardedArray> expected = call.run(kernel, "oracle");
    const std::string text = call.text();
    for (const std::string& name : targets()) {
        const std::string run = concat(what, " on ", name, "\n", text);
        const CrashNote note(run);
        try {
            const std::vector<GuardedArray> actual = call.run(kernel, name);
            for (size_t i = 0; i < actual.size(); ++i) {
                const std::string difference = actual[i].compare_with(expected[i]).text;
                if (!difference.empty())
                    return testing::AssertionFailure() << run << "in output " << i << ", " << difference;
            }
        } catch (const Error& error) {
            return testing::AssertionFailure() << run << error.what();
        }
    }
    return testing::AssertionSuccess();
}

}  // namespace mh::test
