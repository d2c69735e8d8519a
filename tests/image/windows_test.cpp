// Results that are computed window by window, from just what the compiler asks for, equal those of one whole call.
#include <cstring>

#include "image/calls.hpp"
#include "image/throws.hpp"
#include "minihalide/imgproc.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

using Unary = Kernel<Image(Image)>;

/// The shape and margins of a rectangle of an image.
ImageView place(const ImageShape& whole, int x, int y, int width, int height) {
    ImageView view;
    view.shape = {width, height, whole.channels, whole.depth};
    view.left = x;
    view.top = y;
    view.right = whole.width - x - width;
    view.bottom = whole.height - y - height;
    return view;
}

/// A rectangle of an image, in memory that holds nothing else.
struct Window {
    Window(const ImageView& where, Type type, Guard guard = Guard::After)
        : picture{{type, interleaved(where.shape.width, where.shape.height, where.shape.channels), guard}},
          view(picture.view()) {
        std::tie(view.left, view.top, view.right, view.bottom) =
            std::tie(where.left, where.top, where.right, where.bottom);
    }

    /// Copies its part of an image whose rows are dense.
    Window& fill_from(const ImageView& whole) {
        const char* first = static_cast<const char*>(whole.data) + view.left * view.pixel_step;
        for (int y = 0; y < view.shape.height; ++y) {
            std::memcpy(static_cast<char*>(picture.array.data()) + y * view.row_step,
                        first + (view.top + y) * whole.row_step, view.row_step);
        }
        return *this;
    }

    Picture picture;
    ImageView view;
};

ImageView read_for(const DynamicKernel& kernel, const ImageView& any_window, const ImageView& result) {
    const Argument argument(any_window), *arguments[] = {&argument};
    return kernel.windows_read(arguments, 1, {result})[0];
}

void compute(const DynamicKernel& kernel, const ImageView& input, const ImageView& result) {
    const Argument argument(input), *arguments[] = {&argument};
    kernel.call_in_windows(arguments, 1, {result});
}

void expect_same_in_tiles(const Unary& kernel, const Picture& input, const std::string& what) {
    const Buffer<> reference = kernel(input.array.buffer());
    const ImageView whole = Argument(reference).view;
    const int width = whole.shape.width, height = whole.shape.height;
    for (const std::string& target : targets()) {
        const DynamicKernel on_target = kernel.DynamicKernel::on(Target(poisoned(target)));
        int count = 0;
        for (int y = 0, rows = 1; y < height; y += rows, rows = rows * 3 + 2) {
            for (int x = 0, columns = 1 + y % 3; x < width; x += columns, columns = columns * 7 + 2) {
                SCOPED_TRACE(concat(what, " on ", target, " at ", x, ", ", y));
                const ImageView tile =
                    place(whole.shape, x, y, std::min(columns, width - x), std::min(rows, height - y));
                const Guard guard = count++ % 2 == 0 ? Guard::After : Guard::Before;
                const Window result(tile, reference.type(), guard);
                Window source(read_for(on_target, input.view(), result.view), UInt(8), guard);
                compute(on_target, source.fill_from(input.view()).view, result.view);
                const GuardedArray expected = Window(tile, reference.type(), guard).fill_from(whole).picture.array;
                ASSERT_EQ(result.picture.array.compare_with(expected).text, "");
            }
        }
    }
}

void expect_same_in_tiles(const Unary& kernel, int channels, const std::string& what) {
    expect_same_in_tiles(kernel, random_picture(UInt(8), 150, 38, channels), what);
    expect_same_in_tiles(kernel, random_picture(UInt(8), 13, 9, channels), what + ", small");
}

TEST(Windows, BordersApplyOnlyAtTheEdgesOfTheImage) {
    for (const int border : kBorderTypes) {
        const auto shifted = [border](const Image& image) {
            const Image s = image.border(border, 7);
            return per_pixel(s.size(),
                             [&](Expr x, Expr y) { return cast<uint8_t>(s(x - 2, y + 1) * 3 + s(x + 3, y - 2)); });
        };
        expect_same_in_tiles(Unary([&](Image src) { return shifted(shifted(src)); }), 1, concat("border ", border));
    }
}

TEST(Windows, FiltersAndChangesOfGeometryAreRight) {
    expect_same_in_tiles(Unary([](Image src) { return src; }), 3, "identity");
    expect_same_in_tiles(Unary([](Image src) {
                             return Sobel(GaussianBlur(src, {7, 7}, 0), DEPTH_16S, 1, 0);
                         }),
                         3, "edges");
    expect_same_in_tiles(Unary([](Image src) { return blur(src, {21, 21}); }), 1, "box");
    expect_same_in_tiles(Unary([](Image src) { return pyrUp(pyrDown(src)); }), 1, "pyramid");
    expect_same_in_tiles(Unary([](Image src) { return resize(src, {201, 17}); }), 3, "resize");
    expect_same_in_tiles(Unary([](Image src) { return hconcat(flip(src, -1), src); }), 1, "mirror");
    expect_same_in_tiles(Unary([](Image src) { return transpose(src); }), 1, "transpose");
}

