// An output that holds the channels of an Image one below the other is where that Image is stored.
#include "image/calls.hpp"

namespace mh::test {
namespace {

Image brightened(const Image& src) {
    return per_pixel(src.size(), [&](const Expr& x, const Expr& y) { return src(x, y) * 2 + src(x + 1, y); });
}

Image planes_of(const Image& image) {
    const Expr rows = image.rows();
    return per_pixel({image.cols(), image.channels() * rows},
                     [&](const Expr& x, const Expr& y) { return image(x, y % rows)[y / rows]; });
}

TEST(Planes, AreWrittenInOnePassToAnyLayout) {
    const Kernel kernel([](const Image& src) { return planes_of(brightened(src)); });
    for (const int channels : {1, 2, 3, 4}) {
        for (const auto& [width, height] : {std::pair(1, 1), {70, 5}}) {
            const Picture src = random_picture(UInt(8), width, height, channels);
            const int rows = channels * height;
            const Picture outputs[] = {
                blank_picture(Int(32), width, rows),
                blank_picture(Int(32), width, rows, 1, 5),
                {blank_picture(Int(32), width + 3, rows + 3).array, 1, 2, 2, 1},
                {{Int(32), with_layout(dense({width, rows, 1}), {{}, 1, 0, 2}), Guard::Before}},
                {{Int(32), with_layout(dense({width, rows, 1}), {{1, 0, 2}})}},
            };
            for (const Picture& output : outputs) ASSERT_TRUE(targets_match_oracle(kernel, {{src}, {output}}));
        }
    }
    const Call call{{random_picture(UInt(8), 70, 5, 3)}, {}};
    EXPECT_THAT(call.explain(kernel, "interpreter"), testing::Not(testing::HasSubstr("allocate")));
}

TEST(Planes, AreTakenFromAnArgumentOrItsRegion) {
    for (const int border : {int{BORDER_DEFAULT}, BORDER_DEFAULT | BORDER_ISOLATED}) {
        const Kernel kernel([=](const Image& src) { return planes_of(src.border(border)); });
        const Picture whole = random_picture(UInt(8), 70, 5, 3);
        ASSERT_TRUE(targets_match_oracle(kernel, {{whole}, {blank_picture(UInt(8), 70, 15)}}));
        ASSERT_TRUE(targets_match_oracle(kernel, {{{whole.array, 2, 1, 1, 2}}, {blank_picture(UInt(8), 67, 6)}}));
    }
}

TEST(Planes, KeepTheTypeOfAnImageWhoseValuesAreSmall) {
    const Kernel kernel([](const Image& src) {
        return planes_of(per_pixel({33, 2}, [&](const Expr& x, const Expr& y) { return src(x, y) & 1; }));
    });
    EXPECT_TRUE(targets_match_oracle(kernel, {{random_picture(UInt(8), 9, 4, 3)}, {blank_picture(Int(32), 33, 6)}}));
}

TEST(Planes, AreNotMistakenForOtherArrangements) {
    using Read = std::function<Pixel(const Image&, const Expr& x, const Expr& y, const Expr& rows)>;
    const Read stacked = [](auto& image, auto& x, auto& y, auto& rows) { return image(x, y % rows)[y / rows]; };
    const struct {
        const char* name;
        Read read;
        int more_columns = 0, planes = 3, more_rows = 0;
    } cases[] = {
        {"wider", stacked, 2},
        {"narrower", stacked, -2},
        {"two planes", stacked, 0, 2},
        {"four planes", stacked, 0, 4},
        {"a row less", stacked, 0, 3, -1},
        {"shifted", [](auto& image, auto& x, auto& y, auto& rows) { return image(x + 1, y % rows)[y / rows]; }},
        {"reversed", [](auto& image, auto& x, auto& y, auto& rows) { return image(x, y % rows)[2 - y / rows]; }},
        {"swapped", [](auto& image, auto& x, auto& y, auto& rows) { return image(x, y / rows)[y % rows]; }},
        {"interlaced", [](auto& image, auto& x, auto& y, auto&) { return image(x, y / 3)[y % 3]; }},
        {"shorter", [](auto& image, auto& x, auto& y, auto& rows) { return image(x, y % (rows - 1))[y / rows]; }},
        {"by column", [](auto& image, auto& x, auto& y, auto& rows) { return image(x, y % rows)[x / rows]; }},
    };
    for (const auto& each : cases) {
        const Kernel kernel([&](const Image& src) {
            const Image image = brightened(src);
            const Expr rows = image.rows(), height = each.planes * rows;
            return per_pixel({each.more_columns == 0 ? image.cols() : image.cols() + each.more_columns,
                              each.more_rows == 0 ? height : height + each.more_rows},
                             [&](const Expr& x, const Expr& y) { return each.read(image, x, y, rows); });
        });
        const Picture output = blank_picture(Int(32), 21 + each.more_columns, 4 * each.planes + each.more_rows);
        EXPECT_TRUE(targets_match_oracle(kernel, {{random_picture(UInt(8), 21, 4, 3)}, {output}}, each.name));
    }
}

TEST(Planes, ShareTheirImageWithOtherOutputs) {
    const Picture src = random_picture(UInt(8), 70, 5, 3);
    const Picture planes = blank_picture(Int(32), 70, 15, 1, 2), pixels = blank_picture(Int(32), 70, 5, 3);
    const struct {
        const char* name;
        std::function<Image(const Image& image, const Image& planes)> make;
        Picture output;
    } cases[] = {
        {"the image", [](const Image& image, const Image&) { return image; }, pixels},
        {"a stencil", [](const Image& image, const Image&) { return brightened(image); }, pixels},
        {"the same planes", [](const Image&, const Image& first) { return first; }, planes},
        {"planes again", [](const Image& image, const Image&) { return planes_of(image); }, planes},
        {"planes of planes", [](const Image&, const Image& first) { return planes_of(first); }, planes},
        {"a stencil of planes", [](const Image&, const Image& first) { return brightened(first); }, planes},
    };
    for (const auto& each : cases) {
        for (const bool planes_first : {true, false}) {
            const Kernel kernel([&](const Image& input) {
                const Image image = brightened(input), stacked = planes_of(image), other = each.make(image, stacked);
                return planes_first ? std::tuple(stacked, other) : std::tuple(other, stacked);
            });
            Call call{{src}, {planes, each.output}};
            if (!planes_first) std::swap(call.outputs[0], call.outputs[1]);
            EXPECT_TRUE(targets_match_oracle(kernel, call, each.name));
        }
    }
}

}  // namespace
}  // namespace mh::test
