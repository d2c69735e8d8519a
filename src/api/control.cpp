// Locals and the statements behind the macros: what they check, before the current Flow traces them.
#include "minihalide/control.hpp"

#include "api/image_contents.hpp"
#include "api/pixel_access.hpp"
#include "api/trace.hpp"
#include "api/value_flow.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using api::Flow;
using detail::PixelAccess;

Flow& current_flow(const char* what, SourceLocation where) {
    Flow* flow = Flow::current();
    if (!flow) {
        fail(where, what, " is used outside any Kernel, per_pixel or traced(). To define a Func with it, write ",
             "f(x, y) = traced([&] { ... }).");
    }
    flow->check();
    return *flow;
}

Expr only_channel(const Pixel& value, const char* what, SourceLocation where) {
    if (value.channels() != 1) {
        fail(where, what, " is one value, but is given a Pixel of ", value.channels(),
             " channels. Pick a channel with p[i].");
    }
    return PixelAccess::formula(value, where);
}

graph::Expr converted(Type type, const Pixel& value, const char* what, SourceLocation where) {
    const Expr one = only_channel(value, what, where);
    return (type.is_bool() ? Expr(saturate_cast(type, one, where)) : cast(type, one, where)).node();
}

graph::Expr integer(const Pixel& value, const char* what, SourceLocation where) {
    const Expr one = only_channel(value, what, where);
    if (one.type().is_float()) {
        fail(where, what, " must be an integer, but is ", one.type(), ". Round it with saturate_cast<int>.");
    }
    return Expr(saturate_cast<int>(one, where)).node();
}

void leave_iteration(Flow::Jump kind, const char* what, SourceLocation where) {
    Flow& flow = current_flow(what, where);
    if (!flow.is_in_loop()) {
        fail(where, what, " is outside any MH_WHILE or MH_FOR. A plain C++ loop is not traced, so use one of those.");
    }
    flow.jump(kind, {}, where);
}

}  // namespace

DynamicLocal::DynamicLocal(Type type, const Pixel& value, SourceLocation where) {
    Flow& flow = current_flow("a Local", where);
    variable_ = std::make_shared<api::Variable>(api::Variable{this, &flow, nullptr});
    variable_->set(converted(type, value, "a Local", where));
    flow.declare(variable_);
}

DynamicLocal::DynamicLocal(const DynamicLocal& other, SourceLocation where)
    : DynamicLocal(other.type(), other, where) {}

DynamicLocal::~DynamicLocal() { variable_->pixel = nullptr; }

DynamicLocal& DynamicLocal::operator=(const Right& value) {
    const SourceLocation where = value.where.file ? value.where : api::ScopedLocation::current();
    if (!variable_->flow) {
        fail(where,
             "this Local is assigned after the end of the block that declared it. Declare it before that block.");
    }
    if (variable_->flow != Flow::current()) {
        fail(where, "this Local is assigned inside a per_pixel or a traced(), but was declared outside it. Declare it ",
             "inside, or accumulate over pixels with MH_FOR.");
    }
    current_flow("a Local", where).assign(*variable_, converted(type(), value.pixel(), "a Local", where));
    return *this;
}

Pixel DynamicLocal::step(int amount) {
    Pixel old = static_cast<const Pixel&>(*this);
    *this += amount;
    return old;
}

DynamicLocalArray::DynamicLocalArray(Type type, int size, SourceLocation where)
    : elements_(std::make_shared<std::vector<DynamicLocal>>()) {
    constexpr int kMostElements = 1024;
    if (size < 1 || size > kMostElements) {
        fail(where, "a LocalArray has 1 to ", kMostElements, " elements, but ", size,
             " were asked for. For more, store to an Image.");
    }
    elements_->reserve(size);
    for (int i = 0; i < size; ++i) elements_->emplace_back(type, 0, where);
}

DynamicLocalArray::~DynamicLocalArray() = default;

Pixel DynamicLocalArray::operator[](const Operand& index) const {
    const Expr at(integer(index.expr(), "the index of a LocalArray", index.where));
    const std::optional<int64_t> constant = graph::as_integer(at.node());
    if (constant && (*constant < 0 || *constant >= size())) {
        fail(index.where, "element ", *constant, " was asked of a LocalArray that has ", size(),
             ". They count from 0.");
    }
    graph::Expr value = Expr((*elements_)[constant.value_or(size() - 1)]).node();
    for (int i = size() - 2; !constant && i >= 0; --i)
        value = api::choose((at <= i).node(), Expr((*elements_)[i]).node(), value);
    const auto store = [elements = elements_, at, constant](const Expr&, const Pixel& stored, SourceLocation where) {
        const Expr value(converted(elements->front().type(), stored, "a Local", where));
        for (int i = 0; i < static_cast<int>(elements->size()); ++i) {
            if (constant && *constant != i) continue;
            DynamicLocal& element = (*elements)[i];
            element = {constant ? value : Expr(api::choose((at == i).node(), value.node(), Expr(element).node())),
                       where};
        }
    };
    return PixelAccess::assignable(Expr(value), store);
}

namespace detail {

Pixel trace_value(PixelFormula body, SourceLocation where) {
    Flow* outer = Flow::current();
    const api::ScopedLocation location(where);
    api::ValueFlow flow(outer ? outer->path() : api::truth_value(true));
    const Pixel result = flow.finish(body({}, {}), where);
    if (outer && !outer->as_procedure()) return result;
    // A Func's definition would fuse these into FMAs, and so differ from the same code in C++.
    graph::Rewriter keep_apart([](const graph::Expr& node) {
        if (!node->type.is_float() || node->is_strict || (node->op != Op::Add && node->op != Op::Sub)) return node;
        graph::Node strict = *node;
        strict.is_strict = true;
        return graph::share(std::move(strict));
    });
    return PixelAccess::make(Expr(keep_apart(PixelAccess::formula(result, where).node())), result.channels());
}

Block::Block(Kind kind, const Pixel& first, const Pixel& second, SourceLocation where)
    : flow_(current_flow("control flow", where)), kind_(kind), where_(where) {
    api::BlockHead head{kind};
    head.where = where;
    if (kind == If) {
        head.first = converted(Bool(), first, "a condition", where);
    } else if (kind != While) {
        head.first = integer(first, "a bound of MH_FOR", where);
        head.second = integer(second, "a bound of MH_FOR", where);
        head.counter = api::new_local(Int(32));
        counter_ = Expr(head.counter);
    }
    flow_.open(head);
}

Block::~Block() {
    if (is_open_) flow_.abandon(where_);
}

bool Block::next() {
    if (++passes_ == 1) return true;
    if (counter_.defined() && in_body) flow_.abandon(where_);
    flow_.check();
    if (kind_ == If && passes_ == 2) {
        flow_.otherwise();
        return true;
    }
    flow_.close();
    return is_open_ = false;
}

bool Block::test(const Pixel& condition) {
    flow_.check();
    flow_.test(converted(Bool(), condition, "a condition", where_));
    return true;
}

void break_loop(SourceLocation where) { leave_iteration(Flow::Break, "MH_BREAK", where); }
void continue_loop(SourceLocation where) { leave_iteration(Flow::Continue, "MH_CONTINUE", where); }
void return_value(const Pixel& value, SourceLocation where) {
    current_flow("MH_RETURN", where).jump(Flow::Return, value, where);
}

}  // namespace detail
}  // namespace mh
