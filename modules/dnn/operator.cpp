#include "operator.hpp"

#include <algorithm>
#include <set>

namespace mh::dnn {
namespace {

const Attribute* find_kind(const Operation& operation, const std::string& name, Attribute::Kind kind, const char* what,
                           bool is_optional) {
    const Attribute* attribute = operation.find(name);
    if (!attribute && !is_optional) fail("it lacks the attribute '", name, "'");
    if (attribute && attribute->kind != kind) fail("its attribute '", name, "' must be ", what);
    return attribute;
}

// What we lack of an attribute, or nothing.
std::string objection_to(const Attribute& attribute, const std::string& known) {
    const std::string words = " " + known + " ";
    if (attribute.name.find_first_of(" =|") != std::string::npos || attribute.name.empty())
        return text("the attribute '", attribute.name, "'");
    if (words.find(" " + attribute.name + " ") != std::string::npos) return {};
    const size_t at = words.find(" " + attribute.name + "=");
    if (at == std::string::npos) return text("the attribute '", attribute.name, "'");
    const size_t first = at + attribute.name.size() + 2;
    const std::string choices = "|" + words.substr(first, words.find(' ', first) - first) + "|";
    const std::string value = attribute.kind == Attribute::Integer ? text(attribute.integers[0]) : attribute.text;
    const bool is_known = value.find('|') == std::string::npos && choices.find("|" + value + "|") != std::string::npos;
    return is_known ? "" : text(attribute.name, " = '", value, "'");
}

}  // namespace

const Tensor& Operation::operator[](size_t input) const {
    if (!has(input)) fail("it lacks input ", input);
    return inputs[input];
}

const Attribute* Operation::find(const std::string& name) const {
    for (const Attribute& attribute : node.attributes) {
        if (attribute.name == name) return &attribute;
    }
    return nullptr;
}

int64_t Operation::integer(const std::string& name, std::optional<int64_t> usual) const {
    const Attribute* attribute = find_kind(*this, name, Attribute::Integer, "an integer", usual.has_value());
    return attribute ? attribute->integers.at(0) : usual.value_or(0);
}

float Operation::real(const std::string& name, std::optional<float> usual) const {
    const Attribute* attribute = find_kind(*this, name, Attribute::Real, "a float", usual.has_value());
    return attribute ? attribute->reals.at(0) : usual.value_or(0);
}

std::string Operation::word(const std::string& name, const std::string& usual) const {
    const Attribute* attribute = find_kind(*this, name, Attribute::Text, "a string", true);
    return attribute ? attribute->text : usual;
}

std::vector<int64_t> Operation::integers(const std::string& name, const std::vector<int64_t>& usual) const {
    const Attribute* attribute = find_kind(*this, name, Attribute::Integers, "a list of integers", true);
    return attribute ? attribute->integers : usual;
}

std::vector<int64_t> Operation::list(size_t input, const std::string& name) const {
    return has(input) ? integers_of(inputs[input]) : integers(name);
}

int axis_of(int64_t axis, int rank) {
    if (axis < -rank || axis >= rank) fail("a tensor of ", rank, " axes has no axis ", axis);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int extent_of(int64_t value, const char* what, int least) {
    if (value < least || value > kMostElements)
        fail(what, " must be from ", least, " to ", kMostElements, ", but is ", value);
    return static_cast<int>(value);
}

const Operator* find_operator(const Node& node) {
    const std::string name = node.domain.empty() ? node.op : node.domain + "." + node.op;
    const Operators& all = all_operators();
    const auto found = std::find_if(all.begin(), all.end(), [&](const Operator& op) { return name == op.name; });
    return found == all.end() ? nullptr : &*found;
}

void require_supported(const Model& model) {
    constexpr size_t kMostNamed = 20;
    std::set<std::string> seen;
    std::string message;
    for (const Node& node : model.nodes) {
        const auto lack = [&](const std::string& what) {
            if (seen.size() < kMostNamed && seen.insert(what).second)
                message += text("\n  ", what, ", as in the node '", node.name, "'");
        };
        const Operator* op = find_operator(node);
        if (!op) {
            lack(text("the operator ", node.domain, node.domain.empty() ? "" : ".", node.op));
            continue;
        }
        for (const Attribute& attribute : node.attributes) {
            if (const std::string what = objection_to(attribute, op->attributes); !what.empty())
                lack(text(node.op, " with ", what));
        }
        if (const char* what = op->objection ? op->objection(model, node) : nullptr)
            lack(text(node.op, " with ", what));
        for (size_t i = op->most_outputs; i < node.outputs.size(); ++i) {
            if (node.outputs[i] >= 0) lack(text(node.op, " with output ", i));
        }
    }
    if (!message.empty()) fail("it has what is not supported:", message);
}

}  // namespace mh::dnn
