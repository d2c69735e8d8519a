// Every time here comes from a table or a formula, so no test depends on a clock.
#include "minihalide/tuning.hpp"

#include <map>
#include <random>

#include "minihalide/imgproc.hpp"
#include "pipelines.hpp"

namespace mh::test {
namespace {

using testing::IsEmpty;
using testing::Not;

Buffer<uint8_t> noise(int channels, int width = 71, int height = 45) {
    std::mt19937 random(channels);
    Buffer<uint8_t> image = Buffer<uint8_t>::make_interleaved(width, height, channels);
    image.fill([&](int, int, int) { return random(); });
    return image;
}

auto new_slopes() {
    return Kernel([](Image src, Param<int> level) {
        const Image smooth = GaussianBlur(src, {5, 5}, 0);
        return threshold(convertScaleAbs(Sobel(smooth, DEPTH_16S, 1, 0)), level, 255, THRESH_TOZERO);
    });
}

/// Tunes to the end, with times that follow from the text of a schedule.
TuneOptions priced_by(std::function<double(const std::string&)> price) {
    return {1e9, nullptr, [price = std::move(price)](const ScheduleFile& schedule, const std::function<void()>&) {
                return price(schedule.text());
            }};
}

TuneOptions ending_after(int candidates, TuneOptions options) {
    options.progress = [=](const Tuning& so_far) { return so_far.candidates < candidates; };
    return options;
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

TuneOptions liking_columns() {
    TuneOptions options = priced_by([](const std::string& text) { return has(text, "x: 256") ? 1 : 2; });
    options.progress = [](const Tuning& so_far) { return so_far.moves.empty(); };
    return options;
}

class Tuner : public testing::Test {
protected:
    const Buffer<uint8_t> gray = noise(1);
    const decltype(new_slopes()) automatic = new_slopes();
    decltype(new_slopes()) kernel = automatic;

    std::string text_of(const DynamicKernel& any) const { return ScheduleFile::of(any, {gray, 9}).text(); }
};

TEST_F(Tuner, KeepsTheFastestAndLeavesEarlierCopies) {
    const Tuning tuning = kernel.tune(gray, 9, liking_columns());
    ASSERT_EQ(tuning.moves.size(), 1);
    EXPECT_THAT(tuning.moves[0].description, HasSubstr("into columns of 256"));
    EXPECT_EQ(tuning.moves[0].speed_up, 2);
    EXPECT_EQ(tuning.automatic_seconds, 2);
    EXPECT_EQ(tuning.best_seconds, 1);
    EXPECT_THAT(text_of(kernel), HasSubstr("x: 256"));
    EXPECT_THAT(text_of(automatic), Not(HasSubstr("x: 256")));
    const Buffer<uint8_t> wide = noise(1, 600, 7);
    EXPECT_EQ(elements_of<uint8_t>(kernel(wide, 30)), elements_of<uint8_t>(automatic(wide, 30)));
}

TEST_F(Tuner, GivesAFileThatAnotherKernelLoads) {
    const std::string path = testing::TempDir() + "minihalide_tuned.yml";
    kernel.tune(gray, 9, liking_columns()).schedule.save(path);
    auto other = new_slopes();
    ScheduleFile::load(path).apply(other);
    std::remove(path.c_str());
    EXPECT_EQ(text_of(other), text_of(kernel));
}

TEST_F(Tuner, LeavesOtherTypesToTheAutomaticSchedule) {
    kernel.tune(gray, 9, liking_columns());
    const Buffer<uint8_t> colour = noise(3);
    EXPECT_EQ(ScheduleFile::of(kernel, {colour, 9}).text(), ScheduleFile::of(automatic, {colour, 9}).text());
}

TEST_F(Tuner, StartsAgainFromTheAutomaticSchedule) {
    kernel.tune(gray, 9, liking_columns());
    TuneOptions options = priced_by([](const std::string& text) { return has(text, "y: 128") ? 1 : 2; });
    options.progress = liking_columns().progress;
    kernel.tune(gray, 9, options);
    EXPECT_THAT(text_of(kernel), testing::AllOf(Not(HasSubstr("x: 256")), HasSubstr("y: 128")));
}

TEST_F(Tuner, EndsUnchangedWhenNothingIsClearlyFaster) {
    const std::string first = text_of(automatic);
    const Tuning tuning = kernel.tune(gray, 9, priced_by([&](const auto& text) { return text == first ? 1 : 0.99; }));
    EXPECT_GT(tuning.candidates, 20);
    EXPECT_THAT(tuning.moves, IsEmpty());
    EXPECT_THAT(tuning.faults, IsEmpty());
    EXPECT_EQ(tuning.best_seconds, tuning.automatic_seconds);
    EXPECT_EQ(tuning.schedule.text(), first);
    EXPECT_EQ(text_of(kernel), first);
}

TEST_F(Tuner, IsNotFooledByAMachineThatSpeedsUp) {
    double seconds = 1;
    const TuneOptions options = priced_by([&](const std::string&) { return seconds *= 0.98; });
    EXPECT_THAT(kernel.tune(gray, 9, ending_after(10, options)).moves, IsEmpty());
}

TEST_F(Tuner, DropsAWinnerThatLosesTheFinalComparison) {
    const std::string first = text_of(automatic);
    bool has_won = false;
    TuneOptions options = priced_by([&](const std::string& text) { return text == first ? 2 : has_won ? 3 : 1; });
    options.progress = [&](const Tuning& so_far) { return !(has_won = !so_far.moves.empty()); };
    const Tuning tuning = kernel.tune(gray, 9, options);
    EXPECT_TRUE(has_won);
    EXPECT_THAT(tuning.moves, IsEmpty());
    EXPECT_EQ(tuning.best_seconds, 2);
    EXPECT_EQ(text_of(kernel), first);
}

TEST_F(Tuner, FindsTwoMovesThatWinOnlyTogether) {
    const std::string first = text_of(automatic);
    TuneOptions options = priced_by([&](const std::string& text) {
        const int parts = (has(text, "x: 256") ? 1 : 0) + (has(text, "y: 128") ? 1 : 0);
        return parts == 2 ? 1 : text == first ? 2 : parts == 1 ? 3 : 4;
    });
    options.progress = liking_columns().progress;
    EXPECT_EQ(kernel.tune(gray, 9, options).best_seconds, 1);
}

TEST_F(Tuner, ReportsEachCandidateAndStopsWhenTold) {
    std::vector<int> counts;
    const std::vector<uint8_t> before = elements_of<uint8_t>(gray);
    const Tuning tuning = kernel.tune(gray, 9, {1e9, [&](const Tuning& so_far) {
                                                    counts.push_back(so_far.candidates);
                                                    return counts.size() < 3;
                                                }});
    EXPECT_THAT(counts, ElementsAre(1, 2, 3));
    EXPECT_EQ(tuning.candidates, 3);
    EXPECT_EQ(elements_of<uint8_t>(gray), before);
    EXPECT_EQ(kernel.tune(gray, 9, {0.0}).candidates, 0);
}

TEST_F(Tuner, ChangesNothingWhenItThrows) {
    TuneOptions options = liking_columns();
    options.progress = [](const Tuning& so_far) { return so_far.moves.empty() ? true : throw Error("enough"); };
    EXPECT_THROW(kernel.tune(gray, 9, options), Error);
    EXPECT_ERROR_HERE("argument 1 is an empty image", kernel.tune(Buffer<uint8_t>(), 9));
    EXPECT_ERROR_HERE("cannot tune for -1", kernel.tune(gray, 9, {-1.0}));
    EXPECT_ERROR_HERE("must give a positive time", kernel.tune(gray, 9, priced_by([](const auto&) { return 0; })));
    EXPECT_ERROR_HERE("result_count is 0", tune(kernel, {gray, 9}, 0));
    EXPECT_ERROR_HERE("has 1 result(s)", tune(kernel, {gray, 9}, 2));
    EXPECT_EQ(text_of(kernel), text_of(automatic));
}

TEST_F(Tuner, DropsCandidatesWhoseResultsDiffer) {
    int offset = 0;
    Kernel drifting([&](Image src) { return src + offset++; });
    const std::string first = ScheduleFile::of(drifting, {gray}).text();
    const Tuning tuning =
        drifting.tune(gray, ending_after(4, priced_by([&](const auto& text) { return text == first ? 2 : 1; })));
    EXPECT_THAT(tuning.moves, IsEmpty());
    ASSERT_EQ(tuning.faults.size(), 4);
    EXPECT_THAT(tuning.faults[0], HasSubstr("the result differs"));
}

TEST_F(Tuner, SkipsCandidatesThatAreRefused) {
    int traces = 0;
    Kernel fussy([&](Image src) { return ++traces == 2 ? throw CompileError("not now") : src + 1; });
    const Tuning tuning = fussy.tune(gray, ending_after(3, priced_by([](const std::string&) { return 1; })));
    EXPECT_EQ(tuning.candidates, 3);
    EXPECT_THAT(tuning.refusals, ElementsAre(HasSubstr("not now")));
    EXPECT_THAT(tuning.faults, IsEmpty());
}

/// Lets every sixth candidate win, so that moves of all kinds pile up.
template <typename AnyKernel>
void expect_sound_walk(AnyKernel kernel) {
    std::map<std::string, double> prices;
    double best = 1e6;
    const TuneOptions options = priced_by([&](const std::string& text) {
        if (prices.count(text) == 0) prices.emplace(text, prices.size() % 6 == 0 ? best *= 0.9 : 1e7);
        return prices[text];
    });
    const Tuning tuning = kernel.tune(noise(3, 300, 37), ending_after(120, options));
    EXPECT_GT(tuning.moves.size(), 5);
    EXPECT_THAT(tuning.refusals, IsEmpty());
    EXPECT_THAT(tuning.faults, IsEmpty());
}

TEST(Moves, KeepAStencilChainLegalAndExact) {
    expect_sound_walk(Kernel([](Image src) {
        const Image smooth = GaussianBlur(src, {3, 3}, 0);
        return absdiff(smooth, dilate(smooth, {}));
    }));
}

TEST(Moves, KeepSeveralResultsLegalAndExact) {
    expect_sound_walk(Kernel([](Image src) {
        const Image gray = cvtColor(src, COLOR_BGR2GRAY);
        return std::tuple(Sobel(gray, DEPTH_16S, 1, 0), blur(gray, {3, 3}));
    }));
}

TEST(Moves, KeepResamplingAndReductionsLegalAndExact) {
    expect_sound_walk(Kernel([](Image src) { return equalizeHist(transpose(pyrDown(extractChannel(src, 1)))); }));
}

}  // namespace
}  // namespace mh::test
