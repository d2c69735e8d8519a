// Loops around stores, in a Kernel's body.
#include "control/harness.hpp"

namespace mh::test {
namespace {

TEST(Procedures, RunLengthReadsBackWhatItStored) {
    const Kernel run_length([](Image src) {
        Image dst = Image::zeros(src.size(), DEPTH_32S);
        MH_PARALLEL_FOR (y, 0, src.rows())
            MH_FOR (x, 0, src.cols()) {
                dst(x, y) = select(x > 0 && src(x, y) == src(x - 1, y), dst(x - 1, y) + 1, 1);
            }
        return dst;
    });
    const Buffer<uint8_t> input = noise(2);
    int run = 0;
    const auto plain = [&](int x, int y) { return run = x > 0 && input(x, y, 0) == input(x - 1, y, 0) ? run + 1 : 1; };
    expect_result(tabulate<int>(plain), run_length, input);
}

TEST(Procedures, ReadPastTheEdgesOfAStoredImage) {
    const Kernel kernel([](Image src) {
        const Image twice = src + src;
        const Image sums = per_pixel(src.size(), [&](Expr x, Expr y) {
            return twice(x - 1, y) + twice(x, y) + twice(x + 1, y) + twice(x, y - 1) + twice(x, y + 1);
        });
        Image dst = Image::zeros(src.size(), DEPTH_32S);
        MH_FOR (y, 0, src.rows()) {
            Local<int> total;
            MH_FOR (x, 0, src.cols()) {
                total += sums(x, y);
                dst(x, y) = total;
            }
        }
        return dst;
    });
    const Buffer<uint8_t> input = noise(100);
    const auto reflect = [](int i, int size) { return i < size ? std::abs(i) : size - 2; };
    const auto at = [&](int x, int y) { return 2 * input(reflect(x, kWidth), reflect(y, kHeight), 0); };
    int total = 0;
    const auto plain = [&](int x, int y) {
        return total = (x > 0 ? total : 0) + at(x - 1, y) + at(x, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1);
    };
    expect_result(tabulate<int>(plain), kernel, input);
}

TEST(Procedures, AHistogramDropsTheStoresThatFallOutside) {
    const Kernel histogram([](Image src) {
        Image bins = Image::zeros({8, 1}, DEPTH_32S);
        MH_PARALLEL_FOR (y, 0, src.rows())
            MH_FOR (x, 0, src.cols()) bins(src(x, y) - 2, 0) += 1;
        return bins;
    });
    Buffer<uint8_t> input = noise(12);
    std::vector<int> counts(12);
    input.for_each_value([&](uint8_t v) { ++counts[v]; });
    expect_result(std::vector<int>(counts.begin() + 2, counts.begin() + 10), histogram, input);
}

TEST(Procedures, AccumulatedLocalsServeTheFunctionsAfterThem) {
    const Kernel kernel([](Image src) {
        Local<int> sum, highest = -1;
        MH_PARALLEL_FOR (y, 0, src.rows())
            MH_FOR (x, 0, src.cols()) {
                sum += src(x, y);
                MH_IF (src(x, y) > highest) highest = src(x, y);
            }
        return per_pixel(src.size(), [&](Expr x, Expr y) { return sum + highest * src(x, y); });
    });
    Buffer<uint8_t> input = noise(100);
    int sum = 0;
    input.for_each_value([&](uint8_t v) { sum += v; });
    expect_result(tabulate<int>([&](int x, int y) { return sum + 99 * input(x, y, 0); }), kernel, input);
}

TEST(Procedures, FollowEachOtherAndLeaveEarlierCopiesAlone) {
    const Kernel kernel([](Image src) {
        Image sums = src + 1;
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the copy is what is being tested.
        const Image before = sums, padded = sums.border(BORDER_CONSTANT, 10);
        MH_FOR (x, 0, src.cols()) sums(x, 0) += padded(x - 1, 0);
        sums(0, 0) = -5;
        MH_FOR (x, 0, src.cols()) src(x, 0) = sums(x, 0) - before(x, 0);
        return src + 100;
    });
    expect_result<int16_t>({93, 112, 115, 119}, kernel, row_of<int16_t>({1, 2, 3, 4}));
}

TEST(Procedures, AScanDownTheColumnsSaturates) {
    const Kernel kernel([](Image src) {
        MH_FOR (x, 0, src.cols())
            MH_FOR (y, 1, src.rows()) src(x, y) += src(x, y - 1);
        return src;
    });
    const Buffer<uint8_t> input = noise(70);
    std::vector<int> sums(kWidth);
    expect_result(tabulate<uint8_t>([&](int x, int y) { return std::min(sums[x] += input(x, y, 0), 255); }), kernel,
                  input);
}

TEST(Procedures, StoreWholePixelsOrSingleChannels) {
    const Kernel kernel([](Image src) {
        Image dst = Image::zeros(src.size(), DEPTH_8U, 2);
        MH_FOR (x, 0, src.cols()) {
            dst(x, 0) = src(x, 0) * 1.5f;
            dst(x, 0)[x % 2] += 100;
            MH_IF (x == 2) dst(0, 0)[1] = dst(1, 0)[0];
        }
        return dst;
    });
    expect_result<uint8_t>({102, 4, 4, 106, 255, 9}, kernel, row_of<uint8_t>({1, 2, 3, 4, 200, 6}, 2));
}

TEST(Procedures, WhileBreakAndContinueKeepProgramOrder) {
    const Kernel kernel([](Image src) {
        Image kept = Image::zeros(src.size(), DEPTH_32S), skipped = Image::zeros({1, 1}, DEPTH_32S);
        Local<int> from, to;
        MH_WHILE (from < src.cols()) {
            const Pixel v = src(from++, 0);
            MH_IF (v == 1) MH_CONTINUE;
            MH_IF (v > 5) {
                MH_IF (v == 9) MH_BREAK;
                MH_ELSE_IF (v % 2 == 0) {
                    skipped(0, 0) += v;
                    MH_CONTINUE;
                }
            }
            kept(to++, 0) = v;
        }
        kept(to, 0) = skipped(0, 0) * 100 + from;
        return kept;
    });
    expect_result<int>({3, 7, 2, 1407, 0, 0, 0, 0}, kernel, row_of<int>({3, 1, 6, 7, 8, 2, 9, 4}));
}

TEST(Procedures, AnUninitializedImageKeepsTheStoresOfEachStatement) {
    const Kernel kernel([](Image src) {
        Image dst = Image::uninitialized(src.size(), DEPTH_32S);
        MH_FOR (y, 0, src.rows()) dst(0, y) = 1000 + y;
        MH_FOR (y, 0, src.rows())
            MH_FOR (x, 1, src.cols()) dst(x, y) = dst(x - 1, y) + src(x, y);
        return dst;
    });
    const Buffer<uint8_t> input = noise();
    int total = 0;
    expect_result(tabulate<int>([&](int x, int y) { return total = x == 0 ? 1000 + y : total + input(x, y, 0); }),
                  kernel, input);
}

TEST(Procedures, AnUninitializedImageFeedsLaterStages) {
    const Kernel kernel([](Image src) {
        const Image blank = Image::uninitialized(src.size(), DEPTH_16S, 2);
        Image first = blank, second = blank;
        MH_FOR (y, 0, src.rows())
            MH_FOR (x, 0, src.cols()) {
                first(x, y) = Pixel{src(x, y) * 100, -1};
                second(src.cols() - 1 - x, y) = src(x, y);
            }
        return per_pixel(src.size(), [&](Expr x, Expr y) {
            return first.border(BORDER_REPLICATE)(x + 1, y)[0] + first(x, y)[1] + second(x, y)[1];
        });
    });
    const Buffer<uint8_t> input = noise();
    const auto plain = [&](int x, int y) {
        return input(std::min(x + 1, kWidth - 1), y, 0) * 100 - 1 + input(kWidth - 1 - x, y, 0);
    };
    expect_result(tabulate<int>(plain), kernel, input);
}

// Without their borders, the stores in the middle of a row are independent, unless they read each other.
TEST(Procedures, ShiftedStoresKeepProgramOrder) {
    const Buffer<uint8_t> input = noise();
    for (const auto& [written, read] : {std::pair(1, 1), {-3, -3}, {1, 0}, {0, 1}, {2, -40}, {80, 80}}) {
        for (const int rows_up : {0, 1}) {
            const Kernel kernel([written = written, read = read, rows_up](Image src) {
                Image dst = Image::zeros(src.size(), DEPTH_32S).border(BORDER_REPLICATE);
                MH_FOR (y, 0, src.rows())
                    MH_FOR (x, -2, src.cols() + 2)
                        dst(x + written, y) = dst(x + read, y - rows_up) + src.border(BORDER_REPLICATE)(x, y);
                return dst;
            });
            std::vector<int> expected(size_t{kWidth} * kHeight);
            const auto column = [](int x) { return std::clamp(x, 0, kWidth - 1); };
            for (int y = 0; y < kHeight; ++y) {
                for (int x = std::max(-2, -written); x < std::min(kWidth + 2, kWidth - written); ++x) {
                    expected[y * kWidth + x + written] =
                        expected[std::max(y - rows_up, 0) * kWidth + column(x + read)] + input(column(x), y, 0);
                }
            }
            SCOPED_TRACE(testing::Message() << "x + " << written << " from x + " << read << ", y - " << rows_up);
            expect_result(expected, kernel, input);
        }
    }
}

}  // namespace
}  // namespace mh::test
