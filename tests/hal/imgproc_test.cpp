#include "trial.hpp"

namespace mh::test {
namespace {

#define MH_PLACE(x) (x).whole.width, (x).whole.height, (x).origin.x, (x).origin.y

int filter_hook(Arrays& x, const cv::Mat& kernel, cv::Point anchor, double delta, int border) {
    cvhalFilter2D* context = nullptr;
    if (const int status = cv_hal_filterInit(&context, kernel.data, kernel.step, kernel.type(), kernel.cols,
                                             kernel.rows, x.a.cols, x.a.rows, x.a.type(), x.dst.type(), border, delta,
                                             anchor.x, anchor.y, x.a.isSubmatrix(), x.a.data == x.dst.data))
        return status;
    const int status = cv_hal_filter(context, MH_IMAGES(x), MH_PLACE(x));
    return status | cv_hal_filterFree(context);
}

int separable_hook(Arrays& x, const cv::Mat& across, const cv::Mat& down, double delta, int border) {
    cvhalFilter2D* context = nullptr;
    if (const int status = cv_hal_sepFilterInit(&context, x.a.type(), x.dst.type(), across.type(), across.data,
                                                across.cols, down.data, down.cols, -1, -1, delta, border))
        return status;
    const int status = cv_hal_sepFilter(context, MH_IMAGES(x), MH_PLACE(x));
    return status | cv_hal_sepFilterFree(context);
}

int morph_hook(Arrays& x, int operation, const cv::Mat& shape, cv::Point anchor, int iterations, int border,
               const cv::Scalar& outside) {
    cvhalFilter2D* context = nullptr;
    if (const int status =
            cv_hal_morphInit(&context, operation, x.a.type(), x.dst.type(), x.a.cols, x.a.rows, shape.type(),
                             shape.data, shape.step, shape.cols, shape.rows, anchor.x, anchor.y, border, outside.val,
                             iterations, x.a.isSubmatrix(), x.a.data == x.dst.data))
        return status;
    const int status = cv_hal_morph(context, MH_IMAGES(x), MH_PLACE(x), MH_PLACE(x));
    return status | cv_hal_morphFree(context);
}

cv::Mat matrix(int rows, const std::vector<float>& values) { return cv::Mat(values, true).reshape(1, rows); }

class Border : public testing::TestWithParam<int> {
protected:
    const int border = GetParam();
};
INSTANTIATE_TEST_SUITE_P(Filters, Border,
                         testing::Values(cv::BORDER_CONSTANT, cv::BORDER_REPLICATE, cv::BORDER_REFLECT,
                                         cv::BORDER_REFLECT_101));

TEST_P(Border, BoxesAreExactForSumsAndSmallMeansOfBytes) {
    const struct {
        int type, depth;
        cv::Size size;
        bool normalize;
        Tolerance tolerance;
    } rows[] = {{CV_8UC3, CV_8U, {3, 3}, true, 0},        {CV_8U, CV_8U, {4, 7}, true, 0},
                {CV_8U, CV_8U, {17, 17}, true, 1},        {CV_8U, CV_16S, {15, 15}, false, 0},
                {CV_16S, CV_32F, {5, 2}, false, 0},       {CV_16U, CV_16U, {3, 3}, true, 1},
                {CV_32F, CV_32F, {5, 5}, true, 1e-3},     {CV_32S, CV_32S, {3, 3}, false, kDeclines},
                {CV_16S, CV_8U, {3, 3}, true, kDeclines}, {CV_8U, CV_8U, {1, 2}, true, kDeclines}};
    for (const auto& row : rows) {
        EXPECT_STANDS_IN(row.type, row.tolerance,
                         cv::boxFilter(x.a, x.dst, row.depth, row.size, {-1, 1}, row.normalize, border),
                         cv_hal_boxFilter(MH_IMAGES(x), x.a.depth(), row.depth, x.a.channels(), MH_MARGINS(x),
                                          row.size.width, row.size.height, -1, 1, row.normalize, border));
    }
}

TEST_P(Border, GaussiansAreExactInFixedPoint) {
    for (const int type : {CV_8UC1, CV_8UC3, CV_16UC1}) {
        for (const int side : {3, 5}) {
            EXPECT_STANDS_IN(
                type, 0, cv::GaussianBlur(x.a, x.dst, {side, side}, 0, 0, border | cv::BORDER_ISOLATED),
                cv_hal_gaussianBlurBinomial(MH_IMAGES(x), x.a.depth(), x.a.channels(), 0, 0, 0, 0, side, border));
        }
    }
    for (const int depth : {CV_8U, CV_16S, CV_32F}) {
        EXPECT_STANDS_IN(depth,
                         depth == CV_8U    ? kDeclines
                         : depth == CV_16S ? 1
                                           : 1e-3,
                         cv::GaussianBlur(x.a, x.dst, {7, 0}, 1.3, 0.8, border),
                         cv_hal_gaussianBlur(MH_IMAGES(x), depth, 1, MH_MARGINS(x), 7, 0, 1.3, 0.8, border));
    }
}

TEST_P(Border, DerivativesAreExactWhileAFloatHoldsTheirSums) {
    const struct {
        int type, depth, ksize;
        double scale, delta;
        Tolerance tolerance;
    } rows[] = {{CV_8U, CV_16S, 3, 1, 0, 0},       {CV_8UC3, CV_8U, 1, 1, 128, 0},
                {CV_8U, CV_32F, 7, 0.125, 0.5, 0}, {CV_8U, CV_16S, 5, 3, -7, 0},
                {CV_8U, CV_8U, 3, 0.25, 0, 0},     {CV_16S, CV_16S, 3, 1, 0, 0},
                {CV_8U, CV_16S, 3, 1, 0.5, 1},     {CV_8U, CV_16S, 3, 0.3, 0, 1},
                {CV_32F, CV_32F, 3, 1, 0, 1e-2},   {CV_16U, CV_16U, 3, 1e6, 0, kDeclines},
                {CV_8U, CV_32F, 3, -2, 0, 1e-9}};
    for (const auto& row : rows) {
        SCOPED_TRACE(&row - rows);
        EXPECT_STANDS_IN(row.type, row.tolerance,
                         cv::Sobel(x.a, x.dst, row.depth, 1, 0, row.ksize, row.scale, row.delta, border),
                         cv_hal_sobel(MH_IMAGES(x), x.a.depth(), row.depth, x.a.channels(), MH_MARGINS(x), 1, 0,
                                      row.ksize, row.scale, row.delta, border));
        EXPECT_STANDS_IN(row.type, row.tolerance, cv::Scharr(x.a, x.dst, row.depth, 0, 1, row.scale, row.delta, border),
                         cv_hal_scharr(MH_IMAGES(x), x.a.depth(), row.depth, x.a.channels(), MH_MARGINS(x), 0, 1,
                                       row.scale, row.delta, border));
    }
}

TEST_P(Border, FiltersAreExactForShortWeights) {
    const cv::Mat sharpen = matrix(3, {0, -1, 0, -1, 5, -1, 0, -1, 0}), halves = matrix(2, {0.5, 0.25, -0.125, 0.375});
    const cv::Mat thirds = matrix(2, {0.3F, 0.3F, 0.3F, 0.1F}), large = cv::Mat::ones(12, 12, CV_32F) / 256;
    const struct {
        int type, depth;
        const cv::Mat& kernel;
        double delta;
        Tolerance tolerance;
    } rows[] = {{CV_8UC3, CV_8U, sharpen, 0, 0},    {CV_8U, CV_16S, halves, -1, 0}, {CV_8U, CV_8U, halves, 3, 0},
                {CV_16U, CV_32F, halves, 0, 0},     {CV_8U, CV_8U, thirds, 0, 1},   {CV_32F, CV_32F, sharpen, 0, 1e-3},
                {CV_8U, CV_8U, large, 0, kDeclines}};
    for (const auto& row : rows) {
        SCOPED_TRACE(&row - rows);
        EXPECT_STANDS_IN(row.type, row.tolerance,
                         cv::filter2D(x.a, x.dst, row.depth, row.kernel, {0, 1}, row.delta, border),
                         filter_hook(x, row.kernel, {0, 1}, row.delta, border));
    }
}

TEST_P(Border, SeparableFiltersAreExactUnlessOpenCvBreaksTies) {
    const cv::Mat whole = matrix(1, {1, -3, 0, 2}), odd = matrix(1, {-1, 0, 1}), smooth = matrix(1, {0.25, 0.5, 0.25});
    const struct {
        int type, depth;
        const cv::Mat &across, &down;
        double delta;
        Tolerance tolerance;
    } rows[] = {{CV_8UC3, CV_16S, whole, odd, 2, 0},    {CV_8U, CV_8U, odd, whole, 0, 0},
                {CV_16U, CV_16U, smooth, smooth, 0, 0}, {CV_8U, CV_32F, smooth, odd, 0.5, 0},
                {CV_8U, CV_8U, smooth, smooth, 0, 1},   {CV_8U, CV_16S, odd, odd, 0.5, 1},
                {CV_32F, CV_32F, smooth, odd, 0, 1e-3}};
    for (const auto& row : rows) {
        SCOPED_TRACE(&row - rows);
        EXPECT_STANDS_IN(row.type, row.tolerance,
                         cv::sepFilter2D(x.a, x.dst, row.depth, row.across, row.down, {-1, -1}, row.delta, border),
                         separable_hook(x, row.across, row.down, row.delta, border));
    }
}

TEST_P(Border, MorphologyIsExact) {
    for (const int type : {CV_8UC1, CV_16SC3, CV_32FC1}) {
        for (const int kind : {cv::MORPH_RECT, cv::MORPH_ELLIPSE}) {
            const cv::Mat shape = cv::getStructuringElement(kind, {5, 4});
            for (const cv::Scalar& outside : {cv::morphologyDefaultBorderValue(), cv::Scalar(100, 7.5, 300)}) {
                const int operation = kind == cv::MORPH_RECT ? cv::MORPH_ERODE : cv::MORPH_DILATE;
                EXPECT_STANDS_IN(type, 0, cv::morphologyEx(x.a, x.dst, operation, shape, {0, 0}, 1, border, outside),
                                 morph_hook(x, operation, shape, {0, 0}, 1, border, outside));
            }
        }
    }
}

TEST(Filters, MorphologyIsRepeatedOnWholeImagesOnly) {
    const WithSettings eager(kEager);
    const cv::Mat cross = cv::getStructuringElement(cv::MORPH_CROSS, {3, 3});
    Arrays x{noise({50, 30}, CV_8U), {}, cv::Mat(30, 50, CV_8U), {50, 30}};
    cv::erode(x.a, x.b, cross, {1, 1}, 3);
    const auto hook = [&] {
        return morph_hook(x, cv::MORPH_ERODE, cross, {1, 1}, 3, cv::BORDER_CONSTANT,
                          cv::morphologyDefaultBorderValue());
    };
    EXPECT_EQ(hook(), CV_HAL_ERROR_OK);
    EXPECT_TRUE(same_pixels(x.dst, x.b));
    x.a = x.a.rowRange(0, 20);
    EXPECT_EQ(hook(), CV_HAL_ERROR_NOT_IMPLEMENTED);
}

TEST(WholeImages, ResizingIsExactOnIntegersUnlessItWeighsOverlaps) {
    const auto hook = [](Arrays& x, double factor_x, double factor_y, int interpolation) {
        return cv_hal_resize(x.a.type(), x.a.data, x.a.step, x.a.cols, x.a.rows, x.dst.data, x.dst.step, x.dst.cols,
                             x.dst.rows, factor_x, factor_y, interpolation);
    };
    for (const int type : {CV_8UC1, CV_8UC3, CV_16UC1, CV_32FC1}) {
        for (const int how : {cv::INTER_NEAREST, cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_AREA, cv::INTER_LANCZOS4,
                              cv::INTER_LINEAR_EXACT}) {
            for (const double factor : {0.5, 0.71, 1.5}) {
                SCOPED_TRACE(testing::Message() << how << " by " << factor);
                const bool rounds = how == cv::INTER_CUBIC || (how == cv::INTER_AREA && factor == 0.71);
                const Tolerance tolerance = how == cv::INTER_LANCZOS4  ? kDeclines
                                            : how == cv::INTER_NEAREST ? 0
                                            : type == CV_32F           ? 1e-3
                                                                       : rounds;
                EXPECT_STANDS_IN(type, tolerance, cv::resize(x.a, x.dst, {}, factor, factor, how),
                                 hook(x, factor, factor, how));
            }
        }
    }
}

TEST(WholeImages, PyramidsMediansAndThresholdsAreExact) {
    for (const int type : {CV_8UC1, CV_8UC3, CV_16UC1, CV_16SC4, CV_32FC1}) {
        const int depth = CV_MAT_DEPTH(type), channels = CV_MAT_CN(type);
        EXPECT_STANDS_IN(type, depth == CV_32F ? 1e-3 : 0, cv::pyrDown(x.a.clone(), x.dst),
                         cv_hal_pyrdown(x.a.data, x.a.step, x.a.cols, x.a.rows, x.dst.data, x.dst.step, x.dst.cols,
                                        x.dst.rows, depth, channels, cv::BORDER_DEFAULT));
        for (const int side : {3, 5}) {
            EXPECT_STANDS_IN(type, 0, cv::medianBlur(x.a, x.dst, side),
                             cv_hal_medianBlur(MH_IMAGES(x), depth, channels, side));
        }
        for (int kind = cv::THRESH_BINARY; kind <= cv::THRESH_TOZERO_INV; ++kind) {
            EXPECT_STANDS_IN(type, 0, cv::threshold(x.a, x.dst, 100, 200, kind),
                             cv_hal_threshold(MH_IMAGES(x), depth, channels, 100, 200, kind));
        }
    }
    EXPECT_STANDS_IN(CV_8U, 0, cv::equalizeHist(x.a, x.dst), cv_hal_equalize_hist(MH_IMAGES(x)));
    for (const int method : {cv::ADAPTIVE_THRESH_MEAN_C, cv::ADAPTIVE_THRESH_GAUSSIAN_C}) {
        EXPECT_STANDS_IN(CV_8U, method == cv::ADAPTIVE_THRESH_MEAN_C ? 0 : kDeclines,
                         cv::adaptiveThreshold(x.a, x.dst, 200, method, cv::THRESH_BINARY_INV, 5, 2.5),
                         cv_hal_adaptiveThreshold(MH_IMAGES(x), 200, method, cv::THRESH_BINARY_INV, 5, 2.5));
    }
}

TEST(WholeImages, EdgesAreExact) {
    EXPECT_STANDS_IN(CV_8UC3, 0, cv::Canny(x.a, x.dst, 300, 900), cv_hal_canny(MH_IMAGES(x), 3, 300, 900, 3, false));
    EXPECT_STANDS_IN(CV_8U, 0, cv::Canny(x.a, x.dst, 16000, 48000, 7, true),
                     cv_hal_canny(MH_IMAGES(x), 1, 1000, 3000, 7, true));
}

TEST(WholeImages, IntegralsAreExactOnBytes) {
    const auto hook = [](Arrays& x, cv::Mat& sums, cv::Mat squares) {
        return cv_hal_integral(x.a.depth(), sums.depth(), CV_64F, x.a.data, x.a.step, sums.data, sums.step,
                               squares.data, squares.step, nullptr, 0, x.a.cols, x.a.rows, x.a.channels());
    };
    EXPECT_STANDS_IN(CV_8UC3, 0, cv::integral(x.a, x.dst), hook(x, x.dst, {}));
    EXPECT_STANDS_IN(CV_32F, 1e-6, cv::integral(x.a, x.dst), hook(x, x.dst, {}));
    cv::Mat sums;
    EXPECT_STANDS_IN(CV_8U, 0, cv::integral(x.a, sums, x.dst), hook(x, sums, x.dst));
}

}  // namespace
}  // namespace mh::test
