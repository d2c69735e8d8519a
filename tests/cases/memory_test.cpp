// Buffers that are huge, or that overlap.
#include <sys/mman.h>

#include "support/agreement.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

/// Zeros that take no memory until they are written.
class SparseBytes {
public:
    explicit SparseBytes(size_t size)
        : size_(size),
          data_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {}
    ~SparseBytes() {
        if (is_mapped()) munmap(data_, size_);
    }
    SparseBytes(const SparseBytes&) = delete;
    SparseBytes& operator=(const SparseBytes&) = delete;

    bool is_mapped() const { return data_ != MAP_FAILED; }
    Buffer<uint8_t> rows(int width, int height, int step) const {
        const RawDimension shape[] = {{0, width, 1}, {0, height, step}};
        return {static_cast<uint8_t*>(data_), 2, shape};
    }

private:
    size_t size_;
    void* data_;
};

constexpr const char* kNoAddressSpace = "this process may not reserve gigabytes of address space";

TEST(HugeBuffers, RowsMayLieGigabytesApart) {
    constexpr int kStep = 3 << 29;
    constexpr int kWidth = 37;
    const SparseBytes source(size_t{2} * kStep + kWidth);
    const SparseBytes destination(size_t{2} * kStep + kWidth);
    if (!source.is_mapped() || !destination.is_mapped()) GTEST_SKIP() << kNoAddressSpace;
    const Buffer<uint8_t> input = source.rows(kWidth, 3, kStep);
    const Buffer<uint8_t> output = destination.rows(kWidth, 3, kStep);
    for (int i = 0; i < 3 * kWidth; ++i) input(i % kWidth, i / kWidth) = i;

    const Var x("x");
    const Var y("y");
    for (const Var& along : {x, y}) {
        Func flipped("flipped");
        flipped(x, y) = input(x, 2 - y) + 1;
        flipped.vectorize(along, 16);
        for (const std::string& target : targets()) {
            for (int i = 0; i < 3 * kWidth; ++i) output(i % kWidth, i / kWidth) = 0;
            flipped.realize(output, Target(target));
            for (int i = 0; i < 3 * kWidth; ++i) {
                ASSERT_EQ(output(i % kWidth, 2 - i / kWidth), i + 1) << target << ", along " << along.name();
            }
        }
    }
}

TEST(HugeBuffers, EveryPartOf50000By50000IsReached) {
    constexpr int kSide = 50000;
    constexpr int kSamples = 51;
    constexpr int kSpacing = 999;
    const SparseBytes memory(size_t{kSide} * kSide);
    if (!memory.is_mapped()) GTEST_SKIP() << kNoAddressSpace;
    const Buffer<uint8_t> image = memory.rows(kSide, kSide, kSide);
    Words places;
    Words values;
    for (int i = 0; i < kSamples; ++i) {
        const int place = kSide - 1 - i * kSpacing;
        image(place, place) = i + 1;
        places.push_back(place);
        values.push_back(i + 1);
    }
    const GuardedArray table = GuardedArray::of(Int(32), places);

    const Var x("x");
    const Expr strided = kSide - 1 - x * kSpacing;
    const Expr gathered = clamp(table.buffer()(x), 0, kSide - 1);
    for (const Expr& place : {strided, gathered}) {
        Func diagonal("diagonal");
        diagonal(x) = image(place, place);
        diagonal.vectorize(x, 16);
        EXPECT_TRUE(all_give(GuardedArray::of(UInt(8), values), diagonal, to_string(place)));
    }

    const Var y("y");
    Func corner("corner");
    corner(x, y) = image(x, y) + image(x + 1, y + 1) * 2;
    corner.vectorize(x, 32);
    GuardedArray expected(UInt(8), {{kSide - 41, 40, 1}, {kSide - 3, 2, 40}});
    for (size_t i = 0; i < expected.size(); ++i) expected.set(i, i + 1 == expected.size() ? 2 : 0);
    EXPECT_TRUE(all_give(expected, corner));
}

TEST(OverlappingBuffers, ElevenZerosPlusOneAreOnes) {
    const Var x("x");
    for (const std::string& target : targets()) {
        const GuardedArray row = GuardedArray::of(Int(32), Words(11, 0));
        Func f("f");
        f(x) = row.buffer()(x) + 1;
        f.vectorize(x, 8).realize(row.buffer(), Target(target));
        EXPECT_EQ(row.words(), Words(11, 1)) << target;
    }
}

TEST(OverlappingBuffers, AStencilGivesWhatASeparateOutputWould) {
    constexpr int kWidth = 40;
    constexpr int kHeight = 9;
    const Var x("x");
    const Var y("y");
    ImageParam input(UInt(8), 2);
    const Func padded = BoundaryConditions::repeat_edge(input);
    Func stencil("stencil");
    stencil(x, y) = padded(x - 1, y - 1) + padded(x, y) * 3 + padded(x + 1, y + 1) * 5;
    stencil.vectorize(x, 16).parallel(y);

    GuardedArray parent(UInt(8), dense({kWidth + 2, kHeight}));
    const auto region = [&](int left) {
        const RawDimension shape[] = {{0, kWidth, 1}, {0, kHeight, kWidth + 2}};
        return Buffer<>(UInt(8), static_cast<uint8_t*>(parent.data()) + left, 2, shape);
    };
    input.set(region(1));
    for (int left : {0, 1, 2}) {
        parent.fill_random(1);
        const GuardedArray separate = oracle_result(stencil, dense({kWidth, kHeight}));
        Words expected = parent.words();
        for (int i = 0; i < kWidth * kHeight; ++i)
            expected[i / kWidth * (kWidth + 2) + i % kWidth + left] = separate.get(i);
        for (const std::string& target : targets()) {
            parent.fill_random(1);
            stencil.realize(region(left), Target(target));
            EXPECT_EQ(parent.words(), expected) << target << ", written from column " << left;
        }
    }
}

}  // namespace
}  // namespace mh::test
