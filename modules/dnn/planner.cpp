#include "planner.hpp"

#include <algorithm>

#include "minihalide/threads.hpp"
#include "operator.hpp"

namespace mh::dnn {
namespace {

thread_local Planner* current_planner = nullptr;

// So few constants are interpreted sooner than they are compiled.
constexpr int64_t kMostInterpreted = 64;

// What becomes of each value.
struct Uses {
    /// Whether any output needs it.
    bool is_needed = false;
    /// How many nodes read its elements; an output counts as one.
    int readers = 0;
    /// The value in whose layer all of them end up, if they are pointwise and there is one; else itself.
    int root = -1;
};

std::vector<Uses> uses_in(const Model& model) {
    std::vector<Uses> uses(model.values.size());
    const auto read = [&](int value, int root) {
        Uses& own = uses[value];
        own.root = own.readers++ == 0 || own.root == root ? root : value;
    };
    for (const Port& port : model.outputs) uses[port.value].is_needed = true, read(port.value, port.value);
    for (auto node = model.nodes.rbegin(); node != model.nodes.rend(); ++node) {
        const auto is_needed = [&](int value) { return value >= 0 && uses[value].is_needed; };
        if (std::none_of(node->outputs.begin(), node->outputs.end(), is_needed)) continue;
        const Operator::Kind kind = find_operator(*node)->kind;
        const int result = node->outputs[0];
        for (const int input : node->inputs) {
            if (input < 0) continue;
            uses[input].is_needed = true;
            const bool fuses = kind == Operator::Pointwise && result >= 0 && uses[result].root >= 0;
            if (kind != Operator::ShapeOnly) read(input, fuses ? uses[result].root : input);
        }
    }
    return uses;
}

Tensor input_tensor(const Buffer<>& buffer, int place, bool is_shaping) {
    Shape shape;
    for (int d = buffer.dimensions(); d-- > 0;) shape.push_back(buffer.extent(d));
    if (is_shaping) {
        const auto copy = std::make_shared<Buffer<>>(buffer.copy());
        return constant({buffer.type(), shape, {copy, copy->data()}});
    }
    const auto storage = std::make_shared<Storage>(buffer.type(), size_of(shape));
    storage->input = place;
    return tensor_at({storage, 0, dense_strides(shape, row_major(buffer.dimensions()))}, shape);
}

// All that an operator's formulas can depend on, but for the constants that it looks at.
std::string description_of(const Operation& operation) {
    const Node& node = operation.node;
    std::ostringstream out;
    out << std::hexfloat << node.domain << ' ' << node.op << ' ' << node.opset;
    for (const int output : node.outputs) out << (output < 0 ? '-' : '+');
    for (const Attribute& each : node.attributes) {
        out << ' ' << each.name << each.integers << each.reals << each.text.size() << ' ' << each.text;
        if (each.kind == Attribute::Tensor) out << each.tensor.elements.get();
    }
    for (const Tensor& input : operation.inputs) {
        out << ';';
        if (!input.defined()) continue;
        out << input.type().name() << input.shape() << input.order() << input.is_constant();
        input.view() ? out << input.view()->strides : out << input.node().recipe;
    }
    return out.str();
}

Machine machine_of(const Target& target) {
    const Target real = target.has_unknowns() ? get_target_from_environment({}) : target;
    const int lanes = real.natural_vector_size<float>();
    // Without FMA, a product takes a register on its way to the sum.
    const int registers = lanes == 16 || real.arch == Target::ARM ? 32 : lanes == 4 ? 15 : 16;
    const Type bytes = real.has_feature(Target::AVXVNNI)      ? UInt(8)
                       : real.has_feature(Target::ARMDotProd) ? Int(8)
                                                              : Type();
    return {real.has_feature(Target::OpenCL), lanes, registers, num_threads(), bytes};
}

}  // namespace

std::vector<bool> shaping_inputs(const Model& model) {
    std::vector<bool> is_shaping(model.values.size()), inputs;
    for (auto node = model.nodes.rbegin(); node != model.nodes.rend(); ++node) {
        const Operator& op = *find_operator(*node);
        const bool passes_on =
            op.kind != Operator::ShapeOnly && std::any_of(node->outputs.begin(), node->outputs.end(),
                                                          [&](int value) { return value >= 0 && is_shaping[value]; });
        for (size_t i = 0; i < node->inputs.size(); ++i) {
            if (node->inputs[i] >= 0 && (passes_on || (i < 32 && (op.shaping_inputs >> i & 1) != 0)))
                is_shaping[node->inputs[i]] = true;
        }
    }
    for (const Port& port : model.inputs) inputs.push_back(is_shaping[port.value]);
    return inputs;
}

Planner::Planner(const Target& target, PackedWeights& weights, const LayerScheduler& scheduler)
    : machine(machine_of(target)),
      target_(target),
      weights_(weights),
      scheduler_(scheduler),
      outer_(std::exchange(current_planner, this)) {}

Planner::~Planner() { current_planner = outer_; }

Planner& Planner::current() { return *current_planner; }

void Planner::apply(const Node& applied, Tensors& values) {
    Operation operation{applied, {}};
    const Operator& op = *find_operator(applied);
    bool is_fixed = op.kind != Operator::ShapeOnly;
    for (const int input : applied.inputs) {
        operation.inputs.push_back(input < 0 ? Tensor() : values[input]);
        is_fixed &= input < 0 || values[input].node().is_fixed;
    }
    recipe = 0;
    note(description_of(operation));
    is_applying_ = true;
    const Tensors results = op.apply(operation);
    is_applying_ = false;
    for (size_t i = 0; i < applied.outputs.size(); ++i) {
        if (applied.outputs[i] < 0) continue;
        if (i >= results.size() || !results[i].defined()) fail("it has no output ", i);
        values[applied.outputs[i]] = results[i];
        results[i].node().is_fixed |= is_fixed;
        results[i].node().expendable = nullptr;
    }
}

void Planner::walk(const Model& model, const std::vector<Buffer<>>& inputs,
                   const std::vector<FusedInput>& fused_inputs) {
    const std::vector<Uses> uses = uses_in(model);
    const std::vector<bool> is_shaping = shaping_inputs(model);
    Tensors values(model.values.size());
    for (size_t i = 0; i < values.size(); ++i) {
        if (!model.values[i].data || !uses[i].is_needed) continue;
        values[i] = initializer(model.values[i]);
        if (uses[i].readers == 1 && values[i].view()) values[i].node().expendable = &model.values[i];
        values[i].node().is_fixed = true;
    }
    for (size_t i = 0; i < inputs.size(); ++i)
        values[model.inputs[i].value] = input_tensor(inputs[i], static_cast<int>(i), is_shaping[i]);
    for (size_t i = 0; i < fused_inputs.size(); ++i) {
        const int value = model.inputs[i].value;
        values[value] = fused_tensor(fused_inputs[i]);
        if (uses[value].readers > 1 && uses[value].root == value) share(values[value]);
    }
    try {
        for (const Node& each : model.nodes) {
            const auto is_needed = [&](int value) { return value >= 0 && uses[value].is_needed; };
            if (std::none_of(each.outputs.begin(), each.outputs.end(), is_needed)) continue;
            apply(*(node = &each), values);
            for (const int value : each.outputs) {
                if (value >= 0 && uses[value].readers > 1 && uses[value].root == value) share(values[value]);
            }
        }
        for (const Port& port : model.outputs) {
            const Tensor& tensor = values[port.value];
            node = tensor.node().source;
            const auto storage = std::make_shared<Storage>(tensor.type(), tensor.size());
            storage->output = static_cast<int>(outputs.size());
            outputs.emplace_back(tensor.type(), tensor.shape());
            store_into(tensor, {storage, 0, dense_strides(tensor.shape(), row_major(tensor.rank()))});
        }
    } catch (const InternalError&) {
        throw;
    } catch (const Error& error) {
        if (!node) throw;
        const std::string cause = error.what();
        fail("the ", node->op, " node '", node->name, "': ", cause, cause.back() == '.' ? "" : ".");
    }
}

std::string Planner::name_for(const Tensor& tensor) const {
    const TensorNode* anchor = pending_anchor(tensor);
    const Node* source = (anchor ? *anchor : tensor.node()).source;
    std::string stem = source ? source->name : node ? node->name : "output";
    // Schedule files ignore what follows one of these.
    std::replace(stem.begin(), stem.end(), '$', '_');
    // The bare name is kept for the node's main work, which may come after copies of its inputs.
    const bool is_preparation = !anchor && is_applying_ && (!source || source == node);
    for (int number = is_preparation ? 1 : 0;; ++number) {
        std::string name = number == 0 ? stem : text(stem, '.', number);
        if (layer_names_.count(name) == 0) return name;
    }
}

void Planner::add_layer(const Tensor& tensor, const Order& order, const View& place) {
    if (tensor.size() == 0) return;
    const bool is_constant = place.storage->contents.defined();
    // Constants are computed on the host, which is where shapes are needed.
    const bool was_device = std::exchange(machine.is_device, machine.is_device && !is_constant);
    const bool outer_reads = std::exchange(reads_fused_input, false);
    Layer defined(tensor, order, is_constant ? "constant" : name_for(tensor));
    defined.schedule();
    machine.is_device = was_device;
    if (std::exchange(reads_fused_input, outer_reads))
        return add_head(defined, place) ? void() : add_layer(tensor, order, place);
    for (size_t d = 0; d < order.size(); ++d) {
        defined.output.output_buffer()
            .dim(static_cast<int>(d))
            .set_bounds(0, tensor.extent(order[d]))
            .set_stride(static_cast<int>(place.strides[order[d]]));
    }
    const Pipeline pipeline(defined.output);
    Launch launch(defined, pipeline, place);
    const bool is_unique = scheduler_ && !is_constant;
    const std::string key =
        text(defined.trace, tensor.shape(), order, place.strides, is_constant, is_unique ? launches.size() + 1 : 0);
    launch.compiles = codes_.count(key) == 0;
    launch.code = codes_.try_emplace(key, std::make_shared<Callable>()).first->second;
    if (is_constant) {
        int64_t elements = tensor.size();
        for (const auto& storage : launch.inputs) elements = std::max(elements, storage->elements);
        launch.compile(elements <= kMostInterpreted ? Target("interpreter") : was_device ? get_host_target() : target_);
        return launch.run([](const Storage& storage) { return std::pair(&storage.contents, int64_t{0}); });
    }
    if (scheduler_) scheduler_(pipeline);
    std::string operators;
    for (const Node* each : defined.sources) operators += (operators.empty() ? "" : " ") + each->op;
    layer_names_.insert(defined.name);
    steps.push_back({defined.name, defined.kind, operators, tensor.shape(), defined.operations, pipeline});
    launches.push_back(std::move(launch));
}

Tensor Planner::packed(const std::string& key, const Tensor& weights, const std::function<Tensor()>& store) {
    const bool is_kept = !key.empty() && weights.is_constant();
    const std::string whole_key = text(key, weights.shape(), weights.type().name());
    if (const std::shared_ptr<Storage> known = is_kept ? weights_[whole_key].lock() : nullptr)
        return tensor_at({known, 0, dense_strides(weights.shape(), weights.order())}, weights.shape());
    Tensor result = store ? store() : stored(weights);
    if (is_kept) weights_[whole_key] = result.view()->storage;
    return result;
}

std::shared_ptr<Storage> Planner::scratch(Type type, int64_t elements) {
    const int64_t words = elements * type.bytes() / 8 + 1;
    if (!scratch_.defined() || scratch_.width() < words) scratch_ = Buffer<>(Int(64), static_cast<int>(words));
    auto storage = std::make_shared<Storage>(type, elements);
    storage->contents = scratch_;
    return storage;
}

int Planner::note(const std::string& fact) {
    return recipe = recipes_.try_emplace({recipe, fact}, static_cast<int>(recipes_.size()) + 1).first->second;
}

}  // namespace mh::dnn
