#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "bench/harness.hpp"
#include "bench/pipelines/trial.hpp"
#include "bench/second_set/workloads.hpp"

namespace bench {
namespace {

class SecondSet : public testing::TestWithParam<Workload> {
protected:
    static Trial small_trial() {
        cv::Mat photo;
        cv::resize(read_photo(MH_PHOTO), photo, {157, 83}, 0, 0, cv::INTER_AREA);
        return {GetParam(), photo};
    }
};

TEST_P(SecondSet, AgreesWithOpenCvAtAnOddSize) { EXPECT_NO_THROW(small_trial().check(GetParam().ours())); }

INSTANTIATE_TEST_SUITE_P(, SecondSet, testing::ValuesIn(second_set()),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace bench
