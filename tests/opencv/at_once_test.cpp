// The functions called at once on cv::Mat, and random chains of them fused in one Kernel.
#include <gmock/gmock.h>

#include <cstdlib>
#include <opencv2/core/utils/logger.hpp>
#include <thread>

#include "bench/calls.hpp"
#include "limits/child.hpp"
#include "opencv/harness.hpp"
#include "support/rng.hpp"

namespace mh::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

class AtOnce : public testing::Test {
protected:
    AtOnce() {
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
        cv::ipp::setUseIPP(false);
    }
};

cv::Mat sample(cv::Size size, int type, int seed) {
    return calls::at_depth(noise(size, CV_8UC(CV_MAT_CN(type)), seed), CV_MAT_DEPTH(type));
}

TEST_F(AtOnce, EveryFunctionEqualsOpenCv) {
    for (const calls::Call& call : calls::kCalls) {
        int accepted = 0;
        for (const int type : calls::kTypes) {
            SCOPED_TRACE(call.name + (" " + cv::typeToString(type)));
            const calls::Inputs in(sample({40, 24}, type, 1), sample({40, 24}, type, 2));
            cv::Mat expected, actual;
            if (!calls::opencv_accepts(call, in, expected)) continue;
            ++accepted;
            expected = expected.clone();
            EXPECT_NO_THROW(call.ours(in, actual));
            EXPECT_EQ(call.difference(actual, expected), "");
            if (!call.fused) continue;
            calls::Inputs in_place(in.a.clone(), in.b);
            EXPECT_NO_THROW(call.ours(in_place, in_place.a));
            EXPECT_TRUE(same_pixels(in_place.a, actual)) << "in place";
        }
        EXPECT_GT(accepted, 0) << call.name;
    }
}

TEST_F(AtOnce, AMaskKeepsTheRestOfTheOutput) {
    const cv::Mat a = noise({19, 7}, CV_8UC3), mask = noise(a.size(), CV_8U) > 99;
    cv::Mat actual = noise(a.size(), CV_8UC3, 2), expected = actual.clone();
    mh::subtract(200.0, a, actual, mask);
    cv::subtract(cv::Scalar::all(200), a, expected, mask);
    EXPECT_TRUE(same_pixels(actual, expected));
}

TEST_F(AtOnce, AShortMatxIsAnArrayBesideOneOfItsShape) {
    const auto check = [](const auto& small) {
        const cv::Mat mat = cv::Mat(small) * 0.25;
        cv::Mat actual, expected;
        mh::subtract(mat, small, actual);
        cv::subtract(mat, small, expected);
        EXPECT_TRUE(same_pixels(actual, expected));
        mh::add(small, small, actual);
        cv::add(small, small, expected);
        EXPECT_TRUE(same_pixels(actual, expected));
    };
    check(cv::Vec3f(10, 20, 30));
    check(cv::Matx12d(10, 20));
    check(cv::Matx22f(10, 20, 30, 40));
    cv::Mat colours(3, 1, CV_8UC3, cv::Scalar::all(1));
    mh::add(colours, cv::Vec3d(10, 20, 30), colours);
    EXPECT_EQ(colours.at<cv::Vec3b>(2), cv::Vec3b(11, 21, 31));
}

TEST_F(AtOnce, TakesListsAsPointersAndTypesAsDepths) {
    const cv::Mat pair[] = {noise({19, 7}, CV_8UC2), noise({19, 7}, CV_8UC2, 2)};
    const int from_to[] = {3, 0, 0, 1};
    cv::Mat actual, expected;
#define EXPECT_ALIKE(function, ...)                                                                                    \
    for (cv::Mat * dst : {&actual, &expected}) dst == &actual ? mh::function(__VA_ARGS__) : cv::function(__VA_ARGS__); \
    EXPECT_TRUE(same_pixels(actual, expected))
    EXPECT_ALIKE(merge, pair, 2, *dst);
    EXPECT_ALIKE(hconcat, pair, 2, *dst);
    EXPECT_ALIKE(vconcat, pair, 2, *dst);
    EXPECT_ALIKE(boxFilter, pair[0], *dst, CV_8UC2, {3, 3});
    EXPECT_ALIKE(mixChannels, pair, 2, dst, 1, from_to, 2);
    EXPECT_ALIKE(subtract, pair[0], pair[1], *dst, cv::noArray(), CV_16SC2);
#undef EXPECT_ALIKE
}

