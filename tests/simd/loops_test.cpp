#include <numeric>

#include "simd/helpers.hpp"

namespace mh::test {
namespace {

using namespace simd;

TEST(Loops, CarryVectorsThroughRowsAndTails) {
    on_machines([](const Target& target) {
        const Function<unsigned(const uint8_t*, int, int)> squares(
            [](auto row, auto width, auto height) {
                v_uint32 sums = v_setzero_u32();
                loop(0, height, [&](const Index&) {
                    v_for(0, width, VTraits<v_uint8>::vlanes(),
                          [&](const Index& x) { sums = v_dotprod_expand(v_load(row + x), v_load(row + x), sums); });
                    row += width;
                });
                return v_reduce_sum(sums);
            },
            target);
        for (int width = 0; width < 140; ++width) {
            const int height = width % 4;
            const Guarded<uint8_t> image(width * height, width);
            const uint8_t* first = image.data();
            ASSERT_EQ(squares(first, width, height),
                      std::inner_product(first, first + ptrdiff_t{width} * height, first, 0U));
        }
        EXPECT_EQ(squares(nullptr, -5, 3), 0U);
    });
}

TEST(Loops, TheActiveMaskKeepsATailOutOfAMinimum) {
    on_machines([](const Target& target) {
        const Function<uint16_t(const uint16_t*, int)> least(
            [](auto p, auto n) {
                const int lanes = VTraits<v_uint16>::vlanes();
                v_uint16 best = v_setall_u16(65535);
                v_for(0, n, 2 * lanes, [&](const Index& x) {
                    for (const int part : {0, lanes})
                        best = v_select(v_active<v_uint16>(x + part), v_min(best, v_load(p + x + part)), best);
                });
                return v_reduce_min(best);
            },
            target);
        for (int n = 1; n < 140; ++n) {
            const Guarded<uint16_t> values(n);
            for (int i = 0; i < n; ++i) values[i] = static_cast<uint16_t>(1000 - i);
            ASSERT_EQ(least(values.data(), n), 1001 - n);
        }
    });
}

TEST(Loops, VariablesChangeTogetherAndCopiesKeepTheirValues) {
    on_machines([](const Target& target) {
        const Function<double(int)> fibonacci(
            [](const Number<int>& n) {
                v_int64 a = v_setzero_s64(), b = v_setall_s64(1);
                const v_int64 first = b;
                Number<double> halves = 0;
                loop(0, n, [&](const Index&) {
                    a += b;
                    std::swap(a, b);
                    halves += 0.5;
                });
                return v_get0(a) * v_extract_highest(first) + halves;
            },
            target);
        for (int64_t n = 0, a = 0, b = 1; n < 70; ++n, a = std::exchange(b, a + b))
            ASSERT_EQ(fibonacci(static_cast<int>(n)), static_cast<double>(a) + 0.5 * static_cast<double>(n));
    });
}

TEST(Loops, ABreakSkipsTheRestAndTheTail) {
    on_machines([](const Target& target) {
        const Function<int64_t(const uint8_t*, int, uint8_t)> find(
            [](auto p, auto n, auto wanted) {
                Index place = -1;
                v_for(0, n, VTraits<v_uint8>::vlanes(), [&](const Index& x) {
                    const v_uint8 found = (v_load(p + x) == v_setall_u8(wanted)) & v_active<v_uint8>(x);
                    when(v_check_any(found), [&] { place = x + v_scan_forward(found); });
                    break_if(place >= 0);
                });
                return place;
            },
            target);
        for (const int n : {0, 5, 64, 100, 300}) {
            const Guarded<uint8_t> text(n, 1);
            for (int wanted = 0; wanted < 256; ++wanted) {
                const auto place = std::find(text.data(), text.data() + n, wanted) - text.data();
                ASSERT_EQ(find(text.data(), n, static_cast<uint8_t>(wanted)), place == n ? -1 : place);
            }
        }
    });
}

TEST(Loops, ALoopInsideAVectorLoopSumsColumns) {
    on_machines([](const Target& target) {
        // Down the rows by a carried pointer, and by an array of pointers.
        const Function<void(const int16_t* const*, int16_t*, int, int)> columns(
            [](auto rows, auto sums, auto width, auto height) {
                v_for(0, width, VTraits<v_int16>::vlanes(), [&](const Index& x) {
                    v_int16 sum = v_setzero_s16();
                    Pointer<const int16_t> p = rows[0] + x;
                    loop(0, height, [&](const Index& y) {
                        v_int16 term;
                        when(
                            y % 2 == 0, [&] { term = v_load(p); },
                            [&] { term = v_setzero_s16() - v_load(rows[y] + x); });
                        sum += term;
                        p += width;
                    });
                    v_store(sums + x, sum);
                });
            },
            target);
        for (int width = 1; width < 70; ++width) {
            const Guarded<int16_t> image(3 * width, width), sums(width);
            const int16_t* rows[] = {&image[0], &image[width], &image[2 * width]};
            columns(rows, sums.data(), width, 3);
            for (int x = 0; x < width; ++x) ASSERT_EQ(sums[x], rows[0][x] - rows[1][x] + rows[2][x]);
        }
    });
}

TEST(Loops, MoreValuesThanRegisters) {
    on_machines([](const Target& target) {
        const Function<float(const float*, int)> weighted(
            [](auto p, auto n) {
                std::vector<v_float32> sums(40, v_setzero_f32());
                v_for(0, n, VTraits<v_float32>::vlanes(), [&](const Index& x) {
                    for (int i = 0; i < 40; ++i) sums[i] = v_fma(v_load(p + x), v_setall_f32(i), sums[i]);
                });
                return v_reduce_sum(std::accumulate(sums.begin(), sums.end(), v_setzero_f32()));
            },
            target);
        const Guarded<float> values(77);
        EXPECT_EQ(weighted(values.data(), 77), 780 * std::accumulate(values.data(), values.data() + 77, 0.0F));
    });
}

}  // namespace
}  // namespace mh::test
