#include "api/trace.hpp"

#include <algorithm>

#include "driver/compile.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh {
namespace api {
namespace {

thread_local Trace* current_trace = nullptr;
thread_local SourceLocation current_location;

std::string word_to_string(Type type, int64_t word) {
    if (type == Float(64)) return concat(bit_cast<double>(word));
    if (type == Float(32)) return concat(double{bit_cast<float>(static_cast<uint32_t>(word))});
    return type.is_uint() ? std::to_string(static_cast<uint64_t>(word)) : concat(word);
}

// Each pair was recorded between representatives, so one pass in order reaches the last.
graph::Expr representative(const graph::Expr& extent) {
    if (!current_trace) return extent;
    graph::Expr result = extent;
    for (const auto& [kept, replaced] : current_trace->equal_extents) {
        result = graph::Rewriter([&, &kept = kept, &replaced = replaced](const graph::Expr& node) {
            return graph::equal(node, replaced) ? kept : node;
        })(result);
    }
    return result;
}

void check_now(const Requirement& requirement) {
    std::vector<graph::Expr> expressions = requirement.values();
    expressions.push_back(requirement.condition);
    if (graph::find_node(expressions, [](const graph::Node& node) { return node.parameter != nullptr; })) {
        fail(requirement.where, "a size or a requirement that depends on a Param is checked by the calls of a Kernel, ",
             "but this is outside any. Move it into the Kernel's body.");
    }
    std::vector<int64_t> words(expressions.size());
    const int64_t threads = 1;
    driver::HostExpressions(expressions, {}).evaluate(&threads, words.data());
    if (words.back() == 0) requirement.fail(words.data());
}

void require_equal_extents(const graph::Expr& a, const graph::Expr& b, const std::vector<MessagePart>& message,
                           SourceLocation where) {
    if (!known_equal(a, b)) require(Expr(a) == Expr(b), message, where);
}

// Sizes that are required to be equal spare each other's images their borders.
void note_equality(const graph::Node& condition) {
    if (condition.op != Op::Eq || condition.args[0]->type != Int(32)) return;
    current_trace->equal_extents.emplace_back(representative(condition.args[0]), representative(condition.args[1]));
}

}  // namespace

std::vector<graph::Expr> Requirement::values() const {
    std::vector<graph::Expr> result;
    for (const MessagePart& part : message) {
        if (part.value.defined()) result.push_back(part.value.node());
    }
    return result;
}

void Requirement::fail(const int64_t* words) const {
    std::string text;
    for (const MessagePart& part : message) {
        text += part.value.defined() ? word_to_string(part.value.type(), *words++) : part.text;
    }
    mh::fail(where, text);
}

Trace::Trace() : outer_(current_trace) { current_trace = this; }
Trace::~Trace() { current_trace = outer_; }
Trace* Trace::current() { return current_trace; }

bool known_equal(const graph::Expr& a, const graph::Expr& b) {
    return a == b || graph::equal(representative(a), representative(b));
}

bool known_to_cover(const graph::Range& outer, const graph::Range& inner) {
    const auto is_outer = [&](const graph::Range& range) {
        return graph::equal(range.min, outer.min) && known_equal(range.extent, outer.extent);
    };
    if (is_outer(inner)) return true;
    if (!current_trace || graph::as_integer(inner.min) != 0) return false;
    return std::any_of(current_trace->parents.begin(), current_trace->parents.end(), [&](const auto& parent) {
        return is_outer(parent.first) && known_equal(parent.second, inner.extent);
    });
}

ScopedLocation::ScopedLocation(SourceLocation where) : outer_(current_location) { current_location = where; }
ScopedLocation::~ScopedLocation() { current_location = outer_; }
SourceLocation ScopedLocation::current() { return current_location; }

}  // namespace api

void require(const Expr& condition, const std::vector<MessagePart>& message, SourceLocation where) {
    if (!condition.type(where).is_bool()) fail(where, "require takes a bool, but got ", condition.type(), ".");
    const api::Requirement requirement{condition.node(), message, where};
    const std::vector<graph::Expr> values = requirement.values();
    if (!graph::depends_on_arguments_alone(condition.node()) ||
        !std::all_of(values.begin(), values.end(), graph::depends_on_arguments_alone)) {
        fail(where, "require is checked before any pixel is read, so it may use only sizes and scalar arguments.");
    }
    api::Trace* trace = api::Trace::current();
    if (!trace) return api::check_now(requirement);
    const auto is_same = [&](const api::Requirement& other) { return graph::equal(other.condition, condition.node()); };
    if (std::none_of(trace->requirements.begin(), trace->requirements.end(), is_same)) {
        trace->requirements.push_back(requirement);
        api::note_equality(*condition.node());
    }
}

void require_same_size(const Image& a, const Image& b, const char* operation, SourceLocation where) {
    const api::ScopedLocation location(where);
    const Size first = a.size(), second = b.size();
    // clang-format off
    const std::vector<MessagePart> message = {
        operation, " needs images of one size, but got ", first.width, "x", first.height, " and ", second.width, "x",
        second.height, ". Crop or resize one of them."};
    // clang-format on
    api::require_equal_extents(first.width.node(), second.width.node(), message, where);
    api::require_equal_extents(first.height.node(), second.height.node(), message, where);
}

void require_same_shape(const Image& a, const Image& b, const char* operation, SourceLocation where) {
    require_same_size(a, b, operation, where);
    if (a.depth() != b.depth() || a.channels() != b.channels()) {
        fail(where, operation, " needs images of one type, but got ", depth_name(a.depth()), "C", a.channels(), " and ",
             depth_name(b.depth()), "C", b.channels(), ". Convert one of them.");
    }
}

}  // namespace mh