TEST(Windows, ReductionsScansAndGathersAreRight) {
    expect_same_in_tiles(Unary([](Image src) { return equalizeHist(src); }), 1, "histogram");
    expect_same_in_tiles(Unary([](Image src) { return integral(src); }), 1, "integral");
    const Unary displaced([](Image src) {
        return per_pixel(src.size(), [&](Expr x, Expr y) { return src(x + src(x, y)[0] % 4, y - src(x, y)[1] % 2); });
    });
    expect_same_in_tiles(displaced, 3, "displaced");
}

TEST(Windows, LoopsAreRight) {
    const Unary run_length([](Image src) {
        Image dst = Image::zeros(src.size(), DEPTH_32S);
        MH_PARALLEL_FOR (y, 0, src.rows())
            MH_FOR (x, 0, src.cols()) {
                dst(x, y) = select(src(x, y) > src(x - 1, y + 1), dst(x - 1, y) + 1, 1);
            }
        return dst;
    });
    expect_same_in_tiles(run_length, 1, "stores");
    const Unary free_path([](Image walls) {
        return per_pixel(walls.size(), [&](Expr x, Expr y) {
            Local<int> n = 0;
            MH_WHILE (n<9 && walls(x + n, y)> 30) n += 1;
            MH_FOR (i, -2, 3) n += walls(x, y + i);
            return n;
        });
    });
    expect_same_in_tiles(free_path, 1, "values");
}

TEST(Windows, AHugeImageIsReadOnlyAroundTheResult) {
    const Unary kernel([](Image src) { return GaussianBlur(src, {5, 3}, 0); });
    const ImageShape huge{1'000'000'000, 900'000'000, 1, DEPTH_8U};
    const Window pixel(place(huge, 0, 0, 1, 1), UInt(8));
    const Window result(place(huge, 800'000'000, 0, 40, 30), UInt(8));
    Window source(read_for(kernel, pixel.view, result.view), UInt(8));
    EXPECT_EQ(std::tuple(source.view.left, source.view.top, source.view.shape.width, source.view.shape.height),
              std::tuple(799'999'998, 0, 44, 31));
    std::memset(source.picture.array.data(), 9, source.picture.array.size());
    compute(kernel, source.view, result.view);
    EXPECT_THAT(result.picture.array.words(), testing::Each(9));
}

TEST(Windows, AResizeReadsOnlyAroundTheResult) {
    const Window pixel(place({100'000, 100'000, 1, DEPTH_8U}, 0, 0, 1, 1), UInt(8));
    for (const int interpolation : {INTER_NEAREST, INTER_LINEAR, INTER_CUBIC, INTER_AREA, INTER_LINEAR_EXACT}) {
        for (const int side : {30'000, 50'000, 170'000}) {
            const Unary kernel([&](Image src) { return resize(src, {side, side}, 0, 0, interpolation); });
            const Window result(place({side, side, 1, DEPTH_8U}, 20'000, 10'000, 100, 100), UInt(8));
            const ImageShape read = read_for(kernel, pixel.view, result.view).shape;
            EXPECT_LE(std::max(read.width, read.height), 100 * 100'000 / side + 8) << interpolation << " to " << side;
        }
    }
}

TEST(Windows, WrongWindowsAreErrorsAndNothingIsWritten) {
    const Unary kernel([](Image src) { return blur(src, {3, 3}); });
    const ImageShape shape{100, 100, 1, DEPTH_8U};
    const Window result(place(shape, 10, 10, 8, 8), UInt(8));
    const auto refuses = [&](const ImageView& input, const ImageView& output, const std::string& text) {
        return throws([&] { compute(kernel, Window(input, UInt(8)).view, output); }, text);
    };
    for (const ImageView& small : {place(shape, 10, 9, 9, 10), place(shape, 9, 10, 10, 9), place(shape, 9, 9, 9, 10),
                                   place(shape, 9, 9, 10, 9)}) {
        EXPECT_TRUE(refuses(small, result.view, "argument 1 is read over 10x10 at (9, 9)"));
    }
    EXPECT_TRUE(refuses(place({100, 99, 1, DEPTH_8U}, 0, 0, 50, 50), result.view, "is a window on 100x100"));
    EXPECT_TRUE(refuses(place(shape, -1, 0, 50, 50), result.view, "is not part of an image"));
    ImageView outside = result.view;
    outside.left += 90;
    outside.right -= 90;
    EXPECT_TRUE(refuses(place(shape, 0, 0, 100, 100), outside, "is not part of an image"));
    EXPECT_TRUE(result.picture.array.is_clear());
}

}  // namespace
}  // namespace mh::test
