#include "minihalide/param.hpp"

#include <cstring>

#include "api/constraints.hpp"
#include "api/names.hpp"
#include "api/slots.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"
#include "support/error.hpp"

// A value's bytes are the low bytes of its word.
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

namespace mh::detail {

ParamBase::ParamBase(Type type, const std::string& name, SourceLocation where) {
    api::require_valid(type, where);
    const auto parameter = std::make_shared<graph::Parameter>();
    parameter->name = name.empty() ? api::fresh_name("p") : name;
    parameter->type = type;
    value_ = Expr(graph::scalar(parameter));
}

const std::shared_ptr<graph::Parameter>& ParamBase::parameter() const { return value_.node()->parameter; }
const std::string& ParamBase::name() const { return parameter()->name; }

void ParamBase::read(Type type, void* value, SourceLocation where) const {
    if (parameter()->is_kernel_argument) {
        fail(where, "this Param is a Kernel's argument, whose value differs from call to call. Use it as an Expr.");
    }
    if (type != parameter()->type) {
        fail(where, "the Param '", name(), "' is ", parameter()->type, ", but is read as ", type,
             ". Ask for its own type.");
    }
    std::memcpy(value, &parameter()->word, type.bytes());
}

void ParamBase::write(Type type, const void* value, SourceLocation where) {
    graph::Parameter& target = *parameter();
    int64_t word = api::word_at(value, type);
    if (type != target.type) {
        if (type.is_handle() || target.type.is_handle()) {
            fail(where, "the Param '", name(), "' is ", target.type, ", but is given ", type, ". Pass its own type.");
        }
        const graph::Expr given = graph::make(Op::Const, type, {}, word);
        const graph::Expr held =
            target.type.is_float() ? api::convert(target.type, given) : api::convert_exactly(target.type, given);
        if (!held) {
            fail(where, "the Param '", name(), "' is ", target.type, ", which cannot hold ", graph::to_string(given),
                 ". Give a value in its range, or use a wider Param.");
        }
        word = held->value;
    }
    target.word = word;
}

void ParamBase::set_limit(bool is_lowest, const Expr& limit, SourceLocation where) {
    if (limit.defined() && !graph::depends_on_arguments_alone(limit.node())) {
        fail(where, "the range of the Param '", name(),
             "' may depend only on Params and the shapes of arrays, but has ", graph::to_string(limit.node()),
             ". Pass the limit in a Param.");
    }
    api::set_constraint(parameter(), is_lowest ? api::kLowest : api::kHighest,
                        limit.defined() ? api::convert(type(), limit.node()) : nullptr);
}

Expr ParamBase::min_value() const { return Expr(api::constraint_of(parameter(), api::kLowest)); }
Expr ParamBase::max_value() const { return Expr(api::constraint_of(parameter(), api::kHighest)); }

void ParamBase::require(Type wanted, SourceLocation where) const {
    if (wanted != type()) fail(where, "a Param of ", wanted, " is expected, but '", name(), "' is ", type(), ".");
}

}  // namespace mh::detail
