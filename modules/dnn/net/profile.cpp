// A Net's layers, and their times.
#include <algorithm>
#include <cstdio>
#include <numeric>

#include "fail.hpp"
#include "net/inputs.hpp"
#include "net/state.hpp"

namespace mh::dnn {
namespace {

constexpr int kLeastRuns = 2, kMostRuns = 10;
constexpr double kEnoughSeconds = 1;

using Row = std::vector<std::string>;

std::string decimal(double number, int places) {
    char digits[64];
    std::snprintf(digits, sizeof digits, "%.*f", places, number);
    return digits;
}

Row row_of(const LayerProfile& layer) {
    std::string shape;
    for (const int extent : layer.shape) shape += text(shape.empty() ? "" : "x", extent);
    const bool has_rate = layer.operations > 0 && layer.seconds > 0;
    return {layer.name,
            layer.kind,
            layer.operators,
            shape,
            decimal(layer.seconds * 1e3, 3),
            has_rate ? decimal(static_cast<double>(layer.operations) / layer.seconds * 1e-9, 1) : ""};
}

/// The last two columns are numbers, and go to the right.
std::string aligned(const std::vector<Row>& rows) {
    std::vector<size_t> widths(rows[0].size());
    for (const Row& row : rows) {
        for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string table;
    for (const Row& row : rows) {
        for (size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - row[i].size(), ' ');
            table += (i + 2 < row.size() ? row[i] + padding : padding + row[i]) + "  ";
        }
        table.resize(table.find_last_not_of(' ') + 1);
        table += '\n';
    }
    return table;
}

}  // namespace

std::string Profile::table() const {
    std::vector<Row> rows{{"layer", "kind", "operators", "shape", "ms", "GFLOP/s"}};
    LayerProfile total{"total", text(layers.size(), layers.size() == 1 ? " layer" : " layers")};
    for (const LayerProfile& layer : layers) {
        rows.push_back(row_of(layer));
        total.operations += layer.operations;
        total.seconds += layer.seconds;
    }
    rows.push_back(row_of(total));
    return text(aligned(rows), "arena: ", decimal(static_cast<double>(arena_bytes) * 1e-6, 2), " MB; compiled in ",
                decimal(compile_seconds * 1e3, 1), " ms\n");
}

Profile Net::profile(const std::vector<Input>& inputs, SourceLocation where) const {
    NetState& net = state(where);
    try {
        const std::vector<Buffer<>> tensors = tensors_of(net.inputs, inputs);
        const std::shared_ptr<const TimedPlan> timed = net.plan_for(tensors, settings_);
        Profile profile{{}, timed->plan->arena_bytes(), timed->compile_seconds};
        for (const Plan::Step& step : timed->plan->steps())
            profile.layers.push_back(
                {step.name, step.kind, step.operators, step.shape, step.operations, 0, step.pipeline});
        double spent = 0;
        for (int run = 0; run < kLeastRuns || (run < kMostRuns && spent < kEnoughSeconds); ++run) {
            std::vector<double> seconds;
            timed->plan->run(tensors, &seconds);
            for (size_t i = 0; i < seconds.size(); ++i)
                profile.layers[i].seconds = run == 0 ? seconds[i] : std::min(profile.layers[i].seconds, seconds[i]);
            spent = std::accumulate(seconds.begin(), seconds.end(), spent);
        }
        return profile;
    } catch (const Error&) {
        rethrow_in(net.name, where);
    }
}

std::vector<Pipeline> Net::layers(const std::vector<Input>& inputs, SourceLocation where) const {
    NetState& net = state(where);
    try {
        const auto timed = net.plan_for(tensors_of(net.inputs, inputs), settings_);
        std::vector<Pipeline> pipelines;
        for (const Plan::Step& step : timed->plan->steps()) pipelines.push_back(step.pipeline);
        return pipelines;
    } catch (const Error&) {
        rethrow_in(net.name, where);
    }
}

}  // namespace mh::dnn
