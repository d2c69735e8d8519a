// Random Funcs: inputs, boundary conditions, pure definitions and updates.
#include <algorithm>

#include "graph/function.hpp"
#include "random/func_model.hpp"
#include "random/trial.hpp"
#include "support/error.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

Var variable(int dimension) { return {std::string(1, "xyzw"[dimension])}; }

std::vector<Value> values_of(const std::vector<Index>& indices) {
    std::vector<Value> values;
    values.reserve(indices.size());
    for (const Index& index : indices) values.push_back(index.value);
    return values;
}

/// What the functions of one program have in common.
struct Style {
    int rank = 1;
    /// The usual extent of each dimension.
    std::vector<int> sizes;
    bool is_wild = false;
    bool has_control_flow = false;
    /// Few points, each of enough steps for the threads of a block to share.
    bool has_long_reductions = false;
};

/// Makes one definition of the last function in the list.
class StageGenerator {
public:
    StageGenerator(Choices& choices, std::vector<FunctionModel>& functions, const Style& style)
        : choices_(choices),
          functions_(functions),
          style_(style),
          self_(static_cast<int>(functions.size()) - 1),
          function_(functions.back()),
          is_pure_(function_.dimensions, true) {}

    void define_pure() {
        ValueGenerator generator(choices_, leaves());
        std::vector<Value> values;
        const int depth = choices_.weighted({15, 35, 35, 15});
        for (Type type : function_.types) values.push_back(generator.make(type, depth));
        assign(own_indices(), values);
    }

    void define_update() {
        for (int d = 0; d < function_.dimensions; ++d) is_pure_[d] = !choices_.percent(35);
        if (choices_.percent(80)) add_domain();
        const std::vector<Index> target = own_indices();
        is_update_ = true;

        ValueGenerator generator(choices_, leaves());
        if (domain_.defined() && choices_.percent(25)) {
            const Value predicate = generator.condition(1);
            domain_.where(predicate.expr);
            function_.text += concat(domain_name(), ".where(", predicate.text, ");\n");
        }
        std::vector<Value> values;
        const int elements = static_cast<int>(function_.types.size());
        for (int element = 0; element < elements; ++element) {
            const Choices::Scope scope(choices_, 'e');
            const Type type = function_.types[element];
            const int depth = choices_.weighted({5, 4, 1});
            values.push_back(choices_.one_of<Value>({
                {style_.has_long_reductions ? 50 : 12,
                 [&] {
                     return generator.combined(call({self_, target}, element), depth);
                 }},
                {6,
                 [&] {
                     return generator.combined(call({self_, beside(target)}, element), depth);
                 }},
                {2, [&] { return generator.make(type, depth); }},
                {elements > 1 ? 4 : 0,
                 [&] {
                     return generator.converted(call({self_, target}, (element + 1) % elements), type);
                 }},
            }));
        }
        assign(target, values);
    }

private:
    std::string domain_name() const { return concat("r", self_, "_", function_.stages.size()); }

    void add_domain() {
        Region region;
        std::vector<Value> bounds;
        std::vector<Interval> ranges;
        const auto impure = std::find(is_pure_.begin(), is_pure_.end(), false);
        choices_.repeat('r', 1, 2, [&] {
            // A scan or a histogram runs along a whole side.
            const bool is_long = ranges.empty() && impure != is_pure_.end() && choices_.percent(50);
            const int min = choices_.around_zero(2);
            const int extent = style_.has_long_reductions && ranges.empty() ? choices_.between(40, 700)
                               : is_long ? std::min(style_.sizes[impure - is_pure_.begin()], 70)
                                         : choices_.among({1, 2, 3, 3, 3, 4, 5, 9, 0});
            const bool is_constant = !choices_.percent(25);
            bounds.push_back(int_argument(choices_, min, is_constant ? 0 : 30));
            bounds.push_back(int_argument(choices_, extent, is_constant ? 0 : 100));
            region.emplace_back(bounds[bounds.size() - 2].expr, bounds.back().expr);
            ranges.push_back({min, min + std::max(extent, 1) - 1});
            stage_.has_constant_reduction = stage_.has_constant_reduction && is_constant && extent > 0;
        });
        domain_ = RDom(region, domain_name());
        function_.text += concat("RDom ", domain_name(), "(", joined(bounds), ");\n");
        for (int d = 0; d < domain_.dimensions(); ++d) {
            stage_.reduction[domain_[d].name()] = ranges[d];
            reduction_variables_.push_back(fixed_index({domain_[d], domain_[d].name()}, ranges[d]));
        }
    }

