// Loops whose iterations only add to a Local run in vectors, whatever they then do with its value.
#include "image/calls.hpp"

namespace mh::test {
namespace {

/// Of the source, the place, and the sum before or after this pixel's term.
using Use = std::function<Pixel(const Image& src, const Expr& x, const Expr& y, const Expr& sum)>;

struct Row {
    const char* name;
    Use use;
};

template <typename Sum>
void expect_sums(const Row& row, bool adds_first) {
    const Kernel kernel([&](const Image& src) {
        Image dst = Image::zeros(src.size(), DEPTH_32S);
        // It goes on from row to row.
        Local<Sum> sum = 3;
        MH_FOR (y, 0, src.rows())
            MH_FOR (x, 0, src.cols()) {
                if (adds_first) sum += src(x, y) - 120;
                dst(x, y) = row.use(src, x, y, Pixel(sum));
                if (!adds_first) sum += src(x, y) - 120;
            }
        dst(0, 0) = sum;
        return dst;
    });
    for (const int width : {1, 16, 70, 131}) {
        EXPECT_TRUE(targets_match_oracle(kernel,
                                         {{random_picture(UInt(8), width, 3)}, {blank_picture(Int(32), width, 3)}},
                                         concat(row.name, adds_first ? ", after adding" : ", before adding")));
    }
}

/// Enough work for the next row to be prefetched.
Pixel costly(const Pixel& value) { return ((value * value + 7) ^ (value >> 2)) * (value | 5) % 1001 + min(value, 99); }

class EachUse : public testing::TestWithParam<Row> {};

TEST_P(EachUse, SeesTheSumOfAllEarlierTerms) {
    for (const bool adds_first : {false, true}) {
        expect_sums<int32_t>(GetParam(), adds_first);
        expect_sums<int64_t>(GetParam(), adds_first);
    }
}

INSTANTIATE_TEST_SUITE_P(
    RunningSums, EachUse,
    testing::Values(Row{"itself", [](auto&, auto&, auto&, auto& sum) { return Pixel(sum); }},
                    Row{"low_byte",
                        [](auto& src, auto& x, auto& y, auto& sum) { return cast<uint8_t>(src(x, y) + sum); }},
                    Row{"quotient", [](auto&, auto& x, auto&, auto& sum) { return Pixel(sum) / (x + 1); }},
                    Row{"beside_a_border",
                        [](auto& src, auto& x, auto& y, auto& sum) { return src(x - 2, y) + src(x + 1, y) + sum; }},
                    Row{"coordinate", [](auto& src, auto&, auto& y, auto& sum) { return src(sum, y); }},
                    Row{"offset", [](auto& src, auto& x, auto& y, auto& sum) { return costly(src(x + (sum & 3), y)); }},
                    Row{"row", [](auto& src, auto& x, auto& y, auto& sum) { return costly(src(x, y + sum % 3)); }},
                    Row{"choice", [](auto& src, auto& x, auto& y,
                                     auto& sum) { return select(sum % 3 == 0, src(x, y + 1), src(x, y - 1)); }},
                    Row{"limit", [](auto& src, auto& x, auto& y,
                                    auto& sum) { return select(x < sum % 64, src(x, y + 1), src(x, y - 1)); }},
                    Row{"pieces", [](auto& src, auto& x, auto& y,
                                     auto& sum) { return select(x < 37, src(x, y + 1), src(x, y - 1)) + sum; }}),
    [](const auto& info) { return info.param.name; });

TEST(RunningSums, TakeConstantConditionalAndSeveralTerms) {
    const Kernel kernel([](const Image& src, const Param<int>& step) {
        Image dst = Image::zeros(src.size(), DEPTH_32S, 3);
        MH_FOR (y, 0, src.rows()) {
            Local<int> count, bright;
            Local<int64_t> squares;
            MH_FOR (x, 1, src.cols()) {
                count += step;
                bright += select(src(x, y) > src(x - 1, y), 1 << 28, 0);
                squares += cast<int64_t>(src(x, y)) << 30;
                dst(x, y) = cast<int>(Pixel{count, bright, squares >> 20});
            }
        }
        return dst;
    });
    for (const int width : {1, 2, 17, 131}) {
        EXPECT_TRUE(targets_match_oracle(
            kernel, {{random_picture(UInt(8), width, 2)}, {blank_picture(Int(32), width, 2, 3)}, {-7}}));
    }
}

TEST(RunningSums, NeedNoStore) {
    const Kernel kernel([](const Image& src) {
        Image dst = Image::zeros({2, src.rows()}, DEPTH_32S);
        MH_FOR (y, 0, src.rows()) {
            Local<int> total, count;
            MH_FOR (x, 0, src.cols()) total += src(x + 1, y) * src(src(x, y), y);
            MH_FOR (x, 0, src.cols())
                MH_IF (src(x, y) > 99) count += 1;
            dst(0, y) = total;
            dst(1, y) = count;
        }
        return dst;
    });
    for (const int width : {1, 2, 16, 65, 131})
        EXPECT_TRUE(
            targets_match_oracle(kernel, {{random_picture(UInt(8), width, 2)}, {blank_picture(Int(32), 2, 2)}}));
}

TEST(RunningSums, DecideWhetherToStore) {
    const Kernel kernel([](const Image& src) {
        Image dst = src;
        MH_FOR (y, 0, src.rows()) {
            Local<int> sum;
            MH_FOR (x, 0, src.cols()) {
                sum += dst(x, y);
                MH_IF (sum % 3 == 0) dst(x, y) = sum >> 7;
            }
        }
        return dst;
    });
    for (const int width : {1, 16, 131}) {
        const Picture image = random_picture(UInt(8), width, 2);
        EXPECT_TRUE(targets_match_oracle(kernel, {{image}, {image}}));
    }
}

}  // namespace
}  // namespace mh::test
