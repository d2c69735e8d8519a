// Control flow inside per_pixel and Funcs.
#include "control/harness.hpp"

namespace mh::test {
namespace {

// Checks a formula of one pixel's value against the same in C++.
template <typename T = int, typename Traced, typename Plain>
void expect_same(const Traced& formula, const Plain& plain, int limit = 256) {
    const Buffer<uint8_t> input = noise(limit);
    const Kernel kernel(
        [&](Image src) { return per_pixel(src.size(), [&](Expr x, Expr y) { return formula(src(x, y)); }); });
    expect_result(tabulate<T>([&](int x, int y) { return plain(input(x, y, 0)); }), kernel, input);
}

TEST(Values, FreePathStopsAtTheFirstWall) {
    const Kernel free_path([](Image walls, Param<int> limit) {
        return per_pixel(walls.size(), [&](Expr x, Expr y) {
            Local<int> n = 0;
            MH_WHILE (n < limit) {
                MH_IF (walls(x + n, y) != 0) {
                    MH_BREAK;
                }
                n += 1;
            }
            return n;
        });
    });
    Buffer<uint8_t> walls = noise(9);
    walls.for_each_value([](uint8_t& v) { v = v == 0; });
    const auto plain = [&](int x, int y) {
        int n = 0;
        while (n < 12 && !walls(x + n < kWidth ? x + n : 2 * kWidth - 2 - x - n, y, 0)) ++n;
        return n;
    };
    expect_result(tabulate<int>(plain), free_path, walls, 12);
}

TEST(Values, ALoopFromTheLargestIntEnds) {
    const Buffer<uint8_t> input = noise();
    const Kernel kernel([](Image src, Param<int> begin) {
        return per_pixel(src.size(), [&](Expr x, Expr y) {
            Local<int> n = 0;
            MH_FOR (i, begin, begin + src(x, y) % 3) n += src(x, y + i % 4);
            return n;
        });
    });
    expect_result(std::vector<int>(kWidth * kHeight), kernel, input, INT32_MAX);
}

TEST(Values, AChainOfBranchesTakesTheFirstThatHolds) {
    expect_same(
        [](const Pixel& v) {
            Local<int> r = 7;
            MH_IF (v < 50) r = v * 2;
            MH_ELSE_IF (v < 100) {
                MH_IF (v & 1) r -= v;
            }
            MH_ELSE_IF (v < 200) r = 1;
            MH_ELSE r *= v;
            return r;
        },
        [](int v) {
            return v < 50 ? v * 2 : v < 100 ? (v & 1 ? 7 - v : 7) : v < 200 ? 1 : 7 * v;
        });
}

TEST(Values, ALoopInAnArmThatIsNotTakenNeedNotEnd) {
    expect_same(
        [](const Pixel& v) {
            Local<int> n = v, steps;
            MH_IF (n == 0) MH_RETURN(-1);
            MH_WHILE (n != 1) {
                ++steps;
                MH_IF (n % 2 == 0) {
                    n /= 2;
                    MH_CONTINUE;
                }
                n = 3 * n + 1;
            }
            return steps;
        },
        [](int n) {
            int steps = 0;
            for (; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
            return n == 0 ? -1 : steps;
        },
        30);
}

TEST(Values, ReturnLeavesNestedLoopsWhoseBoundsVary) {
    expect_same(
        [](const Pixel& v) {
            Local<int> tried;
            MH_FOR (i, 1, v / 8) {
                MH_FOR (j, i, 20) {
                    MH_IF (i * j > v) MH_BREAK;
                    MH_IF (i > 1 && i * j == v) MH_RETURN(1000 * i + tried);
                    tried++;
                }
            }
            return -tried;
        },
        [](int v) {
            int tried = 0;
            for (int i = 1; i < v / 8; ++i) {
                for (int j = i; j < 20 && i * j <= v; ++j, ++tried) {
                    if (i > 1 && i * j == v) return 1000 * i + tried;
                }
            }
            return -tried;
        });
}

TEST(Values, AssignmentConvertsAndReturnedLiteralsKeepANarrowType) {
    expect_same<uint8_t>(
        [](const Pixel& v) {
            Local<uint8_t> byte = v;
            const Local<bool> is_set = v & 6;
            MH_IF (!is_set) MH_RETURN(255);
            byte += 200;
            byte *= 0.75f;
            return byte;
        },
        [](int v) { return (v & 6) == 0 ? 255 : static_cast<int>(static_cast<float>((v + 200) & 255) * 0.75f); });
}

TEST(Values, ArraysTakeConstantAndSymbolicIndices) {
    expect_same(
        [](const Pixel& v) {
            const LocalArray<int> counts(3);
            MH_FOR (i, 0, 4) counts[(v >> (2 * i)) & 3] += i + 1;
            Local<int> total = counts[v - 100] + counts[1];
            MH_FOR (i, 0, counts.size()) total = total * 11 + counts[i];
            return total;
        },
        [](int v) {
            int counts[4] = {};
            for (int i = 0; i < 4; ++i) counts[(v >> (2 * i)) & 3] += i + 1;
            int total = counts[std::clamp(v - 100, 0, 2)] + counts[1];
            for (int i = 0; i < 3; ++i) total = total * 11 + counts[i];
            return total;
        });
}

TEST(Values, ALoopReturnsSeveralChannels) {
    const Kernel kernel([](Image src) {
        return per_pixel(src.size(), [&](Expr x, Expr y) {
            MH_FOR (i, x, src.cols())
                MH_IF (src(i, y)[0] > 4) MH_RETURN(src(i, y));
            return 0;
        });
    });
    expect_result<uint8_t>({5, 6, 5, 6, 0, 0}, kernel, row_of<uint8_t>({1, 2, 5, 6, 3, 4}, 2));
}

TEST(Values, ALoopMayEndAtWhatAnOuterOneCarries) {
    const Kernel kernel([](const Image& input) {
        const Image src = input.border(BORDER_REPLICATE);
        return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
            Local<int> total = 1;
            MH_FOR (outer, 0, 2) {
                MH_FOR (middle, 0, 2) {
                    MH_FOR (i, 0, total % 3) total += src(x + i, y);
                }
            }
            return total;
        });
    });
    const Buffer<uint8_t> src = noise();
    const auto plain = [&](int x, int y) {
        int total = 1;
        for (int pass = 0; pass < 4; ++pass) {
            for (int i = 0, end = total % 3; i < end; ++i) total += src(std::min(x + i, kWidth - 1), y, 0);
        }
        return total;
    };
    expect_result(tabulate<int>(plain), kernel, src);
}

TEST(Values, AFuncGivesTheFloatsOfPlainCppUnderAnySchedule) {
    const auto plain = [](int x, int y) {
        float a = 0;
        for (int n = 0; n < 40 && a < 2; ++n)
            a = a * a + (static_cast<float>(x) * 0.01f + static_cast<float>(y) * 0.03f);
        return a;
    };
    for (const std::string& target : targets()) {
        for (const int lanes : {1, 16}) {
            const Var x, y;
            Func f;
            f(x, y) = traced([&] {
                Local<float> a;
                MH_FOR (n, 0, 40) {
                    MH_IF (a >= 2) MH_BREAK;
                    a = a * a + (x * 0.01f + y * 0.03f);
                }
                return a;
            });
            if (lanes > 1) f.vectorize(x, lanes).parallel(y);
            EXPECT_EQ(elements_of<float>(f.realize({kWidth, kHeight}, Target(target))), tabulate<float>(plain))
                << target;
        }
    }
}

}  // namespace
}  // namespace mh::test
