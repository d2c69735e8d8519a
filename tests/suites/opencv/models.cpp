#include "models.hpp"

#include <fstream>

namespace {

using cv::dnn::LayerParams;
using std::string;

/// A layer's result, which is square.
struct Tensor {
    int layer, channels, side;
};

class Builder {
public:
    explicit Builder(int side) { model_.side = side; }

    Tensor input() const { return {0, 3, model_.side}; }

    Tensor convolve(const string& name, const Tensor& from, int channels, int kernel, int stride, int pad) {
        LayerParams params = window(kernel, stride);
        params.set("pad", pad);
        params.set("num_output", channels);
        // This spread keeps the size of the values from layer to layer.
        const double limit = std::sqrt(6.0 / (from.channels * kernel * kernel));
        params.blobs = {uniform({channels, from.channels, kernel, kernel}, -limit, limit),
                        uniform({channels}, -.1, .1)};
        const int side = (from.side + 2 * pad - kernel) / stride + 1;
        model_.convolutions.push_back({name, name, side});
        return {add(name, "Convolution", params, {from}), channels, side};
    }

    Tensor normalize(const string& suffix, const Tensor& from, double gain) {
        LayerParams moments, scale;
        moments.blobs = {uniform({from.channels}, -.1, .1), uniform({from.channels}, .8, 1.2), uniform({1}, 1, 1)};
        scale.set("bias_term", true);
        scale.blobs = {uniform({from.channels}, .8 * gain, 1.2 * gain), uniform({from.channels}, -.1, .1)};
        return in_place("scale" + suffix, "Scale", scale, in_place("bn" + suffix, "BatchNorm", moments, from));
    }

    Tensor rectify(const string& name, const Tensor& from) { return in_place(name, "ReLU", {}, from); }

    Tensor pool(const string& name, const Tensor& from, const string& kind, int kernel, int stride) {
        LayerParams params = window(kernel, stride);
        params.set("pool", kind);
        return {add(name, "Pooling", params, {from}), from.channels, (from.side - kernel + stride - 1) / stride + 1};
    }

    Tensor concatenate(const string& name, const Tensor& a, const Tensor& b) {
        return {add(name, "Concat", {}, {a, b}), a.channels + b.channels, a.side};
    }

    Tensor sum(const string& name, const Tensor& a, const Tensor& b) {
        return {add(name, "Eltwise", {}, {a, b}), a.channels, a.side};
    }

    Tensor connect_fully(const string& name, const Tensor& from, int channels) {
        LayerParams params;
        params.set("num_output", channels);
        params.blobs = {uniform({channels, from.channels}, -.02, .02), uniform({1, channels}, -.1, .1)};
        return {add(name, "InnerProduct", params, {from}), channels, 1};
    }

    Model finish(const Tensor& scores) {
        model_.scores = model_.net.getLayer(scores.layer)->name;
        add("prob", "Softmax", {}, {scores});
        return model_;
    }

private:
    static LayerParams window(int kernel, int stride) {
        LayerParams params;
        params.set("kernel_size", kernel);
        params.set("stride", stride);
        return params;
    }

    cv::Mat uniform(const std::vector<int>& sizes, double low, double high) {
        cv::Mat values(sizes, CV_32F);
        random_.fill(values, cv::RNG::UNIFORM, low, high);
        return values;
    }

    int add(const string& name, const string& type, LayerParams params, const std::vector<Tensor>& inputs) {
        const int layer = model_.net.addLayer(name, type, params);
        int pin = 0;
        for (const Tensor& input : inputs) model_.net.connect(input.layer, 0, layer, pin++);
        return layer;
    }

    Tensor in_place(const string& name, const string& type, const LayerParams& params, const Tensor& from) {
        string& last_name = model_.convolutions.back().last_name;
        if (model_.net.getLayerId(last_name) == from.layer) last_name = name;
        return {add(name, type, params, {from}), from.channels, from.side};
    }