TEST_F(AtOnce, WritesIntoARegionAndReturnsTheLevel) {
    const cv::Mat src = noise({19, 7}, CV_8U);
    cv::Mat actual = noise({30, 20}, CV_8U), expected = actual.clone();
    const cv::Rect region(3, 4, 19, 7);
    for (const int type : {cv::THRESH_TOZERO, cv::THRESH_OTSU}) {
        EXPECT_EQ(mh::threshold(src, actual(region), 80.5, 9, type),
                  cv::threshold(src, expected(region), 80.5, 9, type));
        EXPECT_TRUE(same_pixels(actual, expected));
    }
    EXPECT_THAT([&] { mh::flip(src, actual(cv::Rect(0, 0, 5, 5)), 0); },
                ThrowsMessage<Error>(HasSubstr("cannot be reallocated")));
}

TEST_F(AtOnce, AnErrorNamesTheLineOfItsOwnCall) {
    const cv::Mat src = noise({8, 8}, CV_8U), other = noise({9, 8}, CV_8U), deep = noise({8, 8}, CV_8UC(5));
    cv::Mat dst;
    mh::absdiff(src, src, dst);
    const SourceLocation where{"caller.cpp", 7};
    const auto says = [](const char* text) {
        return ThrowsMessage<Error>(
            AllOf(testing::StartsWith("caller.cpp:7"), HasSubstr(text), Not(HasSubstr(".hpp"))));
    };
    EXPECT_THAT([&] { mh::absdiff(src, other, dst, where); }, says("absdiff"));
    EXPECT_THAT([&] { mh::absdiff(src, cv::Mat(), dst, where); }, says("empty"));
    EXPECT_THAT([&] { mh::medianBlur(src, dst, 4, where); }, says("ksize"));
    EXPECT_THAT([&] { mh::mean(deep, cv::noArray(), where); }, says("channel"));
    cv::Point place;
    EXPECT_THAT([&] { mh::minMaxLoc(deep, nullptr, nullptr, &place, nullptr, cv::noArray(), where); }, says("minLoc"));
}

TEST_F(AtOnce, OnlyWhatShapesTheCodeTracesAgainAndTheCacheIsBounded) {
    static int traces;
    traces = 0;
    const auto shift = [](cv::Size size, int fixed, double passed) {
        const auto formula = [](const Image& src, int factor, const Scalar& offset) {
            ++traces;
            return convertScaleAbs(src, factor, offset);
        };
        cv::Mat dst;
        at_once::run_into(dst, {}, formula, cv::Mat(size, CV_8U, cv::Scalar(1)), fixed, at_once::Number{passed});
        EXPECT_EQ(dst.at<uint8_t>(0, 0), fixed + passed);
    };
    for (int i = 1; i < 5; ++i) shift({i, 9 - i}, 0, i);
    EXPECT_EQ(traces, 1);
    const int capacity = at_once::Cache::kCapacity;
    for (int fixed = 1; fixed <= capacity; ++fixed) shift({4, 4}, fixed, 1);
    const int first_to_leave = at_once::Cache::kLasting;
    for (const int fixed : {0, first_to_leave - 1, first_to_leave + 1, capacity}) shift({4, 4}, fixed, 2);
    EXPECT_EQ(traces, capacity + 1);
    shift({4, 4}, first_to_leave, 2);
    EXPECT_EQ(traces, capacity + 2);
}

