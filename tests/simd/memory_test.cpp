// Loads and stores in a v_for, at every length of tail, on arrays that end at an inaccessible page.
#include "simd/helpers.hpp"

namespace mh::test {
namespace {

using namespace simd;

constexpr int kLongest = 131;

template <typename T>
int lanes() {
    return VTraits<Vector<T>>::vlanes();
}

// For n items, reads `reads(n)` elements and writes `writes * n`. Element i must be `expected(source, i)`.
template <typename From, typename To>
void check_loop(const std::function<void(Pointer<const From>, Pointer<To>, Number<int>)>& body,
                const std::function<int(int)>& reads, int writes, const std::function<To(const From*, int)>& expected) {
    on_machines([&](const Target& target) {
        const Function<void(const From*, To*, int)> function(body, target);
        for (int n = 0; n <= kLongest; ++n) {
            const Guard guard = n > 70 && n % 2 == 0 ? Guard::Before : Guard::After;
            const Guarded<From> source(n == 0 ? 0 : reads(n), n, guard);
            const Guarded<To> result(writes * n, n + 1, guard);
            function(source.data(), result.data(), n);
            int wrong = 0;
            while (wrong < writes * n && result[wrong] == expected(source.data(), wrong)) ++wrong;
            ASSERT_EQ(wrong, writes * n) << type_of<From>().name() << " to " << type_of<To>().name() << ", n = " << n;
        }
    });
}

int once(int n) { return n; }

template <typename T, typename F>
void check_copy(int channels, const F& body, const std::function<int(int)>& source) {
    check_loop<T, T>(
        [&](auto from, auto to, auto n) {
            v_for(0, n, lanes<T>(), [&](const Index& x) { body(from + channels * x, to + x * channels); });
        },
        [&](int n) { return channels * n; }, channels, [&](const T* from, int i) { return from[source(i)]; });
}

TEST(Memory, WholeVectorsAndHalves) {
    for_types<uint8_t, int16_t, float, double>([](auto lane) {
        using T = decltype(lane);
        check_copy<T>(
            1, [](auto from, auto to) { v_store(to, vx_load(from)); }, once);
        const auto by_halves = [](auto from, auto to) {
            const Vector<T> both = v_load_halves(from + lanes<T>() / 2, from);
            v_store_high(to, both);
            v_store_low(to + lanes<T>() / 2, both);
        };
        check_copy<T>(1, by_halves, once);
    });
}

TEST(Memory, Channels) {
    for_types<uint8_t, int16_t, float, uint64_t>([](auto lane) {
        using T = decltype(lane);
        for (int channels = 2; channels <= 4; ++channels) {
            const auto rotate = [&](auto from, auto to) {
                Vector<T> a, b, c, d;
                if (channels == 2) v_load_deinterleave(from, a, b), v_store_interleave(to, b, a);
                if (channels == 3) v_load_deinterleave(from, a, b, c), v_store_interleave(to, b, c, a);
                if (channels == 4) v_load_deinterleave(from, a, b, c, d), v_store_interleave(to, b, c, d, a);
            };
            check_copy<T>(channels, rotate, [&](int i) { return i - i % channels + (i + 1) % channels; });
        }
    });
}

template <typename From, typename To, typename Load>
void check_expanding(const Load& load) {
    check_loop<From, To>(
        [&](auto from, auto to, auto n) {
            v_for(0, n, lanes<To>(), [&](const Index& x) { v_store(to + x, load(from + x)); });
        },
        once, 1, [](const From* from, int i) { return static_cast<To>(from[i]); });
}

TEST(Memory, ExpandingLoads) {
    for_types<uint8_t, int8_t, uint16_t, int16_t, uint32_t, int32_t>([](auto lane) {
        check_expanding<decltype(lane), simd::detail::Wide<decltype(lane)>>([](auto p) { return v_load_expand(p); });
    });
    check_expanding<uint8_t, uint32_t>([](auto p) { return v_load_expand_q(p); });
    check_expanding<int8_t, int32_t>([](auto p) { return vx_load_expand_q(p); });
}

TEST(Memory, PackingStores) {
    const auto check = [](auto to_lane, auto put, auto expected) {
        check_loop<int16_t, decltype(to_lane)>(
            [&](auto from, auto to, auto n) {
                v_for(0, n, lanes<int16_t>(), [&](const Index& x) { put(to + x, v_load(from + x) * v_setall_s16(5)); });
            },
            once, 1, [&](const int16_t* from, int i) { return expected(5 * from[i]); });
    };
    check(
        int8_t(), [](auto p, auto v) { v_pack_store(p, v); }, [](int v) { return std::clamp(v, -128, 127); });
    check(
        uint8_t(), [](auto p, auto v) { v_pack_u_store(p, v); }, [](int v) { return std::clamp(v, 0, 255); });
    check(
        int8_t(), [](auto p, auto v) { v_rshr_pack_store<2>(p, v); },
        [](int v) { return std::clamp((v + 2) >> 2, -128, 127); });
    check(
        uint8_t(), [](auto p, auto v) { v_rshr_pack_u_store<1>(p, v); },
        [](int v) { return std::clamp((v + 1) >> 1, 0, 255); });
}

TEST(Memory, AStepOfSeveralVectorsWithTaps) {
    check_loop<uint8_t, float>(
        [](auto from, auto to, auto n) {
            const int quarter = lanes<float>();
            v_for(0, n, 4 * quarter, [&](const Index& x) {
                for (int part = 0; part < 4; ++part) {
                    const auto tap = [&](int at) { return v_load_expand_q(from + at + x + part * quarter); };
                    v_store(to + (x + part * quarter), v_cvt_f32(v_reinterpret_as_s32(tap(0) - tap(4))));
                }
            });
        },
        [](int n) { return n + 4; }, 1,
        [](const uint8_t* from, int i) { return static_cast<float>(from[i] - from[i + 4]); });
}

TEST(Memory, TapsOnBothSides) {
    check_loop<uint8_t, uint8_t>(
        [](auto from, auto to, auto n) {
            v_for(1, n + 1, lanes<uint8_t>(),
                  [&](const Index& x) { v_store(to + x - 1, v_absdiff(v_load(from + x - 1), v_load(from + x + 1))); });
        },
        [](int n) { return n + 2; }, 1, [](const uint8_t* from, int i) { return std::abs(from[i] - from[i + 2]); });
}

TEST(Memory, AnAddressAtHalfTheRate) {
    check_loop<uint8_t, uint8_t>(
        [](auto from, auto to, auto n) {
            v_for(0, n, lanes<uint8_t>(), [&](const Index& x) {
                v_uint8 twice, unused;
                v_zip(v_load_low(from + x / 2), v_load_low(from + (x >> 1)), twice, unused);
                v_store(to + x, twice);
            });
        },
        [](int n) { return (n + 1) / 2; }, 1, [](const uint8_t* from, int i) { return from[i / 2]; });
}

TEST(Memory, LookUps) {
    for_types<uint8_t, int16_t, float, int32_t, double>([](auto lane) {
        using T = decltype(lane);
        const Guarded<T> table(126, 3);
        int32_t sizes[kLongest];
        const auto body = [&](auto from, auto to, auto n) {
            const Pointer<int32_t> indices(sizes);
            v_for(0, n, lanes<int32_t>(),
                  [&](const Index& x) { v_store(indices + x, v_reinterpret_as_s32(v_abs(v_load(from + x)))); });
            v_for(0, n, lanes<T>(),
                  [&](const Index& x) { v_store(to + x, v_lut(Pointer<T>(table.data()), indices + x)); });
        };
        check_loop<int32_t, T>(body, once, 1, [&](const int32_t* from, int i) { return table[std::abs(from[i])]; });
    });
}

TEST(Memory, ALoadSeesTheStoresBeforeIt) {
    on_machines([](const Target& target) {
        const Function<int(int*, int)> add_up(
            [](const Pointer<int>& p, const Number<int>& times) {
                const Number<int> before = p[0];
                loop(0, times, [&](const Index&) { v_store(p, v_load(p) + v_setall_s32(p[0])); });
                when(times > 2, [&] { store(p, p[0] + 1); });
                return p[0] - before;
            },
            target);
        for (int times = 0; times < 5; ++times) {
            std::vector<int> values(16, 3);
            EXPECT_EQ(add_up(values.data(), times), (3 << times) - 3 + (times > 2 ? 1 : 0));
        }
    });
}

}  // namespace
}  // namespace mh::test
