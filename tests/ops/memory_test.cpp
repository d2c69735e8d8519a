// Each way of loading and storing, at every element size and every width, with both ends against guard pages.
#include <algorithm>
#include <cstring>
#include <optional>

#include "ops/elementwise.hpp"

namespace mh::test {
namespace {

std::vector<int> all_widths() {
    std::vector<int> widths = {127, 128, 129, 200, 255, 256, 257, 333};
    for (int width = 1; width <= 70; ++width) widths.push_back(width);
    return widths;
}

Guard guard_for(int width) { return width % 3 == 0 ? Guard::Before : Guard::After; }

/// The smallest array that holds `index(x)` for x from 0 to width - 1.
Shape shape_for(int width, const std::function<int(int)>& index) {
    int low = index(0);
    int high = low;
    for (int x = 1; x < width; ++x) {
        low = std::min(low, index(x));
        high = std::max(high, index(x));
    }
    return {{low, high - low + 1, 1}};
}

class EachElementSize : public testing::TestWithParam<Type> {
protected:
    /// One register of each size, and by turns part of one, an odd count, or several registers.
    std::vector<int> lane_counts() {
        const int others[] = {4, 19, 128 / GetParam().bytes()};
        return {32 / GetParam().bytes(), 64 / GetParam().bytes(), others[turn_++ % std::size(others)]};
    }

    /// Binds the input to new random memory, which lives until the next call.
    const GuardedArray& bind(ImageParam& input, const Shape& shape, Guard guard) {
        bound_ = GuardedArray::random(input.type(), shape, shape[0].extent, guard);
        input.set(bound_->buffer());
        return *bound_;
    }

    /// An array whose element number `i` is `word(i)`.
    static GuardedArray array_of(const Shape& shape, Guard guard, const std::function<int64_t(int)>& word) {
        GuardedArray array(GetParam(), shape, guard);
        for (size_t i = 0; i < array.size(); ++i) array.set(i, word(static_cast<int>(i)));
        return array;
    }