    Model model_;
    cv::RNG random_{2};
};

Tensor fire(Builder& net, const string& name, const Tensor& from, int channels) {
    const auto layer = [&](const string& part, const Tensor& input, int outputs, int kernel) {
        return net.rectify(name + "/relu_" + part,
                           net.convolve(name + "/" + part, input, outputs, kernel, 1, kernel / 2));
    };
    const Tensor squeezed = layer("squeeze1x1", from, channels, 1);
    const Tensor narrow = layer("expand1x1", squeezed, 4 * channels, 1);
    return net.concatenate(name + "/concat", narrow, layer("expand3x3", squeezed, 4 * channels, 3));
}

Tensor bottleneck(Builder& net, const string& name, const Tensor& from, int channels, int stride) {
    const auto layer = [&](const string& branch, const Tensor& input, int outputs, int kernel, int step, double gain) {
        const string suffix = name + "_branch" + branch;
        return net.normalize(suffix, net.convolve("res" + suffix, input, outputs, kernel, step, kernel / 2), gain);
    };
    const Tensor shortcut = from.channels == 4 * channels ? from : layer("1", from, 4 * channels, 1, stride, .7);
    Tensor branch = net.rectify("res" + name + "_branch2a_relu", layer("2a", from, channels, 1, stride, 1));
    branch = net.rectify("res" + name + "_branch2b_relu", layer("2b", branch, channels, 3, 1, 1));
    branch = layer("2c", branch, 4 * channels, 1, 1, .25);
    return net.rectify("res" + name + "_relu", net.sum("res" + name, shortcut, branch));
}

}  // namespace

Model squeezenet() {
    Builder net(227);
    Tensor top = net.rectify("relu_conv1", net.convolve("conv1", net.input(), 64, 3, 2, 0));
    for (int index = 2; index <= 9; ++index) {
        if (index % 2 == 0 && index < 8) top = net.pool("pool" + std::to_string(index - 1), top, "max", 3, 2);
        top = fire(net, "fire" + std::to_string(index), top, index / 2 * 16);
    }
    top = net.rectify("relu_conv10", net.convolve("conv10", top, 1000, 1, 1, 0));
    return net.finish(net.pool("pool10", top, "ave", top.side, 1));
}

Model resnet50() {
    Builder net(224);
    Tensor top = net.rectify("conv1_relu", net.normalize("_conv1", net.convolve("conv1", net.input(), 64, 7, 2, 3), 1));
    top = net.pool("pool1", top, "max", 3, 2);
    const int block_counts[] = {3, 4, 6, 3};
    for (int level = 0; level < 4; ++level) {
        for (int block = 0; block < block_counts[level]; ++block) {
            const string name = std::to_string(level + 2) + static_cast<char>('a' + block);
            top = bottleneck(net, name, top, 64 << level, level > 0 && block == 0 ? 2 : 1);
        }
    }
    return net.finish(net.connect_fully("fc1000", net.pool("pool5", top, "ave", top.side, 1), 1000));
}

// OpenCV 4.6 cannot read a lone name where a list may stand.
void write_schedule(const Model& model, const string& path) {
    std::ofstream file(path);
    file << R"(%YAML:1.0
patterns:
  rows:
    split: { c: 8 }
    reorder: [x, ci, co, y]
    parallel: [y]
    unroll: [ci]
    vectorize: { x: lanes }
  blocks:
    split: { c: 8, y: 2 }
    reorder: [yi, ci, x, yo, co]
    parallel: [co]
    unroll: [yi, ci]
    vectorize: { x: lanes }
scheduling:
)";
    for (const Stage& stage : model.convolutions) {
        const bool in_blocks = stage.width % 2 == 0;
        file << "  " << stage.last_name << ":\n    pattern: " << (in_blocks ? "blocks" : "rows")
             << "\n    params: { lanes: " << std::min(stage.width, 16) << " }\n";
        file << "  " << stage.first_name << "_constant_exterior:\n    vectorize: { x: 16 }\n    "
             << (in_blocks ? "compute_root: 1" : "compute_at: { " + stage.last_name + ": y }") << "\n";
    }
    if (!file.flush()) throw std::runtime_error("cannot write " + path);
}
