// Selects between reads, by the column or by an argument, which get a vector loop for each case.
#include "image/calls.hpp"

namespace mh::test {
namespace {

int vector_loops_of(const DynamicKernel& kernel, const Call& call) {
    const std::string text = call.explain(kernel, "interpreter");
    int count = 0;
    for (size_t at = text.find("Loop nest:"); (at = text.find("  vectorized ", at + 1)) != std::string::npos;) ++count;
    return count;
}

TEST(Cases, PutManyImagesSideBySide) {
    for (const int count : {2, 3, 9, 70}) {
        const Kernel kernel([=](const Image& a, const Image& b) {
            const auto start = [&](int i) { return (i + 1) / 2 * a.cols() + i / 2 * b.cols(); };
            return per_pixel({start(count), a.rows()}, [&](const Expr& x, const Expr& y) {
                Pixel result = a(x, y);
                for (int i = 1; i < count; ++i)
                    result = select(x < start(i), result, (i % 2 ? b : a)(x - start(i), y + i / 2));
                return result;
            });
        });
        for (const int channels : {1, 3}) {
            for (const auto& [first, second] : {std::pair(1, 1), {67, 2}, {5, 64}}) {
                if (count > 9 && (channels > 1 || first > 5)) continue;
                const int width = (count + 1) / 2 * first + count / 2 * second;
                const Call call{
                    {random_picture(UInt(8), first, 2, channels), random_picture(UInt(8), second, 2, channels, 1)},
                    {blank_picture(UInt(8), width, 2, channels)}};
                ASSERT_TRUE(targets_match_oracle(kernel, call, concat(count, " images")));
                if (count == 2) {
                    EXPECT_EQ(vector_loops_of(kernel, call), 2);
                }
            }
        }
    }
}

TEST(Cases, ShiftAnImageOverAConstantBorder) {
    const Kernel kernel([](const Image& src, const Param<int>& right, const Param<int>& down) {
        return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
            return src.border(BORDER_CONSTANT, 9)(x - right, y - down);
        });
    });
    for (const auto& [type, channels] : {std::pair(UInt(8), 1), {UInt(8), 3}, {Int(16), 2}, {Float(32), 4}}) {
        for (const int width : {1, 70}) {
            for (const int right : {0, 1, -1, 5, -33, 69, 70, -70, 1000, -1000000}) {
                ASSERT_TRUE(targets_match_oracle(kernel, {{random_picture(type, width, 3, channels)},
                                                          {blank_picture(type, width, 3, channels, 3)},
                                                          {right, right % 3}}));
            }
        }
    }
}

TEST(Cases, PasteAStripeInPlace) {
    const Kernel kernel([](const Image& dst, const Image& src, const Param<int>& first, const Param<int>& last) {
        return per_pixel(dst.size(), [&](const Expr& x, const Expr& y) {
            return cast<uint8_t>(select(first <= x && x <= last, src(x - first, y) + 1, dst(x, y) * 3));
        });
    });
    for (const int channels : {1, 3}) {
        const Picture dst = random_picture(UInt(8), 150, 2, channels),
                      src = random_picture(UInt(8), 77, 2, channels, 1);
        for (const auto& [first, last] :
             {std::pair(0, 149), {-9, 200}, {70, 69}, {90, 10}, {3, 3}, {65, 131}, {150, 160}}) {
            for (const bool in_place : {false, true})
                ASSERT_TRUE(targets_match_oracle(kernel, {{dst, src}, {dst}, {first, last}, in_place}));
        }
    }
}

// The first piece of a row of scratch has no padding to run over into.
TEST(Cases, FillTheRowsOfAStoredImage) {
    const Kernel kernel([](const Image& a, const Image& b, const Param<int>& seam) {
        const Image joined = per_pixel(
            a.size(), [&](const Expr& x, const Expr& y) { return sqrt(select(2 * x >= seam, b(x, y), a(x, y))); });
        return per_pixel(a.size(), [&](const Expr& x, const Expr& y) {
            return joined(x, y - 1) + joined(x + 1, y) + joined(x, y + 1);
        });
    });
    for (const int seam : {-3, 0, 1, 33, 128, 139, 141}) {
        ASSERT_TRUE(
            targets_match_oracle(kernel, {{random_picture(UInt(8), 70, 4), random_picture(UInt(8), 70, 4, 1, 1)},
                                          {blank_picture(Float(32), 70, 4)},
                                          {seam}}));
    }
}

TEST(Cases, ChooseAReadByAnArgument) {
    const Kernel flip([](const Image& src, const Param<int>& code) {
        return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
            const Expr u = src.cols() - 1 - x, v = src.rows() - 1 - y;
            return select(code == 0, src(x, v), select(code > 0, src(u, y), src(u, v)));
        });
    });
    for (const int channels : {1, 3}) {
        for (const int code : {-1, 0, 1}) {
            const Picture image = random_picture(UInt(8), 70, 3, channels);
            const Call call{{image}, {image}, {code}};
            ASSERT_TRUE(targets_match_oracle(flip, call));
            EXPECT_EQ(vector_loops_of(flip, call), 3);
        }
    }
}

// A choice between the channels of one pixel is a single read.
TEST(Cases, ReorderChannelsInPlaceToo) {
    const std::vector<std::vector<int>> orders = {{1, 0}, {2, 1, 0}, {1, 1, 2}, {3, 0, 1, 2}, {2, 1, 0, 3}};
    for (const std::vector<int>& order : orders) {
        const int channels = static_cast<int>(order.size());
        const Kernel kernel([&](const Image& src) {
            return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
                std::vector<Pixel> parts;
                parts.reserve(order.size());
                for (const int channel : order) parts.push_back(src(x, y)[channel]);
                return Pixel(parts);
            });
        });
        for (const Type type : {UInt(8), Float(32)}) {
            for (const int width : {1, 131}) {
                const Picture image = random_picture(type, width, 2, channels);
                for (const bool in_place : {false, true})
                    ASSERT_TRUE(targets_match_oracle(kernel, {{image}, {image}, {}, in_place}));
            }
        }
    }
}

}  // namespace
}  // namespace mh::test
