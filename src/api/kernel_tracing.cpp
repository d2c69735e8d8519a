// Running a kernel's body, and making a pipeline of what it returns.
#include <algorithm>

#include "api/image_contents.hpp"
#include "api/pixel_access.hpp"
#include "api/pointwise.hpp"
#include "api/procedure_flow.hpp"
#include "api/traced_kernel.hpp"
#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "minihalide/schedule_view.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::api {

using graph::Field;

class TracedKernel::Builder {
public:
    Builder(TracedKernel& kernel, SourceLocation definition) : kernel_(kernel), definition_(definition) {
        pipeline_.auto_schedule = true;
    }

    void add_scalar(const graph::ParameterPtr& parameter, int argument) {
        kernel_.scalars_.push_back({add_parameter(parameter), argument, parameter.get()});
    }

    Image add_input(const ImageView& view, int argument, SourceLocation where) {
        const ImageShape& shape = view.shape;
        const std::string name = concat("argument", argument + 1);
        const int index = static_cast<int>(pipeline_.arguments.size());
        kernel_.inputs_.push_back({add_buffer(name, shape.depth, shape.channels, where), argument, index});
        const graph::ParameterPtr buffer = pipeline_.arguments.back();
        buffer->reads_are_inside = true;
        if (kernel_.is_windowed_) {
            // With constant sizes, cases that do not apply fold away, and their reads do not widen the windows.
            const ImageShape whole = kernel_.inputs_.back().whole = whole_shape(view, where);
            return isolated_image(buffer, shape.channels, shape.depth, {whole.width, whole.height});
        }
        const Expr width = add_extent(name + ".width"), height = add_extent(name + ".height");
        images_.push_back({buffer.get(), width.node()->parameter.get(), height.node()->parameter.get()});
        return argument_image(buffer, shape.channels, shape.depth, {width, height});
    }

    void add_output(const Image& image) {
        const ImageContents& contents = ImageContents::of(image, definition_);
        const ImageSlots slots =
            add_buffer(concat("result", pipeline_.outputs.size() + 1), contents.depth, contents.channels, definition_);
        const graph::ParameterPtr buffer = pipeline_.arguments.back();
        kernel_.outputs_.push_back(slots);
        pipeline_.outputs.push_back(
            {kernel_.is_windowed_ ? window_function(image, buffer, definition_) : whole_output(image, slots),
             {buffer}});
        host_expressions_.push_back(image.cols().node());
        host_expressions_.push_back(image.rows().node());
    }

    // The body may have captured Funcs that others use too, so the scheduler is given copies.
    void schedule_by(const KernelScheduler& scheduler) {
        graph::require_few_stages(graph::functions_in_order(pipeline_), definition_);
        pipeline_ = graph::snapshot(pipeline_);
        pipeline_.auto_schedule = false;
        std::vector<Func> outputs;
        for (const graph::Output& output : pipeline_.outputs) outputs.emplace_back(output.function);
        scheduler.schedule(outputs);
    }

    // A table of coordinates, such as a resize has, has no bounds once it is stored. Its formula has.
    void inline_coordinate_tables() {
        pipeline_ = graph::snapshot(pipeline_);
        const auto reads = [](const graph::Node& node) { return node.op == Op::Call || node.op == Op::Read; };
        for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline_)) {
            const std::vector<graph::Range>& domain = function->domain;
            if (domain.size() == 3 && graph::as_integer(domain[kY].extent) == 1 && function->types[0] == Int(32) &&
                !graph::find_node(graph::expressions_of(*function), reads)) {
                function->schedule.compute.kind = graph::Level::Inline;
            }
        }
    }

    void finish(std::vector<Requirement> requirements) {
        std::vector<graph::Expr> printed;
        for (const Requirement& requirement : requirements) {
            host_expressions_.push_back(requirement.condition);
            for (const graph::Expr& value : requirement.values()) printed.push_back(value);
        }
        const std::vector<graph::FunctionPtr> functions = graph::functions_in_order(pipeline_);
        graph::require_few_stages(functions, definition_);
        for (const graph::ParameterPtr& parameter : graph::parameters_of(functions)) capture(parameter);
        // A schedule that is given may count on the shape.
        if (pipeline_.auto_schedule && !kernel_.is_windowed_)
            mark_pointwise(pointwise_arguments(pipeline_, functions, images_));
        printed.insert(printed.end(), host_expressions_.begin(), host_expressions_.end());
        for (const graph::Node* node : graph::post_order(printed)) {
            if (node->parameter) capture(node->parameter);
        }
        kernel_.requirements_ = std::move(requirements);
        kernel_.host_expressions_ = std::make_unique<driver::HostExpressions>(host_expressions_, pipeline_.arguments);
        kernel_.host_formulas_ = std::move(host_expressions_);
        kernel_.program_ = std::make_unique<driver::Program>(graph::snapshot(pipeline_), std::move(fixed_slots_));
    }

