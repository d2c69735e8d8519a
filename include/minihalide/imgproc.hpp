// OpenCV's functions over Image, with OpenCV's names, arguments, defaults and numbers. It needs no OpenCV.
//
// Each function returns what OpenCV writes to `dst`, and throws mh::Error for an argument that OpenCV refuses.
#pragma once

#include "minihalide/imgproc/accumulate.hpp"
#include "minihalide/imgproc/arithmetic.hpp"
#include "minihalide/imgproc/bilateral.hpp"
#include "minihalide/imgproc/blob.hpp"
#include "minihalide/imgproc/box.hpp"
#include "minihalide/imgproc/color.hpp"
#include "minihalide/imgproc/convert.hpp"
#include "minihalide/imgproc/derivatives.hpp"
#include "minihalide/imgproc/features.hpp"
#include "minihalide/imgproc/gaussian.hpp"
#include "minihalide/imgproc/geometry.hpp"
#include "minihalide/imgproc/histogram.hpp"
#include "minihalide/imgproc/layout.hpp"
#include "minihalide/imgproc/linear_filter.hpp"
#include "minihalide/imgproc/logic.hpp"
#include "minihalide/imgproc/math.hpp"
#include "minihalide/imgproc/median.hpp"
#include "minihalide/imgproc/morphology.hpp"
#include "minihalide/imgproc/pyramids.hpp"
#include "minihalide/imgproc/statistics.hpp"
#include "minihalide/imgproc/threshold.hpp"
#include "minihalide/minihalide.hpp"
