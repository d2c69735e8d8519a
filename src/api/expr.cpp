#include "minihalide/expr.hpp"

#include <mutex>
#include <set>

#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/print.hpp"
#include "runtime/short_lock.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh {

Expr::Expr(int32_t value) : Expr(Int(32), value) {}
Expr::Expr(float value) : node_(graph::float_constant(Float(32), value)) {}
Expr::Expr(double value) : node_(graph::float_constant(Float(64), value)) {}
Expr::Expr(Type type, int64_t word) : node_(graph::integer_constant(type, word)) {}

Expr::Expr(const char* text) {
    if (text == nullptr) fail({}, "a text in a formula cannot be null. For a null handle, use make_zero(Handle()).");
    // Compiled code and the buffers that it fills keep the address, so the text is never freed.
    static auto& texts = *new std::set<std::string>;
    static std::mutex mutex;
    const runtime::ShortLock lock(mutex);
    node_ = graph::make(Op::Const, Handle(), {}, bit_cast<int64_t>(texts.insert(text).first->c_str()));
}

Type Expr::type(SourceLocation where) const { return api::node_of(*this, "type()", where)->type; }

detail::OperandValue::OperandValue(int64_t number)
    : expr(graph::integer_constant(number >= INT32_MIN && number <= INT32_MAX ? Int(32) : Int(64), number)) {}

detail::OperandValue::OperandValue(uint64_t number)
    : expr(number > INT64_MAX ? Expr(number) : OperandValue(static_cast<int64_t>(number)).expr) {}

Tuple::Tuple(std::vector<Expr> values, SourceLocation where) : values_(std::move(values)) {
    if (values_.empty()) fail(where, "a Tuple needs at least one element, but the vector is empty.");
}

size_t Tuple::checked(size_t index) const {
    if (index >= size()) fail({}, "a Tuple of ", size(), " elements has no element ", index, ". They count from 0.");
    return index;
}

Expr detail::integer_constant(Type type, int64_t word, bool is_unsigned) {
    api::require_valid(type, {});
    // A constant handle is null or a text.
    if (type.is_handle() && word != 0) return Expr(graph::make(Op::Reinterpret, type, {Expr(word).node()}));
    return Expr(api::convert(type, graph::integer_constant(is_unsigned ? UInt(64) : Int(64), word)));
}

Expr detail::float_constant(Type type, double value) {
    api::require_valid(type, {});
    return Expr(api::convert(type, graph::float_constant(Float(64), value)));
}

std::string to_string(const Expr& value) { return graph::to_string(value.node(), 2000); }

}  // namespace mh
