#include "random/flow_steps.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "support/error.hpp"

namespace mh::test {
namespace {

constexpr int kMostRepetitions = 40;

Formula integer(int value) { return number(Int(32), value); }

std::string braced(const std::string& lines) {
    std::string text = "{\n";
    for (size_t i = 0; i < lines.size(); ++i) text.append(i == 0 || lines[i - 1] == '\n' ? 4 : 0, ' ') += lines[i];
    return text + "}";
}

std::string text_of(const std::vector<Formula>& channels) {
    std::string text;
    for (const Formula& channel : channels) text += (text.empty() ? "" : ", ") + channel.text;
    return channels.size() == 1 ? text : "Pixel{" + text + "}";
}

Pixel pixel_of(const std::vector<Formula>& channels, const Tracing& tracing) {
    std::vector<Pixel> parts;
    for (const Formula& channel : channels) parts.emplace_back(channel.trace(tracing));
    return Pixel(parts);
}

Step return_of(const std::vector<Formula>& channels) {
    return {"MH_RETURN(" + text_of(channels) + ");\n",
            [=](Tracing& tracing) { MH_RETURN(pixel_of(channels, tracing)); },
            [=](Running& running) {
                running.returned.clear();
                for (const Formula& channel : channels) running.returned.push_back(channel.run(running));
                return Exit::Return;
            }};
}

Step break_step() {
    return {"MH_BREAK;\n", [](Tracing&) { MH_BREAK; }, [](Running&) { return Exit::Break; }};
}

Step continue_step() {
    return {"MH_CONTINUE;\n", [](Tracing&) { MH_CONTINUE; }, [](Running&) { return Exit::Continue; }};
}

Step assign(size_t place, const Formula& value) {
    return {concat("v", place, " = ", value.text, ";\n"),
            [=](Tracing& tracing) { *tracing.variables[place].local = value.trace(tracing); },
            [=](Running& running) {
                running.variables[place][0] = value.run(running);
                return Exit::None;
            }};
}

Step assign_element(size_t place, const Formula& index, const Formula& value) {
    return {concat("v", place, "[", index.text, "] = ", value.text, ";\n"),
            [=](Tracing& tracing) { (*tracing.variables[place].array)[index.trace(tracing)] = value.trace(tracing); },
            [=](Running& running) {
                Words& elements = running.variables[place];
                if (const auto at = static_cast<size_t>(index.run(running)); at < elements.size())
                    elements[at] = value.run(running);
                return Exit::None;
            }};
}

/// One to three arms. The last has no condition if there is one arm more than there are conditions.
Step chain(const std::vector<Formula>& conditions, const std::vector<Step>& arms) {
    std::string text;
    for (size_t i = 0; i < arms.size(); ++i) {
        text += i == conditions.size() ? " MH_ELSE "
                                       : concat(i == 0 ? "MH_IF (" : " MH_ELSE_IF (", conditions[i].text, ") ");
        text += braced(arms[i].text);
    }
    const auto trace = [=](Tracing& tracing) {
        const auto arm = [&](size_t i) { return i < arms.size() ? arms[i].trace(tracing) : void(); };
        // clang-format off
        if (arms.size() == 1) {
            MH_IF (conditions[0].trace(tracing)) { arm(0); }
        } else if (conditions.size() == 1) {
            MH_IF (conditions[0].trace(tracing)) { arm(0); }
            MH_ELSE { arm(1); }
        } else {
            MH_IF (conditions[0].trace(tracing)) { arm(0); }
            MH_ELSE_IF (conditions[1].trace(tracing)) { arm(1); }
            MH_ELSE { arm(2); }
        }
        // clang-format on
    };
    return {text + "\n", trace, [=](Running& running) {
                for (size_t i = 0; i < arms.size(); ++i) {
                    if (i == conditions.size() || conditions[i].run(running) != 0) return arms[i].run(running);
                }
                return Exit::None;
            }};
}

Step while_step(const Formula& condition, const Step& body) {
    return {concat("MH_WHILE (", condition.text, ") ", braced(body.text), "\n"),
            [=](Tracing& tracing) {
                MH_WHILE (condition.trace(tracing)) body.trace(tracing);
            },
            [=](Running& running) {
                while (condition.run(running) != 0) {
                    const Exit exit = body.run(running);
                    if (exit == Exit::Return) return exit;
                    if (exit == Exit::Break) break;
                }
                return Exit::None;
            }};
}

}  // namespace

Step block_of(std::vector<Step> steps) {
    std::string text;
    for (const Step& step : steps) text += step.text;
    const auto shared = std::make_shared<const std::vector<Step>>(std::move(steps));
    return {text,
            [shared](Tracing& tracing) {
                const size_t outer = tracing.variables.size();
                for (const Step& step : *shared) step.trace(tracing);
                while (tracing.variables.size() > outer) tracing.variables.pop_back();
            },
            [shared](Running& running) {
                const size_t outer = running.variables.size();
                Exit exit = Exit::None;
                for (size_t i = 0; i < shared->size() && exit == Exit::None; ++i) exit = (*shared)[i].run(running);
                running.variables.resize(outer);
                return exit;
            }};
}

Step counted_loop(size_t place, const Formula& begin, const Formula& end, const Step& body, bool is_parallel) {
    const auto trace = [=](Tracing& tracing) {
        const auto trace_body = [&](const Expr& counter) {
            tracing.variables.push_back({counter, nullptr, nullptr});
            body.trace(tracing);
            tracing.variables.pop_back();
        };
        if (is_parallel) {
            MH_PARALLEL_FOR (i, begin.trace(tracing), end.trace(tracing)) trace_body(i);
        } else {
            MH_FOR (i, begin.trace(tracing), end.trace(tracing)) trace_body(i);
        }
    };
    const auto run = [=](Running& running) {
        for (int64_t i = begin.run(running), limit = end.run(running); i < limit; ++i) {
            running.variables.push_back({i});
            const Exit exit = body.run(running);
            running.variables.pop_back();
            if (exit == Exit::Return) return exit;
            if (exit == Exit::Break) break;
        }
        return Exit::None;
    };
    return {concat(is_parallel ? "MH_PARALLEL_FOR" : "MH_FOR", " (v", place, ", ", begin.text, ", ", end.text, ") ",
                   braced(body.text), "\n"),
            trace, run};
}

Step StepGenerator::declare(const Formula& initial, FlowVariable::Use use) {
    variables.push_back({initial.type, use});
    return {concat("Local<", initial.type, "> v", variables.size() - 1, " = ", initial.text, ";\n"),
            [=](Tracing& tracing) {
                auto local = std::make_unique<DynamicLocal>(initial.type, initial.trace(tracing));
                tracing.variables.push_back({Expr(), std::move(local), nullptr});
            },
            [=](Running& running) {
                running.variables.push_back({initial.run(running)});
                return Exit::None;
            }};
}

Step StepGenerator::declare_array() {
    const Type type = random_type(choices_);
    const int size = choices_.between(1, 4);
    variables.push_back({type, FlowVariable::Free, size});
    return {concat("LocalArray<", type, "> v", variables.size() - 1, "(", size, ");\n"),
            [=](Tracing& tracing) {
                tracing.variables.push_back({Expr(), nullptr, std::make_unique<DynamicLocalArray>(type, size)});
            },
            [=](Running& running) {
                running.variables.emplace_back(size);
                return Exit::None;
            }};
}

Step StepGenerator::declaration() {
    const Choices::Scope scope(choices_, 'd');
    if (choices_.percent(12)) return declare_array();
    const Type type = choices_.percent(65) ? random_type(choices_) : Int(32);
    return declare(choices_.percent(55) ? formulas.make(type, 1) : formulas.uniform(type, 0), FlowVariable::Free);
}

Step StepGenerator::assignment() {
    std::vector<int> places;
    for (size_t i = 0; i < variables.size(); ++i) {
        if (variables[i].use != FlowVariable::ReadOnly) places.push_back(static_cast<int>(i));
    }
    if (places.empty()) return declaration();
    const int place = choices_.among(places);
    const FlowVariable chosen = variables[place];
    if (chosen.size > 0) {
        const Formula index = formulas.index(chosen.size);
        return assign_element(place, index, formulas.make(chosen.type, choices_.below(3)));
    }
    const Formula old = variable_at(place, chosen.type);
    if (chosen.operation) return assign(place, apply(chosen.operation, {old, formulas.make(chosen.type, 1)}));
    return assign(place, choices_.percent(25) ? formulas.make(chosen.type, choices_.below(3)) : formulas.combined(old));
}

std::vector<Formula> StepGenerator::result() {
    std::vector<Formula> channels;
    for (int channel = 0; channel < result_channels_; ++channel) channels.push_back(formulas.make(result_type_, 1));
    return channels;
}

Step StepGenerator::jump() {
    return choices_.one_of<Step>({
        {may_break_ ? 5 : 0, break_step},
        {may_continue_ ? 3 : 0, continue_step},
        {result_channels_ > 0 ? 2 : 0, [&] { return return_of(result()); }},
    });
}

Step StepGenerator::branch(int depth) {
    std::vector<Formula> conditions;
    std::vector<Step> arms;
    const int form = choices_.weighted({10, 6, 1, 2});
    for (int i = 0; i < (form == 3 ? 3 : form == 0 ? 1 : 2); ++i) {
        if (i == 0 || (i == 1 && form >= 2)) conditions.push_back(formulas.condition());
        const size_t outer = variables.size();
        std::vector<Step> steps;
        const bool jumps = (may_continue_ || result_channels_ > 0) && choices_.percent(may_continue_ ? 40 : 20);
        if (!jumps || choices_.percent(50)) add_steps(steps, depth - 1);
        if (jumps) steps.push_back(jump());
        variables.resize(outer);
        arms.push_back(block_of(steps));
    }
    return chain(conditions, arms);
}

int StepGenerator::random_trips() { return choices_.between(2, std::clamp(kMostRepetitions / repetitions_, 2, 9)); }

std::vector<Step> StepGenerator::loop_steps(int depth, bool may_break) {
    const bool could_break = std::exchange(may_break_, may_break), could_continue = std::exchange(may_continue_, true);
    std::vector<Step> steps;
    add_steps(steps, depth);
    may_break_ = could_break;
    may_continue_ = could_continue;
    return steps;
}

Step StepGenerator::loop_body(int depth, int trips, std::vector<Step> first) {
    const size_t outer = variables.size();
    repetitions_ *= trips;
    for (const Step& step : loop_steps(depth - 1, true)) first.push_back(step);
    repetitions_ /= trips;
    variables.resize(outer);
    return block_of(first);
}

Step StepGenerator::for_loop(int depth) {
    const int trips = random_trips();
    const int first = choices_.around_zero(2);
    Formula begin = formulas.uniform(Int(32), first), end = formulas.uniform(Int(32), first + trips);
    choices_.one_of<void>({
        {8, [] {}},
        {4, [&] { end = formulas.below(trips + 1); }},
        {2, [&] { begin = formulas.below(trips + 2); }},
        {2,
         [&] {
             begin = formulas.make(Int(32), 0);
             end = apply("add", {begin, choices_.percent(50) ? formulas.below(trips + 1) : integer(trips)});
         }},
        {1, [&] { end = formulas.uniform(Int(32), first + 1 - choices_.below(3)); }},
    });
    variables.push_back({Int(32), FlowVariable::ReadOnly});
    const Step body = loop_body(depth, trips, {});
    variables.pop_back();
    return counted_loop(variables.size(), begin, end, body);
}

Step StepGenerator::while_loop(int depth) {
    const int trips = random_trips();
    const size_t place = variables.size();
    const Formula left = variable_at(place, Int(32));
    const Step count_down = assign(place, apply("subtract", {left, integer(1)}));
    const Formula any_left = apply("greater", {left, integer(0)});
    const int form = choices_.weighted({4, 5, 2, 2});
    // The last form starts far from zero in the lanes that do not enter it.
    const Formula start = form == 3              ? apply("subtract", {formulas.below(trips + 2), integer(2)})
                          : choices_.percent(50) ? formulas.below(trips + 1)
                                                 : formulas.uniform(Int(32), trips);
    std::vector<Step> steps = {declare(start, FlowVariable::ReadOnly)};
    if (form == 3) {
        const Step loop = while_step(apply("not_equal", {left, integer(0)}), loop_body(depth, trips, {count_down}));
        steps.push_back(chain({any_left}, {loop}));
    } else if (form == 2) {
        const Step leave = chain({apply("logical_not", {any_left})}, {break_step()});
        steps.push_back(while_step(number(Bool(), 1), loop_body(depth, trips, {leave, count_down})));
    } else {
        const Formula condition = form == 0 ? any_left : apply("logical_and", {any_left, formulas.condition()});
        steps.push_back(while_step(condition, loop_body(depth, trips, {count_down})));
    }
    // The count stays in scope, so that it may be read after the loop.
    return {steps[0].text + steps[1].text,
            [=](Tracing& tracing) {
                for (const Step& step : steps) step.trace(tracing);
            },
            [=](Running& running) {
                steps[0].run(running);
                return steps[1].run(running);
            }};
}

Step StepGenerator::step(int depth) {
    const int nests = depth > 0 ? 1 : 0;
    const int loops = depth > 0 && 2 * repetitions_ <= kMostRepetitions ? (store || may_continue_ ? 1 : 3) : 0;
    return choices_.one_of<Step>({
        {store ? 25 : 0, store},
        {store ? 10 : 20, [&] { return assignment(); }},
        {3, [&] { return declaration(); }},
        {nests * 16, [&] { return branch(depth); }},
        {loops * 4, [&] { return for_loop(depth); }},
        {loops * 4, [&] { return while_loop(depth); }},
    });
}

void StepGenerator::add_steps(std::vector<Step>& steps, int depth) {
    const Choices::Scope scope(choices_, 'B');
    choices_.repeat('s', 1, 4, [&] { steps.push_back(step(depth)); });
}

FlowValue StepGenerator::value(Type type, int channels) {
    result_type_ = type;
    result_channels_ = channels;
    const size_t outer = variables.size();
    std::vector<Step> steps;
    choices_.repeat('L', 1, 4, [&] { steps.push_back(declaration()); });
    add_steps(steps, 1 + choices_.weighted({2, 5, 4, 1}));
    // Most variables go into the value, so that little is dead.
    std::vector<Formula> last = result();
    for (size_t place = outer; place < variables.size(); ++place) {
        if (variables[place].size > 0 || !choices_.percent(80)) continue;
        Formula& channel = last[place % last.size()];
        const Formula term = convert(variable_at(place, variables[place].type), type);
        channel = apply(type.is_bool() ? "bit_xor" : "add", {channel, term});
    }
    variables.resize(outer);
    const std::string text = braced(block_of(steps).text + "return " + text_of(last) + ";\n");
    const auto trace = [=](Tracing& tracing) {
        for (const Step& step : steps) step.trace(tracing);
        const Pixel pixel = pixel_of(last, tracing);
        while (tracing.variables.size() > outer) tracing.variables.pop_back();
        return pixel;
    };
    steps.push_back(return_of(last));
    return {text, trace, [whole = block_of(steps)](Running& running) {
                whole.run(running);
                return running.returned;
            }};
}

Value random_flow(Choices& choices, const Leaves& leaves, Type type) {
    constexpr int kReach = 3;
    const std::string offset_name = "offset";
    std::vector<Expr> reads;
    StepGenerator* generator = nullptr;
    const auto read = [&]() -> Formula {
        if (leaves.coordinate && choices.percent(15)) return given(leaves.coordinate());
        if (!choices.percent(50)) {
            const Value value = leaves.read();
            reads.push_back(value.expr);
            return given(value);
        }
        const Formula offset = generator->formulas.below(kReach + 1);
        const Value value = leaves.read_beside({Var(offset_name), offset.text}, kReach);
        const auto at = [=](const Expr& by) {
            return Expr(graph::substitute(value.expr.node(), {{offset_name, by.node()}}));
        };
        reads.push_back(at(0));
        return {value.type(), value.text, [=](const Tracing& tracing) { return at(offset.trace(tracing)); }, nullptr};
    };
    StepGenerator steps(choices, read, leaves.make_scalar, 3);
    generator = &steps;
    const FlowValue flow = steps.value(type, 1);
    Tracing tracing;
    Expr result = traced([&] { return flow.trace(tracing); });
    // The schedule counts on each read, even one that turned out to be dead.
    for (const Expr& each : reads) result = select(constant(Bool(), 0), cast(type, each), result);
    return {result, "traced([&] " + flow.text + ")"};
}

}  // namespace mh::test