TEST_F(AtOnce, EveryWeightChoosesTheKernel) {
    const cv::Mat src = noise({19, 7}, CV_8U);
    cv::Mat weights = cv::Mat::zeros(4, 5, CV_32F)(cv::Rect(1, 1, 3, 2)), actual, expected;
    for (int i = 0; i < 6; ++i) {
        weights.at<float>(i / 3, i % 3) = 1;
        mh::filter2D(src, actual, CV_16S, weights);
        cv::filter2D(src, expected, CV_16S, weights);
        EXPECT_TRUE(same_pixels(actual, expected)) << i;
    }
    EXPECT_THAT(
        [&] {
            mh::filter2D(src, actual, -1, noise({3, 3}, CV_8UC3));
        },
        ThrowsMessage<Error>(HasSubstr("channel count is 3")));
}

TEST_F(AtOnce, ThreadsShareAFunction) {
    const cv::Mat src = noise({33, 9}, CV_8U);
    const auto work = [&](int level) {
        for (int i = 0; i < 50; ++i) {
            cv::Mat actual, expected;
            mh::threshold(src, actual, level + i, 255, i % 5);
            cv::threshold(src, expected, level + i, 255, i % 5);
            EXPECT_TRUE(same_pixels(actual, expected));
        }
    };
    std::thread threads[] = {std::thread(work, 10), std::thread(work, 70), std::thread(work, 130)};
    for (std::thread& thread : threads) thread.join();
}

TEST_F(AtOnce, AChildThatIsForkedWhileOthersSearchTheCacheCanSearchItToo) {
    if (kIsSanitized) GTEST_SKIP() << "a sanitizer's own locks may be held at the fork";
    static at_once::Cache cache;
    const auto kernel = std::make_shared<const DynamicKernel>(sample_kernel());
    const auto finds_or_adds = [&](uint64_t number) {
        at_once::Key key;
        key.add(number);
        std::shared_ptr<const DynamicKernel> holder;
        const bool is_found = cache.find(key, holder) != nullptr;
        cache.add(key, kernel);
        return is_found;
    };
    // A key that is added twice takes one place.
    for (size_t i = 0; i < 2 * at_once::Cache::kCapacity; ++i) finds_or_adds(i / 2);
    std::atomic<bool> stop{false};
    std::thread searcher([&] {
        while (!stop) finds_or_adds(at_once::Cache::kCapacity - 1);
    });
    for (int fork = 0; fork < 20 && !HasFailure(); ++fork)
        EXPECT_TRUE(child_passes([&] { EXPECT_TRUE(finds_or_adds(at_once::Cache::kLasting)); }));
    stop = true;
    searcher.join();
}

TEST_F(AtOnce, ABlobHasFourDimensions) {
    const cv::Mat blob =
        mh::blobFromImage(cv::Mat(4, 6, CV_8UC3, cv::Scalar(10, 20, 30)), 0.5, {3, 2}, {2, 0, 0}, true);
    ASSERT_EQ(blob.dims, 4);
    EXPECT_THAT((std::vector{blob.size[0], blob.size[1], blob.size[2], blob.size[3]}),
                testing::ElementsAre(1, 3, 2, 3));
    EXPECT_EQ(blob.ptr<float>()[0], 14);
    EXPECT_EQ(blob.ptr<float>()[17], 5);
}

TEST_F(AtOnce, ExplainsItsKernel) {
    cv::Mat image = noise({33, 9}, CV_8U);
    EXPECT_THAT(explain_calls([&] { mh::flip(image, image, 0); }), HasSubstr("for "));
    EXPECT_EQ(explain_calls([] {}), "");
}

/// Calls that each read the last image, and an earlier one of its shape.
struct Chain {
    struct Step {
        const calls::Call* call;
        size_t second;
    };

    std::vector<Step> steps;
    /// The two inputs, and then each step's result from our own function.
    Mats images;
    bool is_exact = true;
    std::string text;

