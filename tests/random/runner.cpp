#include "random/runner.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include "random/shrink.hpp"
#include "support/error.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

/// Only an endless loop takes this long.
constexpr int kPatienceInSeconds = 120;

const char* setting(const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr && *text != '\0' ? text : nullptr;
}

int setting(const char* name, int otherwise) { return setting(name) ? std::stoi(setting(name)) : otherwise; }

/// What must stay the same while a failure is shrunk, lest it turn into another.
std::string kind_of(const Failure& failure) {
    const bool is_exact = failure.message.find("internal") != std::string::npos || failure.message.find("crash") == 0;
    return failure.target + (is_exact ? failure.message : failure.message.substr(0, failure.message.find(':')));
}

/// A program, with what making and running it gave.
struct Attempt {
    std::optional<Trial> trial;
    std::optional<Failure> failure;
    ChoiceTree tree;
};

Attempt attempt(Generator generate, Choices& choices, const std::vector<std::string>& names, int seconds) {
    Attempt result;
    try {
        result.trial = generate(choices);
    } catch (const Error& error) {
        result.failure = {"oracle", concat("refused: ", error.what())};
    }
    result.tree = choices.recorded();
    if (result.trial) result.failure = check_in_child(*result.trial, names, seconds);
    return result;
}

Attempt shrunk(Generator generate, const Attempt& failed) {
    const Failure& failure = *failed.failure;
    const bool hangs = failure.message.find("hang") == 0;
    const auto replay = [&](const ChoiceTree& tree) {
        Choices choices(tree);
        return attempt(generate, choices, {failure.target}, tests_a_device() ? 30 : hangs ? 2 : 10);
    };
    const auto still_fails = [&](const ChoiceTree& tree) -> std::optional<ChoiceTree> {
        const Attempt next = replay(tree);
        if (!next.failure || kind_of(*next.failure) != kind_of(failure)) return std::nullopt;
        return next.tree;
    };
    const int attempts = setting("MH_RANDOM_SHRINK", hangs || tests_a_device() ? 100 : 2000);
    if (attempts == 0) return failed;
    const Attempt smallest = replay(shrink(failed.tree, still_fails, attempts));
    // A race may not show twice.
    return smallest.failure ? smallest : failed;
}

void print(const Trial& trial, const std::string& target) {
    std::cout << trial.text << "// threads: " << trial.threads << std::endl;
    if (setting("MH_RANDOM_EXPLAIN", 0) == 0 || target == "oracle" || target == "plain") return;
    // In a child, since compiling may be what crashes.
    Trial explaining = trial;
    explaining.run = [&](const std::string&) {
        std::cout << trial.explain(target) << std::endl;
        return std::vector<GuardedArray>();
    };
    if (const auto failure = check_in_child(explaining, {}, kPatienceInSeconds)) {
        std::cout << "No explanation: " << failure->message << std::endl;
    }
}

void report(const std::string& origin, const Attempt& failed) {
    const Failure& failure = *failed.failure;
    const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
    std::cout << "\n==== " << origin << " fails on " << failure.target << ": " << failure.message << "\n";
    if (failed.trial) print(*failed.trial, failure.target);
    ADD_FAILURE() << origin
                  << " failed. To run the program above without a child process:\nMH_TEST_TARGETS=" << failure.target
                  << " MH_RANDOM_REPLAY=" << to_text(failed.tree)
                  << " random_test --gtest_filter=" << test.test_suite_name() << "." << test.name();
}

void replay_here(Generator generate, const char* text) {
    Choices choices(tree_from_text(text));
    const std::optional<Trial> trial = generate(choices);
    ASSERT_TRUE(trial) << "the program is too large";
    print(*trial, targets().back());
    const std::optional<Failure> failure = check(*trial, targets());
    EXPECT_FALSE(failure) << failure->target << ": " << failure->message;
}

std::vector<std::string> targets_for(int seed) {
    std::vector<std::string> names = targets();
    // One seed in four keeps the allocator that users get.
    for (std::string& name : names) name = seed % 4 == 0 ? name : poisoned(name);
    return names;
}

/// The programs of one kind in a file of the fuzzer's, or in a folder of them, by the names of their files.
std::map<std::string, ChoiceTree> saved_programs(const char* path, Kind kind) {
    std::map<std::string, ChoiceTree> programs;
    const auto read = [&](const std::filesystem::path& file) {
        std::string line;
        std::getline(std::ifstream(file), line);
        const std::optional<SavedProgram> program = SavedProgram::parse(line);
        if (program && program->kind == kind.name) programs[file.string()] = program->tree;
    };
    if (path == nullptr) return programs;
    if (std::filesystem::is_directory(path)) {
        for (const auto& entry : std::filesystem::directory_iterator(path)) read(entry.path());
    } else {
        read(path);
    }
    return programs;
}

}  // namespace

void run_random_programs(Kind kind) {
    if (const char* text = setting("MH_RANDOM_REPLAY")) return replay_here(kind.generate, text);
    const std::map<std::string, ChoiceTree> saved = saved_programs(setting("MH_RANDOM_SAVED"), kind);
    const int first = setting("MH_RANDOM_SEED", 1);
    const int usual_count = setting("MH_RANDOM_SAVED")  ? static_cast<int>(saved.size())
                            : setting("MH_RANDOM_SEED") ? 1
                                                        : 200;
    const int count = setting("MH_RANDOM_PIPELINES", usual_count);
    const int most_failures = setting("MH_RANDOM_FAILURES", 3);
    int passed = 0;
    int failures = 0;
    int seed = first;
    for (auto next = saved.begin(); passed + failures < count && failures < most_failures;) {
        const bool is_saved = next != saved.end();
        const std::string origin = is_saved ? next->first : concat("Seed ", seed);
        const std::vector<std::string> names = targets_for(is_saved ? passed + 1 : seed);
        Choices choices = is_saved ? Choices((next++)->second) : Choices(seed++);
        const Attempt result = attempt(kind.generate, choices, names, kPatienceInSeconds);
        if (result.failure) {
            report(origin, shrunk(kind.generate, result));
            ++failures;
        } else if (result.trial) {
            if (count == 1) print(*result.trial, targets().back());
            // Children inherit what an emulator has translated, so a few that are known to be harmless also run here.
            if (passed < count / 10 && passed < 40 && result.trial->threads == 1 && !tests_a_device())
                check(*result.trial, names);
            ++passed;
        }
    }
    std::cout << passed << " programs agree with the oracle and " << failures << " fail, on " << targets().size()
              << " targets (" << seed - first << " seeds from " << first << ", less those too large to run)"
              << std::endl;
}

}  // namespace mh::test
