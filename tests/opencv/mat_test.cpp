// Kernels on cv::Mat: the two examples that the interface is designed around, and every way of passing a Mat.

#include <numeric>

#include "image/throws.hpp"
#include "opencv/harness.hpp"
#include "runtime/task.hpp"

// Outside namespace mh, as a user's code is.
namespace {

using mh::test::noise;
using mh::test::same_pixels;
using mh::test::throws;

auto make_edges() {
    mh::Kernel edges([](mh::Image bgr, mh::Param<int> level) {
        mh::Image g = GaussianBlur(cvtColor(bgr, cv::COLOR_BGR2GRAY), {5, 5}, 0);
        mh::Image m = convertScaleAbs(Sobel(g, CV_16S, 1, 0)) + convertScaleAbs(Sobel(g, CV_16S, 0, 1));
        return threshold(m, level, 255, cv::THRESH_BINARY);
    });
    return edges;
}

cv::Mat opencv_edges(const cv::Mat& bgr, int level) {
    cv::Mat gray, smooth, dx, dy, mask;
    cv::cvtColor(bgr, gray, cv::COLOR_BGR2GRAY);
    cv::GaussianBlur(gray, smooth, {5, 5}, 0);
    cv::Sobel(smooth, dx, CV_16S, 1, 0);
    cv::Sobel(smooth, dy, CV_16S, 0, 1);
    cv::convertScaleAbs(dx, dx);
    cv::convertScaleAbs(dy, dy);
    cv::threshold(dx + dy, mask, level, 255, cv::THRESH_BINARY);
    return mask;
}

bool is_interpreted() { return !mh::get_target_from_environment().has_feature(mh::Target::SSE41); }

TEST(Edges, EqualsOpenCvAtEverySizeWithOneCompilation) {
    const auto edges = make_edges();
    const cv::Mat source = noise({70, 70}, CV_8UC3);
    const int step = is_interpreted() ? 23 : 1;
    for (int height = 1; height <= 70; height += height < 4 ? 1 : step) {
        for (int width = 1; width <= 70; width += width < 4 ? 1 : step) {
            const cv::Mat frame = source(cv::Rect(0, 0, width, height)).clone();
            const int level = 20 + width + height;
            ASSERT_TRUE(same_pixels(edges(frame, level), opencv_edges(frame, level)));
        }
    }
    EXPECT_EQ(edges.compile_count(), 1);
}

TEST(Edges, EqualsOpenCvOnRegionsWithTheSameCode) {
    const auto edges = make_edges();
    const cv::Mat frame = noise({150, 40}, CV_8UC3);
    cv::Mat mask = edges(frame, 60);
    for (const cv::Rect roi :
         {cv::Rect(0, 0, 9, 9), {3, 5, 140, 20}, {149, 39, 1, 1}, {85, 0, 65, 40}, {0, 7, 150, 2}}) {
        edges.into(mask)(frame(roi), 80);
        EXPECT_TRUE(same_pixels(mask, opencv_edges(frame(roi), 80))) << roi;
    }
    EXPECT_EQ(edges.compile_count(), 1);
}

TEST(Edges, EqualsOpenCvOnAnyNumberOfThreads) {
    const auto edges = make_edges();
    const cv::Mat frame = noise(is_interpreted() ? cv::Size(67, 61) : cv::Size(1283, 721), CV_8UC3);
    const int usual = mh::runtime::thread_count();
    for (const int threads : {1, 2, 7}) {
        mh::runtime::set_thread_count(threads);
        EXPECT_TRUE(same_pixels(edges(frame, 60), opencv_edges(frame, 60))) << threads;
    }
    mh::runtime::set_thread_count(usual);
}

TEST(Edges, RunsOnANamedTargetAndExplainsItself) {
    const auto edges = make_edges();
    const cv::Mat frame = noise({20, 10}, CV_8UC3);
    const cv::Mat back = edges.on("oracle")(frame, 60);
    EXPECT_TRUE(same_pixels(back, opencv_edges(frame, 60)));
    EXPECT_FALSE(edges.explain(frame, 60).empty());
}

template <typename T>
cv::Mat sharpen_by_loops(const cv::Mat& src, float amount) {
    // As in C++, except that signed overflow wraps.
    using Sum = std::conditional_t<std::is_integral_v<T>, int64_t, T>;
    using Promoted = decltype(+T());
    cv::Mat dst(src.size(), src.type());
    for (int y = 0; y < src.rows; ++y) {
        for (int i = 0; i < src.cols * src.channels(); ++i) {
            const auto s = [&](int dx, int dy) -> Sum {
                const int x = std::clamp(i / src.channels() + dx, 0, src.cols - 1);
                return src.ptr<T>(std::clamp(y + dy, 0, src.rows - 1))[x * src.channels() + i % src.channels()];
            };
            const auto detail = static_cast<Promoted>(4 * s(0, 0) - s(-1, 0) - s(1, 0) - s(0, -1) - s(0, 1));
            const double value = static_cast<Promoted>(s(0, 0)) + amount * detail;
            const double lowest = std::numeric_limits<T>::lowest(), highest = std::numeric_limits<T>::max();
            dst.ptr<T>(y)[i] = cv::saturate_cast<T>(std::clamp(value, lowest, highest));
        }
    }
    return dst;
}

TEST(Sharpen, EqualsPlainLoopsAtEveryDepthAndChannelCount) {
    mh::Kernel sharpen([](mh::Image src, mh::Param<float> amount) {
        mh::Image s = src.border(cv::BORDER_REPLICATE);
        return per_pixel(src.size(), [&](mh::Expr x, mh::Expr y) {
            mh::Pixel detail = 4 * s(x, y) - s(x - 1, y) - s(x + 1, y) - s(x, y - 1) - s(x, y + 1);
            return saturate_cast(src.depth(), s(x, y) + amount * detail);
        });
    });
    cv::Mat (*const by_loops[])(const cv::Mat&, float) = {
        sharpen_by_loops<uint8_t>, sharpen_by_loops<int8_t>, sharpen_by_loops<uint16_t>, sharpen_by_loops<int16_t>,
        sharpen_by_loops<int32_t>, sharpen_by_loops<float>,  sharpen_by_loops<double>};
    for (const int depth : mh::test::kDepths) {
        for (int channels = 1; channels <= 4; ++channels) {
            for (const cv::Size size : {cv::Size(1, 1), {2, 5}, {67, 6}}) {
                cv::Mat photo = noise(size, CV_MAKETYPE(depth, channels));
                const cv::Mat expected = by_loops[depth](photo, 0.75);
                EXPECT_TRUE(same_pixels(sharpen(photo, 0.75), expected)) << depth;
                const void* memory = photo.data;
                sharpen.into(photo)(photo, 0.75);
                EXPECT_TRUE(same_pixels(photo, expected)) << depth << " in place";
                EXPECT_EQ(photo.data, memory);
            }
        }
    }
}

auto make_copy() {
    return mh::Kernel([](mh::Image src) { return src; });
}

TEST(Mat, EveryBorderEqualsCopyMakeBorder) {
    const cv::Scalar value(7, 300, -2);
    for (const int rule : mh::test::kBorders) {
        for (const int border : {rule, rule | cv::BORDER_ISOLATED}) {
            const auto ours = [&](const mh::test::Images& in) {
                const mh::Image s = in[0].border(border, value);
                return mh::per_pixel({s.cols() + 7, s.rows() + 5},
                                     [&](mh::Expr x, mh::Expr y) { return s(x - 3, y - 1); });
            };
            // copyMakeBorder would extrapolate from only as much of the parent as it copies.
            const auto theirs = [&](const mh::test::Mats& in, cv::Mat& out) {
                cv::Mat whole = in[0];
                cv::Size size;
                cv::Point origin;
                if (border == rule) whole.locateROI(size, origin);
                if (border == rule) whole.adjustROI(100, 100, 200, 200);
                cv::copyMakeBorder(whole, out, 1, 4, 3, 4, rule | cv::BORDER_ISOLATED, value);
                out = out(cv::Rect(origin, in[0].size() + cv::Size(7, 5)));
            };
            EXPECT_TRUE(mh::test::matches_opencv({{CV_8UC3}, ours, theirs})) << border;
        }
    }
}

TEST(Mat, CopyingBetweenRegionsLeavesTheParentsAlone) {
    const cv::Mat from = noise({11, 9}, CV_8UC3, 1);
    cv::Mat to = noise({13, 8}, CV_8UC3, 2), expected = to.clone();
    const cv::Rect source(2, 3, 5, 4), target(7, 1, 5, 4);
    from(source).copyTo(expected(target));
    make_copy().into(to(target))(from(source));
    EXPECT_TRUE(same_pixels(to, expected));
    EXPECT_TRUE(same_pixels(from, noise({11, 9}, CV_8UC3, 1)));
}

TEST(Mat, OverlappingRegionsGiveWhatASeparateOutputWould) {
    const mh::Kernel sobel([](mh::Image src) { return Sobel(src, -1, 1, 1); });
    const cv::Rect source(2, 2, 70, 6);
    for (const cv::Point shift : {cv::Point(1, 0), {-1, 0}, {0, 1}, {0, -1}, {0, 0}}) {
        cv::Mat parent = noise({75, 10}, CV_8U), expected = parent.clone();
        sobel(parent(source)).copyTo(expected(source + shift));
        sobel.into(parent(source + shift))(parent(source));
        EXPECT_TRUE(same_pixels(parent, expected)) << shift;
    }
}

TEST(Mat, AnElementwiseKernelInPlaceAppliesOnce) {
    cv::Mat row = cv::Mat::zeros(1, 11, CV_8U);
    mh::Kernel([](mh::Image src) { return src + 1; }).into(row)(row);
    EXPECT_TRUE(same_pixels(row, cv::Mat::ones(1, 11, CV_8U)));
}

TEST(Mat, AnOutputThatIsTheInputCanGrow) {
    const mh::Kernel enlarge([](mh::Image src) {
        return mh::per_pixel({2 * src.cols(), 2 * src.rows()},
                             [&](mh::Expr x, mh::Expr y) { return src(x / 2, y / 2); });
    });
    cv::Mat image = noise({40, 30}, CV_8UC3), expected;
    cv::resize(image, expected, {}, 2, 2, cv::INTER_NEAREST);
    enlarge.into(image)(image);
    EXPECT_TRUE(same_pixels(image, expected));
}

TEST(Mat, AnOutputIsReusedWhereItFitsAndReplacedWhereItDoesNot) {
    const auto copy = make_copy();
    const cv::Mat src = noise({6, 4}, CV_16UC2);
    cv::Mat fitting(4, 6, CV_16UC2), other_type(4, 6, CV_8U, cv::Scalar(5)), cube(std::vector<int>{2, 3, 4}, CV_8U);
    const cv::Mat fitting_before = fitting, other_before = other_type;
    for (cv::Mat* output : {&fitting, &other_type, &cube}) {
        copy.into (*output)(src);
        EXPECT_TRUE(same_pixels(*output, src));
    }
    EXPECT_EQ(fitting.data, fitting_before.data);
    EXPECT_EQ(cv::countNonZero(other_before != 5), 0);
}

TEST(Mat, AnOutputThatCannotBeReplacedIsAnErrorAndNothingIsWritten) {
    const mh::Kernel twice([](mh::Image src) { return std::tuple(src, src); });
    const cv::Mat src = noise({6, 4}, CV_8U), cube(std::vector<int>{2, 3, 4}, CV_8U);
    cv::Mat good = cv::Mat::zeros(4, 6, CV_8U), empty;
    cv::Mat_<float> floats;
    EXPECT_TRUE(throws([&] { twice.into(good, floats)(src); }, "result 2 is 6x4 CV_8UC1, but its output is empty"));
    EXPECT_TRUE(
        throws([&] { twice.into(empty, good.row(0))(src); }, "its output is 6x1 CV_8UC1 and cannot be reallocated"));
    EXPECT_TRUE(throws([&] { twice.into(good, cube)(src); }, "its output is an array of 3 dimension(s)"));
    EXPECT_EQ(cv::countNonZero(good), 0);
    EXPECT_TRUE(empty.empty());
}

TEST(Mat, BadInputsAreErrors) {
    const auto copy = make_copy();
    EXPECT_TRUE(throws([&] { copy(cv::Mat()); }, "argument 1 is an empty image"));
    EXPECT_TRUE(throws([&] { copy(cv::Mat(0, 5, CV_8U)); }, "argument 1 is an empty image"));
    EXPECT_TRUE(throws([&] { copy(cv::Mat(std::vector<int>{2, 3, 4}, CV_8U)); }, "argument 1 has 3 dimension(s)"));
}

TEST(Mat, HalfFloatsConvertAsInOpenCv) {
    cv::Mat halves(256, 256, CV_16F), floats, expected;
    std::iota(halves.ptr<uint16_t>(), halves.ptr<uint16_t>() + halves.total(), 0);
    halves.convertTo(floats, CV_32F);
    const auto convert = [](int depth, const cv::Mat& src) {
        return mh::Kernel([&](mh::Image image) {
            return per_pixel(image.size(), [&](mh::Expr x, mh::Expr y) { return saturate_cast(depth, image(x, y)); });
        })(src);
    };
    EXPECT_TRUE(same_pixels(convert(CV_32F, halves), floats));
    // Between them, these reach ties, the subnormals and the overflow to infinity.
    for (const double scale : {1.0, 1 + 0x1p-11, 0.75, 1.0003}) {
        const cv::Mat scaled = floats * scale;
        scaled.convertTo(expected, CV_16F);
        EXPECT_TRUE(same_pixels(convert(CV_16F, scaled), expected)) << scale;
    }
}

TEST(Mat, HalfFloatsKeepTheirDepthThroughBordersAndOperators) {
    const mh::Kernel kernel([](mh::Image src) {
        const mh::Image s = src.border(cv::BORDER_CONSTANT, 0.5);
        return per_pixel(src.size(), [&](mh::Expr x, mh::Expr y) { return s(x - 1, y); }) + 1;
    });
    cv::Mat src, expected;
    cv::Mat(cv::Matx13f(2, 2048, 7)).convertTo(src, CV_16F);
    cv::Mat(cv::Matx13f(1.5, 3, 2048)).convertTo(expected, CV_16F);
    EXPECT_TRUE(same_pixels(kernel(src), expected));
}

TEST(Mat, TakesAnyStepChannelCountAndKindOfMat) {
    const auto copy = make_copy();
    const cv::Mat memory = noise({100, 1}, CV_16S);
    const cv::Mat padded(3, 4, CV_16SC2, memory.data, 22), many = noise({5, 3}, CV_8UC(37));
    EXPECT_TRUE(same_pixels(copy(padded), padded));
    EXPECT_TRUE(same_pixels(copy(many), many));
    EXPECT_TRUE(same_pixels(copy(cv::Mat::eye(3, 4, CV_32F)), cv::Mat::eye(3, 4, CV_32F)));
    const cv::Mat column(std::vector<int>{1, 2, 3}, true);
    EXPECT_EQ(std::vector<int>(copy(column)), (std::vector<int>{1, 2, 3}));
    const cv::Mat_<cv::Vec3b> typed = noise({5, 3}, CV_8UC3);
    cv::Mat_<cv::Vec3b> typed_result;
    copy.into(typed_result)(typed);
    EXPECT_TRUE(same_pixels(typed_result, typed));
}

}  // namespace
