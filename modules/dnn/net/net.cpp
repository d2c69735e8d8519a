// Loading a Net, and calling it on arrays.
#include <algorithm>

#include "net/inputs.hpp"
#include "net/state.hpp"
#include "onnx/reader.hpp"
#include "operator.hpp"

namespace mh::dnn {
namespace {

Net net_of(const std::function<Model()>& read, const std::string& name, SourceLocation where) {
    try {
        Model model = read();
        require_supported(model);
        return Net(std::make_shared<NetState>(std::move(model), name));
    } catch (const Error&) {
        rethrow_in(name, where);
    }
}

}  // namespace

Net load(const std::string& path, SourceLocation where) {
    return net_of([&] { return read_model(path); }, "the model '" + path + "'", where);
}

Net load(const void* bytes, size_t size, SourceLocation where) {
    return net_of([&] { return read_model(bytes, size); }, "the model in memory", where);
}

std::vector<std::string> operators() {
    std::vector<std::string> names;
    for (const Operator& each : all_operators()) names.emplace_back(each.name);
    std::sort(names.begin(), names.end());
    return names;
}

NetState& Net::state(SourceLocation where) const {
    if (!state_) throw Error("this Net has no model. Assign it one from mh::dnn::load.", where);
    return *state_;
}

const std::vector<Declaration>& Net::inputs() const { return state().inputs; }
const std::vector<Declaration>& Net::outputs() const { return state().outputs; }
int Net::compile_count() const { return state().compile_count; }

Net Net::on(const Target& target) const {
    Net other = *this;
    other.settings_.target = target;
    other.settings_.target_name = target.to_string();
    return other;
}

Net Net::with_scheduler(std::function<void(const Pipeline&)> scheduler) const {
    Net other = *this;
    static std::atomic<int> count{0};
    other.settings_.scheduler = std::move(scheduler);
    other.settings_.scheduler_number = ++count;
    return other;
}

std::vector<Buffer<>> Net::run(const std::vector<Input>& inputs, SourceLocation where) const {
    NetState& net = state(where);
    try {
        const std::vector<Buffer<>> tensors = tensors_of(net.inputs, inputs);
        std::vector<Buffer<>> results = net.plan_for(tensors, settings_)->plan->run(tensors);
        for (size_t i = 0; i < results.size(); ++i) results[i] = Buffer<>(results[i], net.outputs[i].name);
        return results;
    } catch (const Error&) {
        rethrow_in(net.name, where);
    }
}

void Net::require_one_output(SourceLocation where) const {
    const NetState& net = state(where);
    if (net.outputs.size() == 1) return;
    throw RuntimeError(text(net.name, ": it has ", net.outputs.size(), " outputs (", names_of(net.outputs),
                            "), but net(...) gives one. Call net.run({...}), which gives them all."),
                       where);
}

std::vector<Input> Net::in_order(const std::map<std::string, Input>& inputs, SourceLocation where) const {
    const NetState& net = state(where);
    const auto refuse = [&](const std::string& cause) {
        throw RuntimeError(text(net.name, ": ", cause, ". Its inputs are ", names_of(net.inputs), "."), where);
    };
    for (const auto& given : inputs) {
        const auto is_it = [&](const Declaration& input) { return input.name == given.first; };
        if (std::none_of(net.inputs.begin(), net.inputs.end(), is_it)) refuse("it has no input '" + given.first + "'");
    }
    std::vector<Input> ordered;
    for (const Declaration& input : net.inputs) {
        if (inputs.count(input.name) == 0) refuse("the input '" + input.name + "' is not given");
        ordered.push_back(inputs.at(input.name));
    }
    return ordered;
}

}  // namespace mh::dnn
