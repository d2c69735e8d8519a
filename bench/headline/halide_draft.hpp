// What the nine pipelines in Halide are built from: inputs, stages, borders, and the schedule by hand that fits them
// all.
#pragma once

#include <Halide.h>

#include "bench/headline/halide_knobs.hpp"

namespace headline {

using Halide::Expr;
using Halide::Func;

/// A pipeline over flat rows: `x` counts the elements of a row, whatever their channel.
class Draft {
public:
    Halide::Var x{"x"}, y{"y"};
    std::vector<Halide::ImageParam> inputs;
    std::vector<Func> outputs;
    Halide::Param<int> strip{"strip"};

    /// The size is only an estimate, for an autoscheduler, which gets no schedule and borders in the usual pure form.
    Draft(const Knobs& knobs, bool is_by_hand, int width, int height)
        : knobs_(knobs), is_by_hand_(is_by_hand), width_(width), height_(height) {}

    /// Bit `index` of the choice of formula.
    bool formula(int index) const { return (knobs_[kFormula] >> index & 1) != 0; }
    int estimated_width() const { return width_; }
    int estimated_height() const { return height_; }
    Expr width() const { return inputs[0].width() / first_channels_; }
    Expr height() const { return inputs[0].height(); }

    Halide::ImageParam input(int channels) {
        if (inputs.empty()) first_channels_ = channels;
        Halide::ImageParam image(Halide::UInt(8), 2);
        image.dim(0).set_min(0).dim(1).set_min(0);
        image.set_estimates({{0, width_ * channels}, {0, height_}});
        return inputs.emplace_back(image);
    }

    /// The row that BORDER_REFLECT_101 reads for `row`.
    Expr reflected(const Expr& row) const {
        return clamp(min(max(row, -row), 2 * (height() - 1) - row), 0, height() - 1);
    }

    /// A stage that the schedule may store.
    template <typename Value>
    Func stage(const Value& value) {
        Func func;
        func(x, y) = value;
        if ((knobs_[kStored] >> optional_stages_++ & 1) != 0) stored_.push_back(func);
        return func;
    }

    /// A stage that is computed once for all rows.
    Func table(const Halide::Tuple& values) const {
        Func func;
        func(x) = values;
        if (is_by_hand_) func.compute_root().vectorize(x, 16);
        return func;
    }

    /// `value`, with `radius` reflected pixels beyond each end of a row. By hand they are copied within the stored row,
    /// which keeps every clamp and gather out of the vector loops.
    Func padded(const Expr& value, int channels, int radius) {
        Func inner, func;
        inner(x, y) = value;
        const Expr length = width() * channels;
        const auto before = [&](const Expr& i) { return i % channels * 2 - i; };
        const auto after = [&](const Expr& i) { return 2 * (length - channels) + before(i); };
        if (!is_by_hand_) {
            const Expr index = select(x < 0, before(x), x >= length, after(x), Halide::likely(x));
            func(x, y) = inner(clamp(Halide::likely(index), 0, length - 1), y);
            return func;
        }
        const Halide::RDom row(0, length), rim(0, radius * channels);
        func(x, y) = Halide::undef(value.type());
        func(row, y) = inner(row, y);
        func(-1 - rim, y) = func(before(-1 - rim), y);
        func(length + rim, y) = func(length - 2 * channels + before(rim), y);
        func.align_bounds(x, 64);
        func.update(0).vectorize(row, knobs_[kLanes], Halide::TailStrategy::GuardWithIf);
        func.update(1).unroll(rim);
        func.update(2).unroll(rim);
        stored_.push_back(func);
        return func;
    }

    /// Adds an output whose last dimension is `y`. Any dimension but `x` and `y` is short, and unrolled.
    void output(Func func, const std::vector<int>& extents) {
        const std::vector<Halide::Var> variables = func.args();
        for (size_t i = 0; i < variables.size(); ++i) {
            const bool is_short = !variables[i].same_as(x) && !variables[i].same_as(y);
            func.set_estimate(variables[i], 0, extents[i]);
            func.output_buffers()[0].dim(static_cast<int>(i)).set_min(0);
            if (is_short) func.bound(variables[i], 0, extents[i]);
            if (is_short && is_by_hand_) func.unroll(variables[i]);
        }
        outputs.push_back(func);
    }

    template <typename Value>
    void output(const Value& value, int channels = 1) {
        Func func;
        func(x, y) = value;
        output(func, {width_ * channels, height_});
    }

    /// Strips of rows in parallel, whole rows in vectors, and stored stages in buffers of a few rows.
    void schedule_by_hand() {
        using Halide::TailStrategy;
        const Halide::Var task("task"), row("row"), lane("lane");
        const int lanes = knobs_[kLanes];
        for (Func& func : outputs) {
            func.split(x, x, lane, lanes).vectorize(lane);
            func.split(y, task, y, strip, TailStrategy::GuardWithIf).parallel(task);
            if (knobs_[kRows] > 1) func.split(y, y, row, knobs_[kRows]).reorder(row, x).unroll(row);
        }
        if (outputs.size() > 1) outputs[1].compute_with(outputs[0], knobs_[kSlides] != 0 ? y : task);
        for (Func& func : stored_) {
            func.store_at(outputs[0], task).compute_at(outputs[0], knobs_[kSlides] != 0 ? y : task);
            func.align_storage(x, 64);
            if (!func.has_update_definition()) func.vectorize(x, lanes, TailStrategy::RoundUp);
        }
    }

private:
    Knobs knobs_;
    bool is_by_hand_;
    int width_, height_, first_channels_ = 1, optional_stages_ = 0;
    std::vector<Func> stored_;
};

}  // namespace headline
