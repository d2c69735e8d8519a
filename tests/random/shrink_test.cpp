// The random test is only worth having if it can fail, so its own parts are tested with planted faults.
#include "random/shrink.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "random/runner.hpp"

namespace mh::test {
namespace {

using testing::HasSubstr;

std::optional<Trial> replayed(const ChoiceTree& tree) {
    Choices choices(tree);
    return random_func_trial(choices);
}

/// Gives 1, 2, 3, and on the target "faulty" then does `fault`.
Trial trial_with(const std::function<void(GuardedArray&)>& fault) {
    Trial trial;
    trial.run = [fault](const std::string& target) {
        GuardedArray result(Int(16), {{0, 3, 2}});
        for (int i = 0; i < 3; ++i) result.set(i, i + 1);
        if (target == "faulty") fault(result);
        return std::vector<GuardedArray>{result};
    };
    return trial;
}

std::string failure_of(const std::function<void(GuardedArray&)>& fault) {
    const std::optional<Failure> failure = check_in_child(trial_with(fault), {"sound", "faulty", "unreached"}, 120);
    return failure ? failure->target + ": " + failure->message : "none";
}

TEST(Checking, CatchesEachKindOfFault) {
    const auto element = [](GuardedArray& array) { return static_cast<volatile int16_t*>(array.data()); };
    EXPECT_EQ(failure_of([](GuardedArray&) {}), "none");
    EXPECT_THAT(failure_of([](GuardedArray& array) { array.set(1, 7); }),
                HasSubstr("faulty: wrong result: in output 0, element (1) is 7 but should be 2"));
    EXPECT_THAT(failure_of([&](GuardedArray& array) { element(array)[1] = 0; }), HasSubstr("outside the elements"));
    EXPECT_THAT(failure_of([&](GuardedArray& array) { element(array)[-1] = 0; }), HasSubstr("outside the elements"));
    EXPECT_THAT(failure_of([](GuardedArray&) { throw Error("planted"); }), HasSubstr("faulty: exception: planted"));
    EXPECT_THAT(failure_of([](GuardedArray&) { std::raise(SIGKILL); }), HasSubstr("faulty: crash"));
    // A sanitizer turns the crash into an exit.
    EXPECT_THAT(failure_of([&](GuardedArray& array) { array.set(0, element(array)[5]); }),
                testing::ContainsRegex("faulty: (crash|exit)"));
}

TEST(Choices, ReplayTheSameProgramFromTheirText) {
    for (int seed = 1; seed <= 30; ++seed) {
        Choices choices(seed);
        const std::optional<Trial> trial = random_func_trial(choices);
        if (!trial) continue;
        const std::optional<Trial> again = replayed(tree_from_text(to_text(choices.recorded())));
        ASSERT_TRUE(again);
        EXPECT_EQ(again->text, trial->text) << "seed " << seed;
    }
}

TEST(Shrinking, KeepsLittleButWhatFails) {
    const auto fails = [](const std::optional<Trial>& trial) {
        return trial && trial->text.find(".store_root()") != std::string::npos;
    };
    const StillFails still_fails = [&](const ChoiceTree& tree) -> std::optional<ChoiceTree> {
        Choices choices(tree);
        if (!fails(random_func_trial(choices))) return std::nullopt;
        return choices.recorded();
    };
    for (int seed = 1; seed < 1000; ++seed) {
        Choices choices(seed);
        const std::optional<Trial> trial = random_func_trial(choices);
        if (!fails(trial) || trial->text.size() < 1000) continue;
        const std::optional<Trial> smallest = replayed(shrink(choices.recorded(), still_fails, 2000));
        ASSERT_TRUE(fails(smallest));
        EXPECT_LT(smallest->text.size(), 300U) << smallest->text;
        return;
    }
    FAIL() << "no long program uses store_root";
}

}  // namespace
}  // namespace mh::test
