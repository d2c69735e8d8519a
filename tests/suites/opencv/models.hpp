// Two classic networks, built layer by layer with seeded weights. The layers have the names of the Caffe originals.
#pragma once

#include <opencv2/dnn.hpp>

/// A layer as the Halide backend sees it, with whatever works in place on its result.
struct Stage {
    std::string first_name, last_name;
    int width;
};

struct Model {
    cv::dnn::Net net;
    /// Of the square input.
    int side = 0;
    /// The layer that feeds the last, "prob".
    std::string scores;
    std::vector<Stage> convolutions;
};

Model squeezenet();
Model resnet50();

/// Writes a file for Net::setHalideScheduler that schedules every convolution.
void write_schedule(const Model& model, const std::string& path);
