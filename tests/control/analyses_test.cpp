// Where control flow meets the compiler's analyses: the bounds of reads, and the arms that are skipped.
#include "control/harness.hpp"
#include "support/agreement.hpp"

namespace mh::test {
namespace {

TEST(Bounds, ALaneThatStartsPastTheEndOfItsLoopReadsNothing) {
    const GuardedArray starts = GuardedArray::of(Int(32), {0, 1 << 28, 1, 2, 900000, 0, 3, 1, 0});
    const GuardedArray table = GuardedArray::of(Int(32), {1, 10, 100});
    const Buffer<> start = starts.buffer(), entry = table.buffer();
    const Param<int> end("end", 3);
    const Var x;
    Func sums;
    sums(x) = traced([&] {
        Local<int> sum = 0;
        MH_FOR (i, max(start(x), 0), end) {
            sum += entry(i);
        }
        return sum;
    });
    sums.vectorize(x, 8);
    for (const std::string& target : targets()) {
        const GuardedArray output(Int(32), dense({9}));
        sums.realize(output.buffer(), Target(target));
        EXPECT_EQ(output.words(), (Words{111, 0, 110, 100, 0, 111, 0, 110, 111})) << target;
    }
}

TEST(Bounds, AClampThatFoldsAwayStillBoundsADivisionByData) {
    const GuardedArray divisors = GuardedArray::of(Int(32), {1, 2, 0, 7, 100});
    const GuardedArray table = GuardedArray::of(Int(32), {1, 10, 100, 1000});
    const Buffer<> divisor = divisors.buffer(), entry = table.buffer();
    const Var x;
    Func read;
    read(x) = entry((1 % divisor(x)) % 4) + entry(clamp(3 / max(divisor(x), 0), 0, 3));
    for (const std::string& target : targets()) {
        const GuardedArray output(Int(32), dense({5}));
        read.realize(output.buffer(), Target(target));
        EXPECT_EQ(output.words(), (Words{1001, 20, 2, 11, 11})) << target;
    }
}

TEST(JoinedLoops, MayStartFromLoopsThatTheirStepsReadToo) {
    const Kernel kernel([](Image src) {
        return per_pixel(src.size(), [&](Expr x, Expr y) {
            Local<int> step = 0, sum = 0, count = 0;
            MH_FOR (i, 0, 2) {
                step += 1;
            }
            MH_IF (step > 0) {
                Local<int> left = cast<int>(Expr(src(x, y))) % 3;
                MH_WHILE (left > 0) {
                    left -= 1;
                    step += 2;
                    sum += 5;
                }
            }
            MH_FOR (i, 0, 2) {
                count += 1;
                sum += step;
            }
            return Pixel{cast<uint8_t>(Expr(count)), cast<uint8_t>(Expr(sum))};
        });
    });
    const Buffer<uint8_t> input = noise();
    for (const std::string& target : targets()) {
        const Buffer<uint8_t> output = kernel.on(target)(input);
        for (int x = 0; x < kWidth; ++x) {
            EXPECT_EQ(output(x, 1, 0), 2) << target;
            EXPECT_EQ(output(x, 1, 1), 4 + 9 * (input(x, 1, 0) % 3)) << target;
        }
    }
}

TEST(Bounds, ASaturatedOffsetIsNotTakenForAnOverflow) {
    const Kernel kernel([](Image src) {
        const Image edge = src.border(BORDER_REPLICATE);
        Image dst = Image::zeros(src.size(), src.depth());
        Local<float> shift = src(0, 0);
        MH_FOR (y, 0, src.rows()) {
            MH_FOR (x, 0, src.cols()) {
                dst(x, y) = edge(x + saturating_cast<int>(Expr(shift)), y);
            }
        }
        return dst;
    });
    Buffer<uint8_t> input = noise();
    input(0, 0, 0) = 5;
    expect_result(tabulate<uint8_t>([&](int x, int y) { return input(std::min(x + 5, kWidth - 1), y, 0); }), kernel,
                  input);
}

TEST(Bounds, ACounterThatStartsAtALocalIsNotTakenForAnOverflow) {
    const Kernel kernel([](Image src) {
        const Image edge = src.border(BORDER_REPLICATE);
        Image dst = Image::zeros(src.size(), src.depth());
        Local<int> first = 0;
        MH_FOR (y, 0, src.rows()) {
            MH_FOR (x, 0, src.cols()) {
                MH_FOR (i, first, first + 2) {
                    dst(x, y) = edge(x + i, y);
                }
            }
            first += 1;
        }
        return dst;
    });
    const Buffer<uint8_t> input = noise();
    expect_result(tabulate<uint8_t>([&](int x, int y) { return input(std::min(x + y + 1, kWidth - 1), y, 0); }), kernel,
                  input);
}

TEST(Guards, OneConditionMayGuardALoopsInitialValueAndItsBody) {
    const Kernel kernel([](Image src, Param<int> mode) {
        const Image edge = src.border(BORDER_REPLICATE);
        return per_pixel(src.size(), [&](Expr x, Expr y) {
            Local<int> v = 0, n = 0;
            MH_IF (mode == 0) {
                v = edge(x + x % 5, y + 2 * y % 5) / 3;
            }
            MH_ELSE { MH_RETURN(-1); }
            MH_WHILE (n<9 && v> 20) {
                v -= 20;
                n += 1;
            }
            return n;
        });
    });
    const Buffer<uint8_t> input = noise();
    const auto plain = [&](int x, int y) {
        const int v = input(std::min(x + x % 5, kWidth - 1), std::min(y + 2 * y % 5, kHeight - 1), 0) / 3;
        return std::max(v - 1, 0) / 20;
    };
    expect_result(tabulate<int>(plain), kernel, input, 0);
}

TEST(Loops, EachChannelGetsItsOwnCopyOfALoop) {
    const Kernel kernel([](Image src, Param<int> steps) {
        const Image colour = per_pixel(src.size(), [&](Expr x, Expr y) { return Pixel{src(x, y), src(x, y) / 2, 1}; });
        const Image edged = colour.border(BORDER_REPLICATE);
        return per_pixel(src.size(), [&](Expr x, Expr y) {
            Local<int> sum = 0;
            Pixel shape;
            MH_FOR (j, 0, steps) {
                Local<int> row = 0;
                MH_FOR (i, 0, steps) {
                    shape = edged(x + i, y + j).map([&](const Expr& value) -> Expr { return row += value, value; });
                }
                sum += row;
            }
            const Pixel sums = shape.map([&](const Expr&) -> Expr { return sum; });
            return sums[0] + sums[1] + sums[2];
        });
    });
    const Buffer<uint8_t> input = noise();
    const auto plain = [&](int x, int y) {
        int sum = 0;
        for (int tap = 0; tap < 4; ++tap) {
            const int value = input(std::min(x + tap % 2, kWidth - 1), std::min(y + tap / 2, kHeight - 1), 0);
            sum += value + value / 2 + 1;
        }
        return sum;
    };
    expect_result(tabulate<int>(plain), kernel, input, 2);
}

TEST(Guards, TwoConditionsWhoseArmsNeedEachOther) {
    const auto costly = [](auto v) { return (v * v + 3) / 7 % 11 * (v % 5 + 1) / 3 + v / 9 % 13 * (v % 3); };
    const Kernel kernel([&](Image src) {
        return per_pixel(src.size(), [&](Expr x, Expr y) {
            const Expr v = cast<int>(Expr(src(x, y))), odd = v % 2 == 1, bright = v > 99;
            const Expr a = select(odd, costly(v), 1), b = select(bright, costly(v + 1), 2);
            return select(odd, costly(b + 2), 3) + select(bright, costly(a + 3), 4);
        });
    });
    const Buffer<uint8_t> input = noise();
    const auto plain = [&](int x, int y) {
        const int v = input(x, y, 0), a = v % 2 ? costly(v) : 1, b = v > 99 ? costly(v + 1) : 2;
        return (v % 2 ? costly(b + 2) : 3) + (v > 99 ? costly(a + 3) : 4);
    };
    expect_result(tabulate<int>(plain), kernel, input);
}

}  // namespace
}  // namespace mh::test