    /// The pure variables, with the one of that dimension first.
    std::vector<Index> pure_variables(int preferred) const {
        std::vector<Index> variables;
        for (int step = 0; step < function_.dimensions; ++step) {
            const int d = (preferred + step) % function_.dimensions;
            if (is_pure_[d]) variables.push_back(variable_index(variable(d), d));
        }
        return variables;
    }

    /// Null inside a coordinate, so that gathers do not nest without end.
    std::function<Value()> data() {
        if (in_coordinate_) return nullptr;
        return [this] {
            in_coordinate_ = true;
            const Value value = read();
            in_coordinate_ = false;
            return Value{cast<int>(value.expr), "i32(" + value.text + ")"};
        };
    }

    std::vector<Index> own_indices() {
        std::vector<Index> indices;
        for (int d = 0; d < function_.dimensions; ++d) {
            indices.push_back(is_pure_[d] ? variable_index(variable(d), d)
                                          : random_index(choices_, {{}, reduction_variables_, data(), true}));
        }
        return indices;
    }

    /// The neighbour that a scan reads.
    std::vector<Index> beside(std::vector<Index> indices) {
        for (int d = 0; d < function_.dimensions; ++d) {
            if (!is_pure_[d]) indices[d] = shifted(indices[d], choices_.among({-1, -1, 1, -2, 0}));
        }
        return indices;
    }

    Access random_access() {
        const Choices::Scope scope(choices_, 'a');
        if (is_update_ && choices_.percent(8)) return {self_, own_indices()};
        const int distance = choices_.percent(30) ? choices_.below(self_) : 0;
        Access access{self_ - 1 - distance, {}};
        const bool transposes = choices_.percent(style_.is_wild ? 6 : 1);
        const int rank = functions_[access.function].dimensions;
        for (int d = 0; d < rank; ++d) {
            const int own = transposes && d < 2 ? 1 - d : d;
            // A dimension that the caller lacks is reduced over, or read at a few places, as channels are.
            const bool is_matched = own < function_.dimensions && is_pure_[own];
            const bool has_variables = is_matched || choices_.percent(20);
            access.indices.push_back(random_index(
                choices_, {has_variables ? pure_variables(own) : std::vector<Index>(), reduction_variables_,
                           has_variables || choices_.percent(25) ? data() : nullptr, style_.is_wild}));
        }
        return access;
    }

    Value call(const Access& access, int element) {
        stage_.accesses.push_back(access);
        const FunctionModel& callee = functions_[access.function];
        const std::string text = concat(callee.name, "(", joined(values_of(access.indices)), ")");
        if (callee.input.defined()) return {callee.input(exprs_of(values_of(access.indices))), text};
        const FuncRef reference = callee.func(exprs_of(values_of(access.indices)));
        if (callee.types.size() == 1) return {reference, text};
        return {reference[element], concat(text, "[", element, "]")};
    }

    int random_element(const Access& access) {
        return choices_.below(static_cast<int>(functions_[access.function].types.size()));
    }

    Value read() {
        const Access access = random_access();
        return call(access, random_element(access));
    }

    Value read_beside(const Value& offset, int reach) {
        Access access = random_access();
        if (access.function != self_ && !access.indices.empty()) {
            Index& moved = access.indices[choices_.below(static_cast<int>(access.indices.size()))];
            moved = sum(moved, fixed_index(offset, {0, reach}));
        }
        return call(access, random_element(access));
    }

    std::vector<Value> taps() {
        const Access centre = random_access();
        const int element = random_element(centre);
        const int rank = static_cast<int>(centre.indices.size());
        if (centre.function == self_ || rank == 0) return {call(centre, element)};
        const int along = choices_.below(rank);
        const int count = choices_.among({2, 3, 3, 3, 4, 5});
        const int rows = rank > 1 && count <= 3 && choices_.percent(25) ? count : 1;
        std::vector<Value> values;
        for (int tap = 0; tap < count * rows; ++tap) {
            Access access = centre;
            access.indices[along] = shifted(centre.indices[along], tap % count - (count - 1) / 2);
            Index& across = access.indices[(along + 1) % rank];
            across = shifted(across, tap / count - (rows - 1) / 2);
            values.push_back(call(access, element));
        }
        return values;
    }