    const Var x{"x"}, y{"y"}, c{"c"};

private:
    std::optional<GuardedArray> bound_;
    size_t turn_ = 0;
};

#define MH_INDEX(formula)                                                                    \
    {                                                                                        \
#formula, [](const Expr& x) { return Expr(formula); }, [](int x) { return formula; } \
    }

TEST_P(EachElementSize, LoadsByPattern) {
    using std::max;
    using std::min;
    const struct {
        const char* text;
        Expr (*symbolic)(const Expr&);
        int (*plain)(int);
    } patterns[] = {MH_INDEX(x),         MH_INDEX(x - 3),      MH_INDEX(2 * x),        MH_INDEX(2 * x + 1),
                    MH_INDEX(3 * x + 2), MH_INDEX(4 * x + 1),  MH_INDEX(5 * x),        MH_INDEX(9 - x),
                    MH_INDEX(7 - 2 * x), MH_INDEX(x / 2),      MH_INDEX((x + 1) / 2),  MH_INDEX(x / 3),
                    MH_INDEX(x / 4),     MH_INDEX(x % 3),      MH_INDEX(x % 2),        MH_INDEX(3 * x / 2),
                    MH_INDEX(x / 2 * 2), MH_INDEX(min(x, 20)), MH_INDEX(max(x - 5, 0))};
    for (const auto& pattern : patterns) {
        for (int lanes : lane_counts()) {
            ImageParam input(GetParam(), 1, "input");
            Func copy("copy");
            copy(x) = input(pattern.symbolic(x));
            copy.vectorize(x, lanes);
            for (int width : all_widths()) {
                // As in Halide, a remainder requires all of its values, however few of them a short row reaches.
                const Shape shape = shape_for(std::strchr(pattern.text, '%') ? max(width, 3) : width, pattern.plain);
                const GuardedArray& source = bind(input, shape, guard_for(width + lanes));
                const GuardedArray expected = array_of(dense({width}), guard_for(width), [&](int i) {
                    return source.get(pattern.plain(i) - shape[0].min);
                });
                ASSERT_TRUE(all_give(expected, copy, concat("input(", pattern.text, ") by ", lanes)));
            }
        }
    }
}

TEST_P(EachElementSize, LoadsNeighboursOfAStrideTogether) {
    for (int stride : {2, 3, 4, 5}) {
        for (int used : {stride, stride - 1}) {
            for (int lanes : lane_counts()) {
                ImageParam input(GetParam(), 1, "input");
                Expr mix = input(stride * x);
                for (int i = 1; i < used; ++i) mix = mix * 3 + input(stride * x + i);
                Func result("result");
                result(x) = mix;
                result.vectorize(x, lanes);
                for (int width : all_widths()) {
                    bind(input, dense({stride * (width - 1) + used}), guard_for(width + lanes));
                    ASSERT_TRUE(
                        targets_match_oracle(result, dense({width}), concat(used, " of ", stride, " by ", lanes)));
                }
            }
        }
    }
}

TEST_P(EachElementSize, CopiesBetweenStrides) {
    const std::pair<int, int> strides[] = {{2, 1}, {3, 1}, {-1, 1}, {1, 2},   {1, 3},
                                           {1, 4}, {1, 5}, {1, -1}, {-3, -2}, {4, 4}};
    for (int lanes : lane_counts()) {
        ImageParam input(GetParam(), 1, "input");
        Func copy("copy");
        copy(x) = input(x);
        copy.vectorize(x, lanes);
        for (const auto& [from, to] : strides) {
            for (int width : all_widths()) {
                const GuardedArray& source = bind(input, {{-2, width, from}}, guard_for(width + lanes));
                const GuardedArray expected =
                    array_of({{-2, width, to}}, guard_for(width), [&](int i) { return source.get(i); });
                ASSERT_TRUE(all_give(expected, copy, concat("a copy from stride ", from, " by ", lanes)));
            }
        }
    }
}

TEST_P(EachElementSize, InterleavesAndSeparatesChannels) {
    const Layout planar;
    const Layout interleaved{{1, 0}};
    for (int channels : {2, 3, 4, 5}) {
        for (int lanes : lane_counts()) {
            ImageParam input(GetParam(), 2, "input");
            Func reversed("reversed");
            reversed(x, c) = input(x, channels - 1 - c);
            const Var channel("channel");
            reversed.split(c, c, channel, channels).reorder(channel, x).unroll(channel).vectorize(x, lanes);
            for (const auto& [from, to] :
                 {std::pair(planar, interleaved), {interleaved, planar}, {interleaved, interleaved}}) {
                for (int width : all_widths()) {
                    const Shape shape = dense({width, channels});
                    const GuardedArray& source = bind(input, with_layout(shape, from), guard_for(width + lanes));
                    const GuardedArray expected = array_of(with_layout(shape, to), guard_for(width), [&, width](int i) {
                        return source.get((channels - 1 - i / width) * width + i % width);
                    });
                    ASSERT_TRUE(
                        all_give(expected, reversed, concat("channels from ", show(source.shape()), " by ", lanes)));
                }
            }
        }
    }
}

TEST_P(EachElementSize, Transposes) {
    for (const Var& along : {x, y}) {
        for (int lanes : lane_counts()) {
            ImageParam input(GetParam(), 2, "input");
            Func transposed("transposed");
            transposed(x, y) = input(y, x);
            transposed.vectorize(along, lanes);
            for (int size : all_widths()) {
                const int width = along.same_as(x) ? size : 3;
                const int height = along.same_as(x) ? 3 : size;
                const GuardedArray& source = bind(input, dense({height, width}), guard_for(size + lanes));
                const GuardedArray expected = array_of(dense({width, height}), guard_for(size), [&](int i) {
                    return source.get(i % width * height + i / width);
                });
                ASSERT_TRUE(all_give(expected, transposed, concat("a transpose along ", along.name(), " by ", lanes)));
            }
        }
    }
}

TEST_P(EachElementSize, GathersFromTablesOfEverySize) {
    for (int size : {1, 2, 3, 8, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257, 1000}) {
        for (int lanes : lane_counts()) {
            const GuardedArray table = GuardedArray::random(GetParam(), dense({size}), size, guard_for(lanes));
            ImageParam index(size <= 256 ? UInt(8) : Int(16), 1, "index");
            Func gathered("gathered");
            gathered(x) = table.buffer()(cast<int>(index(x)) % size);
            gathered.vectorize(x, lanes);
            for (int width : {1, 7, 31, 70, 333}) {
                const GuardedArray& indices = bind(index, dense({width}), guard_for(width));
                const GuardedArray expected = array_of(
                    dense({width}), Guard::After, [&](int i) { return table.get(floor_mod(indices.get(i), size)); });
                ASSERT_TRUE(all_give(expected, gathered, concat("a table of ", size, " by ", lanes)));
            }
        }
    }
}

TEST_P(EachElementSize, ScattersToARowPerLane) {
    constexpr int kRows = 5;
    for (int lanes : lane_counts()) {
        ImageParam input(GetParam(), 1, "input");
        Func scattered("scattered");
        scattered(x, y) = cast(GetParam(), 1);
        scattered(x, cast<int>(input(x) % kRows)) = input(x);
        scattered.update().vectorize(x, lanes);
        for (int width : all_widths()) {
            const GuardedArray& source = bind(input, dense({width}), guard_for(width + lanes));
            const GuardedArray expected = array_of(dense({width, kRows}), guard_for(width), [&, width](int i) {
                const int64_t word = source.get(i % width);
                return wide_of(GetParam(), word) % kRows == i / width ? word : 1;
            });
            ASSERT_TRUE(all_give(expected, scattered, concat("a scatter by ", lanes)));
        }
    }
}

TEST_P(EachElementSize, GathersNeighboursFromABufferThatRunsBackwards) {
    ImageParam input(GetParam(), 2, "input");
    Func pairs("pairs");
    pairs(x) = input(0, x) ^ input(1, x);
    for (const Guard guard : {Guard::Before, Guard::After}) {
        const GuardedArray& source = bind(input, {{0, 2, -1}, {0, 1, 3}}, guard);
        const GuardedArray expected = array_of(dense({1}), guard, [&](int) { return source.get(0) ^ source.get(1); });
        ASSERT_TRUE(all_give(expected, pairs, "a pair in a tail"));
    }
}

// The divisor cannot be zero, but the lanes past the end of a masked load are.
TEST_P(EachElementSize, DividesInATailWithoutTrapping) {
    ImageParam input(GetParam(), 1, "input");
    constexpr int64_t kDividend = int64_t{1} << 50;
    const auto quotient = [](int64_t word) { return kDividend / (((word & 127) << 40) + 3) & 127; };
    for (const int lanes : lane_counts()) {
        Func divisors("divisors"), quotients("quotients");
        divisors(x) = (cast<int64_t>(input(x) & 127) << 40) + 3;
        quotients(x) = cast(GetParam(), Expr(kDividend) / divisors(x) & 127);
        divisors.compute_root();
        quotients.vectorize(x, lanes, TailStrategy::GuardWithIf);
        for (const int width : {1, 3, 9, 70}) {
            const GuardedArray& source = bind(input, dense({width}), guard_for(width));
            const GuardedArray expected =
                array_of(dense({width}), guard_for(width), [&](int i) { return quotient(source.get(i)); });
            ASSERT_TRUE(all_give(expected, quotients, concat("a division by ", lanes)));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, EachElementSize, testing::Values(UInt(8), UInt(16), UInt(32), UInt(64)), type_name);

}  // namespace
}  // namespace mh::test
