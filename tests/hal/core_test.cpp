#include "trial.hpp"

namespace mh::test {
namespace {

#define MH_BINARY(x) (x).a.data, (x).a.step, (x).b.data, (x).b.step, (x).dst.data, (x).dst.step, (x).a.cols, (x).a.rows
// The hook of that name for the depth of `x`.
#define MH_BY_DEPTH(name, ...)                                 \
    (x.a.depth() == CV_8U    ? cv_hal_##name##8u(__VA_ARGS__)  \
     : x.a.depth() == CV_8S  ? cv_hal_##name##8s(__VA_ARGS__)  \
     : x.a.depth() == CV_16U ? cv_hal_##name##16u(__VA_ARGS__) \
     : x.a.depth() == CV_16S ? cv_hal_##name##16s(__VA_ARGS__) \
     : x.a.depth() == CV_32S ? cv_hal_##name##32s(__VA_ARGS__) \
     : x.a.depth() == CV_32F ? cv_hal_##name##32f(__VA_ARGS__) \
                             : cv_hal_##name##64f(__VA_ARGS__))

// Calls a hook that takes one row, for each row. Gives the worst status.
template <typename Hook>
int by_rows(const Arrays& x, const Hook& hook) {
    int status = CV_HAL_ERROR_OK;
    for (int y = 0; y < x.a.rows; ++y) status |= hook(y);
    return status;
}

class Depth : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Core, Depth, testing::ValuesIn(kDepths));

TEST_P(Depth, SumsAndExtremesAreExact) {
    const int depth = GetParam();
    EXPECT_STANDS_IN(depth, 0, cv::add(x.a, x.b, x.dst), MH_BY_DEPTH(add, MH_BINARY(x)));
    EXPECT_STANDS_IN(depth, 0, cv::subtract(x.a, x.b, x.dst), MH_BY_DEPTH(sub, MH_BINARY(x)));
    EXPECT_STANDS_IN(depth, 0, cv::min(x.a, x.b, x.dst), MH_BY_DEPTH(min, MH_BINARY(x)));
    EXPECT_STANDS_IN(depth, 0, cv::max(x.a, x.b, x.dst), MH_BY_DEPTH(max, MH_BINARY(x)));
    EXPECT_STANDS_IN(depth, depth == CV_32S ? kDeclines : 0, cv::absdiff(x.a, x.b, x.dst),
                     MH_BY_DEPTH(absdiff, MH_BINARY(x)));
    for (int relation = cv::CMP_EQ; relation <= cv::CMP_NE; ++relation) {
        EXPECT_STANDS_IN(depth, 0, cv::compare(x.a, x.b, x.dst, relation), MH_BY_DEPTH(cmp, MH_BINARY(x), relation));
    }
}

TEST_P(Depth, ProductsAreServedWhileTheyFitAnInt) {
    const int depth = GetParam();
    const bool is_float = depth >= CV_32F;
    for (const double scale : {1.0, 1 / 255.0, 1e9}) {
        SCOPED_TRACE(scale);
        const Tolerance quotient = !is_float && (depth == CV_32S || scale > 1) ? kDeclines : 0;
        const Tolerance product = depth == CV_16U && scale == 1 ? kDeclines
                                  : is_float && scale != 1      ? scale / 50
                                                                : quotient;
        EXPECT_STANDS_IN(depth, product, cv::multiply(x.a, x.b, x.dst, scale), MH_BY_DEPTH(mul, MH_BINARY(x), scale));
        EXPECT_STANDS_IN(depth, quotient, cv::divide(x.a, x.b, x.dst, scale), MH_BY_DEPTH(div, MH_BINARY(x), scale));
    }
    for (const double scale : {255.0, 12345.678}) {
        EXPECT_STANDS_IN(depth, depth == CV_32S ? kDeclines : 0, cv::divide(scale, x.a, x.dst),
                         MH_BY_DEPTH(recip, MH_IMAGES(x), scale));
    }
}

TEST_P(Depth, WeightedSumsAreExactWhereFusingCannotShow) {
    const int depth = GetParam();
    const Tolerance rounding = depth == CV_32S ? kDeclines : depth < CV_32S ? 1 : 1e-4;
    const double short_weights[] = {1.5, -0.25, 10.5}, long_weights[] = {0.7, 0.3, 0};
    EXPECT_STANDS_IN(depth, depth <= CV_8S ? 0 : rounding, cv::addWeighted(x.a, 1.5, x.b, -0.25, 10.5, x.dst),
                     MH_BY_DEPTH(addWeighted, MH_BINARY(x), short_weights));
    EXPECT_STANDS_IN(depth, rounding, cv::addWeighted(x.a, 0.7, x.b, 0.3, 0, x.dst),
                     MH_BY_DEPTH(addWeighted, MH_BINARY(x), long_weights));
}

TEST_P(Depth, PixelsMove) {
    for (const int channels : {1, 3}) {
        const int type = CV_MAKETYPE(GetParam(), channels);
        for (const int mode : {-2, 0, 1}) {
            EXPECT_STANDS_IN(type, 0, cv::flip(x.a, x.dst, mode),
                             cv_hal_flip(type, x.a.data, x.a.step, x.a.cols, x.a.rows, x.dst.data, x.dst.step, mode));
        }
        for (const int turn : {cv::ROTATE_90_CLOCKWISE, cv::ROTATE_180, cv::ROTATE_90_COUNTERCLOCKWISE}) {
            EXPECT_STANDS_IN(
                type, 0, cv::rotate(x.a, x.dst, turn),
                cv_hal_rotate90(type, x.a.data, x.a.step, x.a.cols, x.a.rows, x.dst.data, x.dst.step, 90 * (turn + 1)));
        }
        EXPECT_STANDS_IN(type, 0, cv::transpose(x.a, x.dst), cv_hal_transpose2d(MH_IMAGES(x), CV_ELEM_SIZE(type)));
        const cv::Mat table = noise({256, 1}, type);
        EXPECT_STANDS_IN(CV_8UC3, 0, cv::LUT(x.a, table, x.dst),
                         cv_hal_lut(x.a.data, x.a.step, CV_8UC3, table.data, table.elemSize1(), channels, x.dst.data,
                                    x.dst.step, x.a.cols, x.a.rows));
    }
}

TEST_P(Depth, ExtremesAreFoundWithTheirPlaces) {
    const WithSettings eager(kEager);
    const cv::Mat image = noise({90, 40}, GetParam())(cv::Rect(3, 2, 70, 30));
    cv::Vec2d values, expected_values;
    cv::Vec4i places, expected_places;
    cv::minMaxIdx(image, &expected_values[0], &expected_values[1], &expected_places[0], &expected_places[2]);
    const auto hook = [&](int* least_place, int* greatest_place) {
        return cv_hal_minMaxIdx(image.data, image.step, image.cols, image.rows, image.depth(), &values[0], &values[1],
                                least_place, greatest_place, nullptr);
    };
    EXPECT_EQ(hook(nullptr, nullptr), CV_HAL_ERROR_NOT_IMPLEMENTED);
    ASSERT_EQ(hook(&places[0], &places[2]), image.depth() < CV_32S ? CV_HAL_ERROR_OK : CV_HAL_ERROR_NOT_IMPLEMENTED);
    if (image.depth() >= CV_32S) return;
    EXPECT_EQ(values, expected_values);
    EXPECT_EQ(places, expected_places);
}

TEST(Core, BitsAreExact) {
    EXPECT_STANDS_IN(CV_8U, 0, cv::bitwise_and(x.a, x.b, x.dst), cv_hal_and8u(MH_BINARY(x)));
    EXPECT_STANDS_IN(CV_8U, 0, cv::bitwise_or(x.a, x.b, x.dst), cv_hal_or8u(MH_BINARY(x)));
    EXPECT_STANDS_IN(CV_8U, 0, cv::bitwise_xor(x.a, x.b, x.dst), cv_hal_xor8u(MH_BINARY(x)));
    EXPECT_STANDS_IN(CV_8U, 0, cv::bitwise_not(x.a, x.dst), cv_hal_not8u(MH_IMAGES(x)));
}

TEST(Core, RootsAreExactAndPolarCoordinatesRound) {
#define MH_BY_ROWS(hook, ...) by_rows(x, [&](int y) { return hook(__VA_ARGS__); })
    EXPECT_STANDS_IN(CV_32F, 0, cv::sqrt(x.a, x.dst), MH_BY_ROWS(cv_hal_sqrt32f, x.a.ptr(y), x.dst.ptr(y), x.a.cols));
    EXPECT_STANDS_IN(CV_64F, 0, cv::sqrt(x.a, x.dst), MH_BY_ROWS(cv_hal_sqrt64f, x.a.ptr(y), x.dst.ptr(y), x.a.cols));
    EXPECT_STANDS_IN(CV_32F, 1e-4, cv::magnitude(x.a, x.b, x.dst),
                     MH_BY_ROWS(cv_hal_magnitude32f, x.a.ptr(y), x.b.ptr(y), x.dst.ptr(y), x.a.cols));
    EXPECT_STANDS_IN(CV_64F, 1e-12, cv::magnitude(x.a, x.b, x.dst),
                     MH_BY_ROWS(cv_hal_magnitude64f, x.a.ptr(y), x.b.ptr(y), x.dst.ptr(y), x.a.cols));
    EXPECT_STANDS_IN(CV_32F, 1e-4, cv::phase(x.a, x.b, x.dst, true),
                     MH_BY_ROWS(cv_hal_fastAtan32f, x.b.ptr(y), x.a.ptr(y), x.dst.ptr(y), x.a.cols, true));
}

TEST(Core, PlanesAreSplitAndMerged) {
    const WithSettings eager(kEager);
#define MH_BY_SIZE(name, ...)                            \
    (depth == CV_8U    ? cv_hal_##name##8u(__VA_ARGS__)  \
     : depth == CV_16U ? cv_hal_##name##16u(__VA_ARGS__) \
     : depth == CV_32S ? cv_hal_##name##32s(__VA_ARGS__) \
                       : cv_hal_##name##64s(__VA_ARGS__))
    // The longer is cut into rows, and leaves a rest.
    for (const int length : {37, 70001}) {
        for (const int depth : {CV_8U, CV_16U, CV_32S, CV_64F}) {
            for (int channels = 2; channels <= 5; ++channels) {
                // Any bits will do, so there are signalling NaNs among them.
                cv::Mat bytes = noise({length * channels * CV_ELEM_SIZE(depth), 1}, CV_8U), merged = ~bytes;
                cv::Mat expected[5], planes[5];
                uchar* pointers[5];
                cv::split(cv::Mat(1, length, CV_MAKETYPE(depth, channels), bytes.data), expected);
                for (int c = 0; c < channels; ++c) pointers[c] = (planes[c] = cv::Mat(1, length, depth)).data;
                const int status = channels <= 4 ? CV_HAL_ERROR_OK : CV_HAL_ERROR_NOT_IMPLEMENTED;
                ASSERT_EQ(MH_BY_SIZE(split, bytes.data, pointers, length, channels), status);
                ASSERT_EQ(MH_BY_SIZE(merge, pointers, merged.data, length, channels), status);
                if (status != CV_HAL_ERROR_OK) continue;
                for (int c = 0; c < channels; ++c) EXPECT_TRUE(same_pixels(planes[c], expected[c]));
                EXPECT_TRUE(same_pixels(merged, bytes));
            }
        }
    }
}

}  // namespace
}  // namespace mh::test
