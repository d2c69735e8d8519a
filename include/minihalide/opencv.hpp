// minihalide with OpenCV 4 or 5: Kernels on cv::Mat and cv::UMat, and OpenCV's functions both over Images and at once
// on arrays.
#pragma once

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "minihalide/imgproc.hpp"
#include "minihalide/opencv/functions.hpp"
#include "minihalide/opencv/umat.hpp"
