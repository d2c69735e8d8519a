#include "api/wrappers.hpp"

#include <algorithm>

#include "api/definition.hpp"
#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using detail::Source;
using graph::FunctionPtr;

const std::string& name_of(const Source& source) {
    return source.function ? source.function->name : source.buffer->name;
}

template <typename T>
std::shared_ptr<T> unowned(const std::shared_ptr<T>& pointer) {
    return {std::shared_ptr<T>(), pointer.get()};
}

bool reads(const graph::Function& consumer, const Source& source) {
    return graph::find_node(graph::expressions_of(consumer), [&](const graph::Node& node) {
        return source.function ? node.function == source.function
                               : node.op == Op::Read && node.parameter == source.buffer;
    });
}

/// The functions that read the source on a consumer's behalf: itself, unless only its producers do.
void add_readers(const FunctionPtr& consumer, const Source& source, std::vector<FunctionPtr>& readers) {
    std::vector<FunctionPtr> pending = {consumer}, seen = pending, found;
    while (!pending.empty()) {
        const FunctionPtr next = std::move(pending.back());
        pending.pop_back();
        if (reads(*next, source)) {
            found.push_back(next);
            continue;
        }
        for (const graph::Node* node : graph::post_order(graph::expressions_of(*next))) {
            if (node->function.use_count() == 0 || std::count(seen.begin(), seen.end(), node->function) > 0) continue;
            seen.push_back(node->function);
            pending.push_back(node->function);
        }
    }
    if (found.empty()) found = {consumer};
    for (const FunctionPtr& reader : found) {
        if (std::count(readers.begin(), readers.end(), reader) == 0) readers.push_back(reader);
    }
}

FunctionPtr make_copier(const Source& source, const std::string& name, SourceLocation where) {
    std::vector<graph::Expr> point, values;
    if (source.function) {
        for (const std::string& arg : source.function->args) point.push_back(graph::variable(arg));
        for (size_t i = 0; i < source.function->types.size(); ++i)
            values.push_back(graph::call(unowned(source.function), point, static_cast<int>(i)));
    } else {
        for (const Expr& arg : api::numbered_variables(source.buffer->dimensions)) point.push_back(arg.node());
        values.push_back(graph::read(unowned(source.buffer), point));
    }
    FunctionPtr copier = api::new_function(name);
    api::define(copier, point, values, api::Contraction::Off, where);
    return copier;
}

FunctionPtr make_clone(const Source& source, const std::string& name, SourceLocation) {
    api::freeze(*source.function);
    auto clone = std::make_shared<graph::Function>(*source.function);
    clone->name = api::new_function(name)->name;
    clone->wrappers.clear();
    clone->output_buffers.clear();
    return clone;
}

Func stand_in(const Source& source, const std::vector<Func>& consumers, decltype(&make_clone) make, const char* infix,
              SourceLocation where) {
    if (source.function) api::require_defined(*source.function, "wrapped or cloned", where);
    std::vector<graph::Wrapper>& wrappers = source.function ? source.function->wrappers : source.buffer->wrappers;
    const auto handle = [&](const graph::Wrapper& wrapper) {
        graph::Function* function = wrapper.function.get();
        return Func(source.function ? FunctionPtr(source.function, function) : FunctionPtr(source.buffer, function));
    };
    std::vector<FunctionPtr> readers;
    for (const Func& consumer : consumers) {
        if (consumer.function() == source.function)
            fail(where, "'", consumer.name(), "' cannot be wrapped or cloned for itself. Name one of its consumers.");
        add_readers(consumer.function(), source, readers);
    }
    for (const graph::Wrapper& wrapper : wrappers) {
        const auto is_served = [&](const FunctionPtr& reader) { return graph::serves(wrapper, *reader); };
        const size_t served = std::count_if(readers.begin(), readers.end(), is_served);
        if (served == readers.size() && served == wrapper.consumers.size()) return handle(wrapper);
        if (served == 0) continue;
        fail(where, "'", (*std::find_if(readers.begin(), readers.end(), is_served))->name, "' already reads '",
             name_of(source), "' through '", wrapper.function->name, "', which serves other consumers than these. ",
             "List the same consumers each time.");
    }
    const std::string name = name_of(source) + infix + (consumers.size() == 1 ? "_" + consumers[0].name() : "");
    wrappers.push_back({make(source, name, where), {readers.begin(), readers.end()}, where});
    api::freeze(*wrappers.back().function);
    // Code that was compiled without it is out of date.
    ++(source.function ? source.function->revision : source.buffer->revision);
    for (const FunctionPtr& reader : readers) ++reader->revision;
    return handle(wrappers.back());
}

const std::vector<Func>& some(const std::vector<Func>& consumers, SourceLocation where) {
    if (consumers.empty()) fail(where, "the list of consumers is empty. Name at least one, or call in() for all.");
    return consumers;
}

}  // namespace

Func api::wrapper_of(const Source& source, const std::vector<Func>& consumers, SourceLocation where) {
    return stand_in(source, consumers, make_copier, "_in", where);
}

Func Func::in(SourceLocation where) { return api::wrapper_of(*this, {}, where); }
Func Func::in(const Func& consumer, SourceLocation where) { return api::wrapper_of(*this, {consumer}, where); }

Func Func::in(const std::vector<Func>& consumers, SourceLocation where) {
    return api::wrapper_of(*this, some(consumers, where), where);
}

Func Func::clone_in(const Func& consumer, SourceLocation where) { return clone_in(std::vector<Func>{consumer}, where); }

Func Func::clone_in(const std::vector<Func>& consumers, SourceLocation where) {
    return stand_in(*this, some(consumers, where), make_clone, "_clone_in", where);
}

}  // namespace mh