    explicit Chain(int seed) {
        Rng rng(seed);
        const cv::Size size(1 + rng.below(70), 1 + rng.below(20));
        const int type = calls::kTypes[rng.below(std::size(calls::kTypes))];
        images = {sample(size, type, seed), sample(size, type, seed + 1)};
        text = cv::format("seed %d, %dx%d ", seed, size.width, size.height) + cv::typeToString(type);
        for (const size_t length = 2 + rng.below(4); steps.size() < length;) try_step(rng);
    }

    void try_step(Rng& rng) {
        const calls::Call& call = calls::kCalls[rng.below(std::size(calls::kCalls))];
        const cv::Mat last = images.back();
        size_t second = rng.below(static_cast<int>(images.size()));
        while (images[second].size() != last.size() || images[second].type() != last.type()) ++second;
        if (!call.fused) return;
        const calls::Inputs in(last, images[second]);
        cv::Mat theirs, ours;
        if (!calls::opencv_accepts(call, in, theirs)) return;
        try {
            call.ours(in, ours);
        } catch (const InternalError&) {
            throw;
        } catch (const Error&) {
            return;  // Each function's own test says which depths it must take.
        }
        steps.push_back({&call, second});
        images.push_back(ours);
        is_exact &= call.tolerance == 0 && ours.depth() <= CV_16U && last.depth() <= CV_16U;
        text += cv::format(", %s (with image %zu)", call.name, second);
    }

    cv::Mat fused(size_t length) const {
        const Kernel kernel([&](const Image& first, const Image& second) {
            Images all{first, second};
            for (size_t i = 0; i < length; ++i) all.push_back(steps[i].call->fused(all.back(), all[steps[i].second]));
            return all.back();
        });
        return kernel(images[0], images[1]);
    }

    cv::Mat by_opencv() const {
        Mats all{images[0], images[1]};
        for (const Step& step : steps) {
            const calls::Inputs in(all.back(), all[step.second]);
            step.call->theirs(in, all.emplace_back());
        }
        return all.back();
    }
};

int setting(const char* name, int otherwise) {
    const char* value = std::getenv(name);
    return value ? std::stoi(value) : otherwise;
}

TEST_F(AtOnce, RandomChainsFuseToTheSamePixels) {
    // A chain passes over the calls that throw, so it would never end if MH_TARGET made them all throw.
    cv::Mat pixel = noise({1, 1}, CV_8U);
    mh::flip(pixel, pixel, 0);
    const int first = setting("MH_RANDOM_SEED", 1);
    const int count = setting("MH_RANDOM_PIPELINES", std::getenv("MH_RANDOM_SEED") ? 1 : 100);
    for (int seed = first; seed < first + count; ++seed) {
        const Chain chain(seed);
        SCOPED_TRACE(chain.text);
        size_t length = chain.steps.size();
        const auto agrees = [&](size_t steps) {
            try {
                return same_pixels(chain.fused(steps), chain.images[steps + 1]);
            } catch (const Error& error) {
                return testing::AssertionFailure() << error.what();
            }
        };
        if (!agrees(length)) {
            while (length > 1 && !agrees(length - 1)) --length;
            ADD_FAILURE() << "after " << length << " step(s): " << agrees(length).message();
        }
        if (chain.is_exact) {
            EXPECT_TRUE(same_pixels(chain.images.back(), chain.by_opencv()));
        }
    }
}

TEST(Chains, WindowsOverAnImageThatIsConstant) {
    const cv::Mat disc = cv::getStructuringElement(cv::MORPH_ELLIPSE, {5, 5});
    const Kernel kernel([&](Image a) { return GaussianBlur(dilate(boxFilter(a > a, -1, {15, 15}), disc), {0, 0}, 2); });
    const cv::Mat result = kernel(noise({40, 30}, CV_8UC1));
    EXPECT_TRUE(same_pixels(result, cv::Mat::zeros(30, 40, CV_8UC1)));
}

}  // namespace
}  // namespace mh::test
