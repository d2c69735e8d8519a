// One pipeline of a network, while its Funcs are defined and scheduled.
#pragma once

#include <list>
#include <map>

#include "tensor.hpp"

namespace mh::dnn {

/// What schedules are chosen for.
struct Machine {
    /// On a device, a layer whose Funcs have no GPU directives gets the compiler's automatic schedule.
    bool is_device = false;
    /// The floats in a vector, the vector registers, and the threads.
    int lanes = 0, registers = 0, threads = 0;
    /// The bytes of which one instruction adds four products with signed ones to each lane; empty if there are none.
    Type byte_products;
};

/// That of the plan which this thread is making.
const Machine& machine();

struct Layer {
    /// Defines `output` as the tensor, with its dimensions in this order.
    Layer(const Tensor& tensor, const Order& order, const std::string& name);

    Shape shape;
    Order order;
    /// The order that suits what the tensor reads.
    Order source_order;
    /// That of its anchor's node, if it has one.
    std::string name;
    /// The Var of each axis.
    std::vector<Var> axes;
    /// It is undefined until `schedule` is called.
    Func output;
    /// An anchored tensor replaces it. It starts as `schedule_plainly`.
    std::function<void()> schedule;
    /// False for one that is computed inside another's loops, which have the threads.
    bool is_outermost = true;
    /// What it does, for explain().
    std::string kind = "pointwise";
    int64_t operations = 0;
    /// For a nested one: where the outermost layer computes a strip of rows, and where it keeps rows for the next.
    std::optional<LoopLevel> strip, strips;
    /// Whether its reader's strips overlap.
    bool slides = false;

    /// Vectors along the innermost axis, and threads if it is large enough.
    void schedule_plainly();
    /// Whether so many operations are worth sharing among threads here.
    bool shares(int64_t work) const;
    /// Shares one of the output's loops among threads, if `work` operations in all are worth that.
    void parallelize(const Var& loop, int extent, int64_t work);
    /// Another tensor, as a layer whose output this one places in its own loops and then schedules.
    Layer& nest(const Tensor& tensor, const std::string& name);
    /// Makes it one of the layer's inputs.
    void note_read(const std::shared_ptr<Storage>& storage);
    /// The output at an index in the order of the axes.
    Expr operator()(const Index& index) const;

    /// The elements of formulas that have been read, so that a value with several readers is one Expr.
    struct Known {
        Index index;
        Expr value;
        size_t place;
    };
    std::multimap<const TensorNode*, Known> known;
    std::vector<std::shared_ptr<Storage>> reads;
    std::vector<const Node*> sources;
    /// The recipes and views that have been read, in order. Layers with the same trace are the same program.
    std::string trace;
    const TensorNode* last_read = nullptr;
    std::list<Layer> nested;
    bool is_constant = false;
};

}  // namespace mh::dnn
