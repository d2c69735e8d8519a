// Each boundary condition, from inside to many periods away.
#include "ops/batch.hpp"
#include "ops/elementwise.hpp"

namespace mh::test {
namespace {

using BoundaryConditions::Source;

struct Mode {
    const char* name;
    Func (*extend)(const Source&);
    /// One step nearer to 0, ..., extent - 1, for an `x` outside; null for the constant.
    int (*fold)(int x, int extent);
};

constexpr int kOutside = 77;

const Mode kModes[] = {
    {"repeat_edge", BoundaryConditions::repeat_edge, [](int x, int extent) { return x < 0 ? 0 : extent - 1; }},
    {"repeat_image", BoundaryConditions::repeat_image,
     [](int x, int extent) { return x < 0 ? x + extent : x - extent; }},
    {"mirror_image", BoundaryConditions::mirror_image,
     [](int x, int extent) { return x < 0 ? -1 - x : 2 * extent - 1 - x; }},
    {"mirror_interior", BoundaryConditions::mirror_interior,
     [](int x, int extent) { return extent == 1 ? 0
                                    : x < 0     ? -x
                                                : 2 * extent - 2 - x; }},
    {"constant_exterior",
     [](const Source& source) {
         return BoundaryConditions::constant_exterior(source, cast(source.func.type(), kOutside));
     },
     nullptr},
};

int64_t extended(const Mode& mode, const GuardedArray& row, int x) {
    const Dimension inside = row.shape()[0];
    for (x -= inside.min; x < 0 || x >= inside.extent; x = mode.fold(x, inside.extent)) {
        if (mode.fold == nullptr) return kOutside;
    }
    return row.get(x);
}

class EachBorder : public testing::TestWithParam<size_t> {};

TEST_P(EachBorder, ContinuesRowsOfEveryWidth) {
    const Mode& mode = kModes[GetParam()];
    const Var x("x");
    for (Type type : {UInt(8), Int(16), Int(32), UInt(64)}) {
        for (int lanes : {1, 8, 32, 64}) {
            ImageParam input(type, 1, "input");
            const Func source = mode.extend(input);
            Func stencil("stencil");
            stencil(x) = source(x - 2) + source(x) * 3 + source(x + 1) * 5;
            if (lanes > 1) stencil.vectorize(x, lanes);
            for (int width = 1; width < 280; width += width < 70 ? 1 : 41) {
                const int min = width % 5 - 2;
                const GuardedArray row =
                    GuardedArray::random(type, {{min, width, 1}}, width, width % 2 == 0 ? Guard::After : Guard::Before);
                input.set(row.buffer());
                for (int margin : {0, 75}) {
                    GuardedArray expected(type, {{min - margin, width + 2 * margin, 1}});
                    for (int i = 0; i < width + 2 * margin; ++i) {
                        const auto at = [&](int offset) {
                            return Wide{extended(mode, row, min - margin + i + offset)};
                        };
                        expected.set(i, word_from_wide(type, at(-2) + at(0) * 3 + at(1) * 5));
                    }
                    ASSERT_TRUE(
                        all_give(expected, stencil, concat(mode.name, " of ", width, " ", type, " by ", lanes)));
                }
            }
        }
    }
}

TEST_P(EachBorder, TakesCoordinatesFromData) {
    const Mode& mode = kModes[GetParam()];
    const Columns in({Int(16)});
    for (int width : {1, 2, 3, 16, 100}) {
        const GuardedArray row = GuardedArray::random(Int(32), {{-3, width, 1}}, width);
        EXPECT_TRUE(is_right(concat(mode.name, " of ", width), mode.extend(row.buffer())(cast<int>(in[0])), in,
                             Widths::Several,
                             [&](const int64_t* at) { return extended(mode, row, static_cast<int>(*at)); }));
        finish_batch();
    }
}

INSTANTIATE_TEST_SUITE_P(, EachBorder, testing::Range<size_t>(0, std::size(kModes)),
                         [](const testing::TestParamInfo<size_t>& mode) { return kModes[mode.param].name; });

}  // namespace
}  // namespace mh::test
