// Runs a test for each pipeline of the second set.
#pragma once

#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "bench/harness.hpp"
#include "bench/pipelines/trial.hpp"

namespace bench {

class SecondSet : public testing::TestWithParam<Workload> {
protected:
    SecondSet() { cv::resize(read_photo(MH_PHOTO), photo, {157, 83}, 0, 0, cv::INTER_AREA); }

    cv::Mat photo;
};

}  // namespace bench