    Leaves leaves() {
        std::vector<Index> variables = pure_variables(0);
        variables.insert(variables.end(), reduction_variables_.begin(), reduction_variables_.end());
        Leaves result{[this] { return read(); }, [this] { return taps(); }, nullptr};
        if (!variables.empty()) result.coordinate = [this, variables] { return choices_.among(variables).value; };
        if (style_.has_control_flow && choices_.percent(50))
            result.read_beside = [this](const Value& offset, int reach) { return read_beside(offset, reach); };
        return result;
    }

    void assign(const std::vector<Index>& target, const std::vector<Value>& values) {
        function_.func(exprs_of(values_of(target))) = Tuple(exprs_of(values));
        const std::string right = values.size() == 1 ? values[0].text : "{" + joined(values) + "}";
        function_.text += concat(function_.name, "(", joined(values_of(target)), ") = ", right, ";\n");
        stage_.accesses.push_back({self_, target});
        // A domain that nothing mentions is no part of the update.
        if (!function_.func.function()->stages.back().domain) stage_.reduction.clear();
        function_.stages.push_back(stage_);
    }

    Choices& choices_;
    const std::vector<FunctionModel>& functions_;
    const Style& style_;
    int self_;
    FunctionModel& function_;
    StageModel stage_;
    std::vector<bool> is_pure_;
    RDom domain_;
    std::vector<Index> reduction_variables_;
    bool is_update_ = false;
    bool in_coordinate_ = false;
};

class ProgramGenerator {
public:
    explicit ProgramGenerator(Choices& choices) : choices_(choices) {}

    ProgramModel generate() {
        choose_style();
        choices_.repeat('I', 1, 2, [&] { add_input(); });
        std::vector<int> computed;
        choices_.repeat('F', 1,
                        style_.has_long_reductions ? 2
                        : choices_.percent(35)     ? 8
                                                   : 3,
                        [&] {
                            if (!computed.empty() && choices_.percent(15)) add_boundary();
                            add_function();
                            computed.push_back(last());
                        });
        program_.outputs[last()] = random_box(functions_.back().dimensions, false);
        choices_.repeat('O', 0, choices_.percent(15) ? 2 : 0, [&] {
            const int output = choices_.among(computed);
            program_.outputs.try_emplace(output, random_box(functions_[output].dimensions, choices_.percent(50)));
        });
        return program_;
    }

private:
    int last() const { return static_cast<int>(functions_.size()) - 1; }

    void choose_style() {
        const Choices::Scope scope(choices_, 'Z');
        style_.is_wild = choices_.percent(40);
        style_.has_control_flow = choices_.percent(25);
        style_.rank = 1 + choices_.weighted({20, 50, 23, 7});
        style_.has_long_reductions = tests_a_device() && choices_.percent(35);
        const int width = style_.has_long_reductions ? choices_.between(1, 9) : random_width(choices_);
        const int height = style_.has_long_reductions
                               ? choices_.between(1, 3)
                               : random_height(choices_, style_.rank > 2 ? 3 * style_.rank * width : width);
        style_.sizes = {width, height, choices_.between(1, 4), choices_.between(1, 3)};
        if (style_.rank > 2 && choices_.percent(30))
            std::rotate(style_.sizes.begin(), style_.sizes.begin() + 2, style_.sizes.begin() + 3);
    }

    int random_rank() {
        return choices_.percent(style_.is_wild ? 15 : 5) ? choices_.weighted({1, 6, 6, 3, 1}) : style_.rank;
    }

    /// A box of the program's sizes, or with `varies` of sizes near those or tiny.
    Box random_box(int dimensions, bool varies) {
        const Choices::Scope scope(choices_, 'B');
        const bool is_moved = choices_.percent(30);
        Box box;
        for (int d = 0; d < dimensions; ++d) {
            const int min = is_moved ? choices_.around_zero(9) : 0;
            const int change = varies && choices_.percent(40) ? choices_.around_zero(3) : 0;
            const int size = varies && choices_.percent(12) ? 2 : style_.sizes[d];
            box.push_back({min, min + std::max(1, size + change) - 1});
        }
        return box;
    }

