// Scans that are wide enough to be shared among threads.
#include "control/harness.hpp"

namespace mh::test {
namespace {

TEST(Procedures, AWideScanDownTheColumnsIsTheSameInStrips) {
    constexpr int kColumns = 1301, kRows = 150;
    const Kernel kernel([](Image src) {
        MH_FOR (x, 0, src.cols())
            MH_FOR (y, 1, src.rows()) src(x, y) += src(x, y - 1);
        return src;
    });
    Buffer<int> input = Buffer<int>::make_interleaved(kColumns, kRows, 1);
    std::vector<int> expected;
    for (int y = 0; y < kRows; ++y) {
        for (int x = 0; x < kColumns; ++x) {
            input(x, y, 0) = (x * 7 + y * 13) % 101;
            expected.push_back(input(x, y, 0) + (y > 0 ? expected[(y - 1) * kColumns + x] : 0));
        }
    }
    for (const int threads : {1, 3}) {
        set_num_threads(threads);
        expect_result(expected, kernel, input);
    }
    set_num_threads(0);
}

// A vector would write the old values back beside the new one, over those of another thread.
TEST(Procedures, ThreadsThatShareARowStoreOnlyWhereTheyAreTold) {
    const Kernel kernel([](Image src) {
        Image dst = Image::zeros(src.size(), src.depth());
        MH_PARALLEL_FOR (y, 0, src.rows())
            MH_FOR (x, y % 2, src.cols())
                MH_IF (src(x, y) != 0) dst(x, 0) = src(x, y);
        return dst;
    });
    const std::string text = kernel.on("interpreter").explain(Buffer<int>::make_interleaved(64, 64, 1));
    const size_t threads = text.find("parallel strip");
    ASSERT_NE(threads, std::string::npos) << text;
    EXPECT_EQ(text.find("vector", threads), std::string::npos) << text;
}

}  // namespace
}  // namespace mh::test