private:
    graph::FunctionPtr whole_output(const Image& image, const ImageSlots& slots) {
        fix(slots, kX, Field::Min, 0);
        fix(slots, kY, Field::Min, 0);
        graph::FunctionPtr function = output_function(image, false, definition_);
        const auto stores_it = [&](const graph::Output& output) { return output.function == function; };
        const bool is_taken = std::any_of(pipeline_.outputs.begin(), pipeline_.outputs.end(), stores_it);
        return is_taken ? output_function(image, true, definition_) : function;
    }

    void mark_pointwise(const std::vector<uint8_t>& is_pointwise) {
        kernel_.is_pointwise_ = !is_pointwise.empty();
        for (size_t i = 0; i < is_pointwise.size(); ++i) kernel_.inputs_[i].is_pointwise = is_pointwise[i];
    }

    int add_parameter(const graph::ParameterPtr& parameter) {
        pipeline_.arguments.push_back(parameter);
        return std::exchange(kernel_.slot_count_, kernel_.slot_count_ + graph::slot_count(*parameter));
    }

    static graph::ParameterPtr new_parameter(const std::string& name, Type type) {
        auto parameter = std::make_shared<graph::Parameter>();
        parameter->name = name;
        parameter->type = type;
        parameter->is_kernel_argument = true;
        return parameter;
    }

    Expr add_extent(const std::string& name) {
        const graph::ParameterPtr extent = new_parameter(name, Int(32));
        extent->lowest = 1;
        extent->highest = graph::kMaxCoordinate;
        add_parameter(extent);
        return Expr(graph::scalar(extent));
    }

    // The strides are left to the Program, which compiles a variant for each layout that it meets.
    ImageSlots add_buffer(const std::string& name, int depth, int channels, SourceLocation where) {
        const graph::ParameterPtr buffer = new_parameter(name, detail::PixelAccess::stored_type(depth, where));
        buffer->is_buffer = true;
        buffer->dimensions = 3;
        const ImageSlots slots{add_parameter(buffer), depth, channels, floor_log2(buffer->type.bytes())};
        fix(slots, kChannel, Field::Min, 0);
        fix(slots, kChannel, Field::Extent, channels);
        return slots;
    }

    void fix(const ImageSlots& slots, ImageDimension dimension, Field field, int value) {
        fixed_slots_.emplace_back(slots.first_slot + graph::field_offset(dimension, field), value);
    }

    void capture(const graph::ParameterPtr& parameter) {
        const std::vector<graph::ParameterPtr>& known = pipeline_.arguments;
        if (std::find(known.begin(), known.end(), parameter) != known.end()) return;
        if (parameter->is_kernel_argument) {
            fail(definition_, "this Kernel uses an argument that was kept from another run of a Kernel's body. ",
                 "Compute its results from its own parameters.");
        }
        kernel_.captured_.push_back({add_parameter(parameter), -1, parameter.get()});
    }

    TracedKernel& kernel_;
    SourceLocation definition_;
    graph::Pipeline pipeline_;
    std::vector<ImageArgument> images_;
    std::vector<std::pair<int, int64_t>> fixed_slots_;
    std::vector<graph::Expr> host_expressions_;
};

TracedKernel::TracedKernel(KernelBody& body, const KernelScheduler* scheduler,
                           const std::vector<graph::ParameterPtr>& scalars, const Argument* const* arguments,
                           bool is_windowed, SourceLocation definition, SourceLocation where)
    : argument_count_(static_cast<int>(scalars.size())), is_windowed_(is_windowed) {
    Trace trace;
    ProcedureFlow flow;
    const ScopedLocation location(definition);
    Builder builder(*this, definition);
    std::vector<Image> images(scalars.size());
    for (int i = 0; i < static_cast<int>(scalars.size()); ++i) {
        if (scalars[i]) {
            builder.add_scalar(scalars[i], i);
        } else {
            images[i] = builder.add_input(arguments[i]->view, i, where);
        }
    }
    const std::vector<Image> results = body.trace(images);
    flow.check();
    if (results.empty()) fail(definition, "a Kernel must return at least one Image.");
    for (const Image& result : results) builder.add_output(result);
    if (scheduler && !is_windowed && scheduler->covers(arguments)) builder.schedule_by(*scheduler);
    if (is_windowed) builder.inline_coordinate_tables();
    builder.finish(std::move(trace.requirements));
}

}  // namespace mh::api
