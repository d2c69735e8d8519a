#include "minihalide/type.hpp"

#include <cmath>

#include "api/types.hpp"

namespace mh {
namespace {

bool holds_constant(Type type, const Expr& constant) {
    return !type.is_handle() && api::convert_exactly(type.element_of(), constant.node()) != nullptr;
}

}  // namespace

Expr Type::min() const { return is_float() ? make_const(*this, -HUGE_VAL) : make_const(*this, lowest()); }
Expr Type::max() const { return is_float() ? make_const(*this, HUGE_VAL) : make_const(*this, highest()); }

bool Type::can_represent(Type other) const {
    if (*this == other) return true;
    if (lanes() != other.lanes() || is_handle() || other.is_handle()) return false;
    if (is_float()) return (is_bfloat() && !other.is_bool() ? 4 : 2) * other.bits() <= bits();
    return !other.is_float() && lowest() <= other.lowest() && other.highest() <= highest();
}

bool Type::holds(double value) const { return holds_constant(*this, Expr(value)); }
bool Type::holds(int64_t value) const { return holds_constant(*this, Expr(value)); }
bool Type::holds(uint64_t value) const { return holds_constant(*this, Expr(value)); }

}  // namespace mh