    FunctionModel& add(const char* prefix, int dimensions, std::vector<Type> types) {
        FunctionModel& function = functions_.emplace_back();
        function.name = concat(prefix, last());
        function.dimensions = dimensions;
        function.types = std::move(types);
        return function;
    }

    void add_input() {
        const int rank = random_rank();
        FunctionModel& function = add("in", rank, {random_type(choices_)});
        function.input = ImageParam(function.types[0], rank, function.name);
        if (choices_.percent(45)) add_boundary();
    }

    /// Continues the last function beyond a box.
    void add_boundary() {
        const Choices::Scope scope(choices_, 'b');
        const FunctionModel source = functions_.back();
        if (source.dimensions == 0) return;
        Access access{last(), {}};
        Region bounds;
        std::string text;
        // An input's own shape is what its readers need, which is the box unless something reads it directly too.
        const bool uses_shape = source.input.defined() && choices_.percent(60);
        const Box box = random_box(source.dimensions, true);
        const int percent_scalar = choices_.among({0, 100});
        for (int d = 0; d < source.dimensions; ++d) {
            const bool is_open = !uses_shape && choices_.percent(15);
            const Value min = int_argument(choices_, static_cast<int>(box[d].min), percent_scalar / 2);
            const Value extent = int_argument(choices_, box[d].extent(), percent_scalar);
            bounds.push_back(is_open ? Range() : Range(min.expr, extent.expr));
            access.indices.push_back(is_open ? variable_index(variable(d), d) : fixed_index({}, box[d]));
            text += concat(d == 0 ? ", {{" : "}, {", is_open ? "" : joined({min, extent}));
        }
        text = uses_shape ? "" : text + "}}";

        using BoundaryConditions::Source;
        const Source from = source.input.defined() ? Source(source.input) : Source(source.func);
        if (uses_shape) bounds = from.bounds();
        FunctionModel& function = add("edge", source.dimensions, source.types);
        const auto extend = [&](const char* mode, Func (*apply)(const Source&, const Region&)) {
            function.func = apply(from, bounds);
            return concat(mode, "(", source.name);
        };
        const auto surround = [&] {
            std::vector<Value> outside;
            for (Type type : source.types) outside.push_back(ValueGenerator(choices_, {}).uniform(type));
            function.func = BoundaryConditions::constant_exterior(from, Tuple(exprs_of(outside)), bounds);
            return concat("constant_exterior(", source.name, ", {", joined(outside), "}");
        };
        const auto call = choices_.one_of<std::string>({
            {3, [&] { return extend("repeat_edge", BoundaryConditions::repeat_edge); }},
            {2, [&] { return extend("mirror_interior", BoundaryConditions::mirror_interior); }},
            {1, [&] { return extend("mirror_image", BoundaryConditions::mirror_image); }},
            {1, [&] { return extend("repeat_image", BoundaryConditions::repeat_image); }},
            {2, surround},
        });
        function.text = concat("Func ", function.name, " = ", call, text, ");\n");
        function.stages.emplace_back().accesses = {access};
        function.is_opaque = true;
    }

    void add_function() {
        const int rank = random_rank();
        std::vector<Type> types = {choices_.percent(55) ? random_type(choices_) : functions_.back().types[0]};
        // Only these have atomics.
        if (style_.has_long_reductions && choices_.percent(50)) types[0] = choices_.percent(50) ? UInt(32) : Int(32);
        choices_.repeat('T', 0, choices_.percent(12) ? 2 : 0, [&] { types.push_back(random_type(choices_)); });
        FunctionModel& function = add("f", rank, types);
        function.func = Func(function.name);
        {
            const Choices::Scope scope(choices_, 'D');
            StageGenerator(choices_, functions_, style_).define_pure();
        }
        choices_.repeat('U', style_.has_long_reductions ? 1 : 0,
                        style_.has_long_reductions || choices_.percent(40) ? 2 : 0,
                        [&] { StageGenerator(choices_, functions_, style_).define_update(); });
    }

    Choices& choices_;
    ProgramModel program_;
    std::vector<FunctionModel>& functions_ = program_.functions;
    Style style_;
};

}  // namespace

ProgramModel random_definitions(Choices& choices) { return ProgramGenerator(choices).generate(); }

}  // namespace mh::test
