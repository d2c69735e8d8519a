// Pixels: their channels, and C++'s rules for combining types.
#include <algorithm>
#include <utility>

#include "api/half.hpp"
#include "api/pixel_access.hpp"
#include "api/trace.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using detail::Operator;
using detail::PixelAccess;

Type promoted(Type type) { return !type.is_float() && type.bits() < 32 ? Int(32) : type; }

Type arithmetic_type(Type a, Type b) {
    if (a.is_float() != b.is_float()) return a.is_float() ? a : b;
    a = promoted(a);
    b = promoted(b);
    if (a.bits() != b.bits()) return a.bits() > b.bits() ? a : b;
    return a.is_uint() ? a : b;
}

// Whether it is an int or a double constant that the type holds exactly.
bool is_literal_of(const Expr& value, Type type) {
    if (const auto integer = graph::as_integer(value.node()); integer && value.type() == Int(32)) {
        if (type.is_float() || type.is_bool() || (*integer < 0 && type.is_uint())) return false;
        return extend(*integer, type.bits(), type.is_int()) == *integer;
    }
    const auto real = graph::as_float(value.node());
    return real && type == Float(32) && static_cast<float>(*real) == *real;
}

// The type in which one of several values is chosen: their own, if they have one in common.
Type choice_type(const std::vector<Expr>& values) {
    for (const Expr& candidate : values) {
        const Type type = candidate.type();
        const auto has_type = [&](const Expr& value) { return value.type() == type || is_literal_of(value, type); };
        const bool is_literal = type == Int(32) ? graph::as_integer(candidate.node()).has_value()
                                                : type == Float(64) && graph::as_float(candidate.node());
        if (!is_literal && std::all_of(values.begin(), values.end(), has_type)) return type;
    }
    Type type = values[0].type();
    for (const Expr& value : values) type = arithmetic_type(type, value.type());
    return type;
}

int common_channels(int a, int b, SourceLocation where) {
    if (a != b && a != 1 && b != 1) {
        fail(where, "Pixels of ", a, " and ", b, " channels cannot be combined. Pick channels with p[i] first.");
    }
    return std::max(a, b);
}

Expr truth(const Expr& value, SourceLocation where) {
    return value.type().is_bool() ? value : value != Operand(0, where);
}

// The node is marked, so that it stays out of any FMA if it ends up in a Func.
Expr strict(Op op, const Expr& a, const Expr& b) {
    graph::Node node;
    node.op = op;
    node.type = a.type();
    node.is_strict = true;
    node.args = {a.node(), b.node()};
    return Expr(graph::share(std::move(node)));
}

Expr shift(Op op, const Expr& value, const Expr& count, SourceLocation where) {
    if (value.type().is_float() || count.type().is_float()) {
        fail(where, "a shift takes integers, but got ", value.type(), " and ", count.type(), ".");
    }
    const Type type = promoted(value.type());
    return Expr(graph::make(op, type, {cast(type, value).node(), cast(type, count).node()}));
}

Type operand_type(Operator op, const Expr& a, const Expr& b) {
    const bool both_bool = a.type().is_bool() && b.type().is_bool();
    switch (op) {
        case Operator::And:
        case Operator::Or:
        case Operator::Xor: return both_bool ? Bool() : arithmetic_type(a.type(), b.type());
        case Operator::Add:
        case Operator::Subtract:
        case Operator::Multiply:
        case Operator::Divide:
        case Operator::Modulo: return arithmetic_type(a.type(), b.type());
        case Operator::Atan2: return arithmetic_type(Float(32), arithmetic_type(a.type(), b.type()));
        default: return both_bool ? Int(32) : choice_type({a, b});
    }
}

Expr combine_values(Operator op, const Expr& first, const Expr& second, SourceLocation where) {
    switch (op) {
        case Operator::ShiftLeft: return shift(Op::Shl, first, second, where);
        case Operator::ShiftRight: return shift(Op::Shr, first, second, where);
        case Operator::LogicalAnd: return truth(first, where) && truth(second, where);
        case Operator::LogicalOr: return truth(first, where) || truth(second, where);
        case Operator::Pow: return pow(cast(promoted(first.type()), first), second, where);
        default: break;
    }
    const Type type = operand_type(op, first, second);
    const Expr left = cast(type, first), right = cast(type, second);
    const Operand a(left, where), b(right, where);
    switch (op) {
        case Operator::Add: return type.is_float() ? strict(Op::Add, left, right) : a + b;
        case Operator::Subtract: return type.is_float() ? strict(Op::Sub, left, right) : a - b;
        case Operator::Multiply: return type.is_float() ? strict(Op::Mul, left, right) : a * b;
        case Operator::Divide: return a / b;
        case Operator::Modulo: return a % b;
        case Operator::And: return a & b;
        case Operator::Or: return a | b;
        case Operator::Xor: return a ^ b;
        case Operator::Equal: return a == b;
        case Operator::NotEqual: return a != b;
        case Operator::Less: return a < b;
        case Operator::LessEqual: return a <= b;
        case Operator::Greater: return a > b;
        case Operator::GreaterEqual: return a >= b;
        case Operator::Min: return min(left, right, where);
        case Operator::Max: return max(left, right, where);
        case Operator::Absd: return absd(left, right, where);
        case Operator::Atan2: return atan2(left, right, where);
        default: MH_UNREACHABLE();
    }
}

// The formula of one channel. The choices between channels that this decides are dropped, with their unused reads.
Expr at_channel(const Expr& formula, const graph::Expr& index) {
    return Expr(graph::Rewriter([&](const graph::Expr& node) {
        if (node->op == Op::Var && node->name == PixelAccess::channel_variable()->name) return index;
        if (node->op != Op::Select || node->args[0]->op != Op::Eq) return node;
        const auto a = graph::as_integer(node->args[0]->args[0]), b = graph::as_integer(node->args[0]->args[1]);
        return a && b ? node->args[*a == *b ? 1 : 2] : node;
    })(formula.node()));
}

}  // namespace

const graph::Expr& PixelAccess::channel_variable() {
    // Never destroyed, since kernels may be traced while the process exits.
    static const graph::Expr& variable = *new graph::Expr(graph::variable("$channel"));
    return variable;
}

const Expr& PixelAccess::formula(const Pixel& pixel, SourceLocation where) {
    if (!pixel.defined()) fail(where, "this Pixel is undefined. Give it a value first.");
    return pixel.value_;
}

Pixel PixelAccess::make(Expr formula, int channels) {
    Pixel pixel;
    pixel.value_ = std::move(formula);
    pixel.channels_ = channels;
    return pixel;
}

Pixel PixelAccess::assignable(Pixel pixel, decltype(Place::store) store) {
    pixel.place_ = std::make_shared<const Place>(Place{std::move(store)});
    return pixel;
}

Type PixelAccess::stored_type(int depth, SourceLocation where) {
    return depth == DEPTH_16F ? UInt(16) : type_of_depth(depth, where);
}

int PixelAccess::depth(const Pixel& pixel, SourceLocation where) {
    return pixel.half_bits_.defined() ? DEPTH_16F : depth_of(formula(pixel, where).type());
}

Pixel PixelAccess::stored(const Pixel& pixel) {
    return pixel.half_bits_.defined() ? make(pixel.half_bits_, pixel.channels_) : pixel;
}

Pixel PixelAccess::loaded(const Pixel& stored, int depth) {
    if (depth != DEPTH_16F) return stored;
    Pixel pixel = stored.map(api::half_to_float);
    pixel.half_bits_ = stored.value_;
    return pixel;
}

Pixel::Pixel(const std::vector<Pixel>& parts, SourceLocation where) {
    if (parts.empty()) fail(where, "a Pixel needs at least one channel.");
    if (parts.size() == 1) {
        *this = parts[0];
        return;
    }
    std::vector<Expr> values;
    for (const Pixel& part : parts) {
        for (int c = 0; c < part.channels(); ++c) values.push_back(part[{c, where}].value_);
    }
    const Type type = choice_type(values);
    const auto equals_last = [&](const Expr& value) { return graph::equal(value.node(), values.back().node()); };
    channels_ = static_cast<int>(values.size());
    value_ = cast(type, values.back());
    if (std::all_of(values.begin(), values.end(), equals_last)) return;
    const auto is_own_index = [&](const Expr& value) { return graph::as_integer(value.node()) == &value - &values[0]; };
    if (std::all_of(values.begin(), values.end(), is_own_index)) {
        value_ = cast(type, Expr(PixelAccess::channel_variable()));
        return;
    }
    for (int c = channels_ - 2; c >= 0; --c) {
        value_ = select(Expr(PixelAccess::channel_variable()) == c, cast(type, values[c]), value_);
    }
}

Pixel Pixel::operator[](const Operand& index) const& {
    const Expr& formula = PixelAccess::formula(*this, index.where);
    const Expr which = index.expr();
    const Type type = which.type(index.where);
    if (type.is_float()) fail(index.where, "a channel's index must be an integer, but is ", type, ".");
    const auto constant = graph::as_integer(which.node());
    if (constant && (*constant < 0 || *constant >= channels_)) {
        fail(index.where, "channel ", *constant, " was asked of a Pixel that has ", channels_, ".");
    }
    if (channels_ == 1) {
        Pixel only = *this;
        only.place_ = nullptr;
        return only;
    }
    const graph::Expr c = saturating_cast<int>(which).node();
    if (constant) return at_channel(formula, graph::integer_constant(Int(32), *constant));
    return at_channel(formula, graph::wrap(c, {Expr(0).node(), Expr(channels_).node()}, Border::Clamp));
}

Pixel Pixel::operator[](const Operand& index) && {
    Pixel channel = std::as_const(*this)[index];
    if (!place_) return channel;
    if (channels_ == 1) return *this;
    return PixelAccess::assignable(
        std::move(channel), [place = place_, c = index.expr()](const Expr&, const Pixel& value, SourceLocation where) {
            place->store(c, value, where);
        });
}

void Pixel::operator=(const Stored& value) && {
    if (!place_) {
        fail(value.where,
             "this assigns to a temporary Pixel, which would change nothing. Store with image(x, y)[c] = v, ",
             "or make a new Pixel{b, g, r}.");
    }
    place_->store({}, value.pixel, value.where);
}

void Pixel::update(Operator op, const Stored& b) {
    const Stored result(detail::combine(op, *this, b.pixel, b.where), b.where);
    std::move(*this) = result;
}

Pixel Pixel::with_right(Operator op, const Pixel& a, const Right& b) {
    return detail::combine(op, a, b.pixel(), b.where);
}

Pixel Pixel::with_left(Operator op, const Left& a, const Pixel& b) {
    return detail::combine(op, a.pixel(), b, a.where);
}

Pixel::operator Expr() const {
    const SourceLocation where = api::ScopedLocation::current();
    if (channels_ != 1) {
        fail(where, "a Pixel of ", channels_, " channels is used where one value is needed. Pick a channel with p[i].");
    }
    return PixelAccess::formula(*this, where);
}

Pixel Pixel::operator-() const {
    const SourceLocation where = api::ScopedLocation::current();
    return map([&](const Expr& value) { return -Operand(cast(promoted(value.type(where)), value), where); });
}

Pixel Pixel::operator~() const {
    const SourceLocation where = api::ScopedLocation::current();
    return map([&](const Expr& value) { return ~Operand(cast(promoted(value.type(where)), value), where); });
}

Pixel Pixel::operator!() const {
    const SourceLocation where = api::ScopedLocation::current();
    return PixelAccess::make(!truth(PixelAccess::formula(*this, where), where), channels_);
}

Pixel detail::combine(Operator op, const Pixel& a, const Pixel& b, SourceLocation where) {
    const int channels = common_channels(a.channels(), b.channels(), where);
    return PixelAccess::make(combine_values(op, PixelAccess::formula(a, where), PixelAccess::formula(b, where), where),
                             channels);
}

Pixel detail::select_pixel(const Pixel& condition, const Pixel& if_true, const Pixel& if_false, SourceLocation where) {
    const int channels =
        common_channels(condition.channels(), common_channels(if_true.channels(), if_false.channels(), where), where);
    const Expr &a = PixelAccess::formula(if_true, where), &b = PixelAccess::formula(if_false, where);
    const Type type = choice_type({a, b});
    return PixelAccess::make(
        select(truth(PixelAccess::formula(condition, where), where), cast(type, a), cast(type, b), where), channels);
}

Pixel detail::fma_pixel(const Pixel& a, const Pixel& b, const Pixel& c, SourceLocation where) {
    const int channels = common_channels(a.channels(), common_channels(b.channels(), c.channels(), where), where);
    const Type type = arithmetic_type(a.type(where), arithmetic_type(b.type(where), c.type(where)));
    const auto operand = [&](const Pixel& pixel) { return cast(type, PixelAccess::formula(pixel, where)); };
    // Like OpenCV's v_fma, it rounds twice on a CPU without FMA.
    graph::Node node = *fma(operand(a), operand(b), operand(c), where).node();
    node.is_strict = false;
    return PixelAccess::make(Expr(graph::share(std::move(node))), channels);
}

Pixel detail::abs_pixel(const Pixel& value, SourceLocation where) {
    const Type type = promoted(value.type(where));
    return value.map([&](const Expr& channel) { return cast(type, abs(cast(type, channel), where)); });
}

Pixel saturate_cast(Type type, const Pixel& value, SourceLocation where) {
    const Type from = value.type(where);
    return value.map([&](const Expr& channel) {
        if (from == type) return channel;
        if (type.is_bool()) return truth(channel, where);
        if (type.is_float() || from.is_bool()) return cast(type, channel, where);
        if (!from.is_float()) return saturating_cast(type, channel, where);
        if (type.bits() >= 32) return saturating_cast(type, round(channel), where);
        const int highest = (1 << (type.is_int() ? type.bits() - 1 : type.bits())) - 1;
        const int lowest = type.is_int() ? -highest - 1 : 0;
        // NaN passes through min, and converts to the lowest int as everything too negative does. That is zero only
        // for an unsigned type.
        const Expr number = type.is_int() ? select(is_nan(channel), make_const(from, 0), channel) : channel;
        return cast(type, clamp(cast<int>(round(min(make_const(from, highest), number))), lowest, highest));
    });
}

Pixel saturate_cast(int depth, const Pixel& value, SourceLocation where) {
    if (PixelAccess::depth(value, where) == depth) return value;
    const Pixel result = saturate_cast(type_of_depth(depth, where), value, where);
    return depth == DEPTH_16F ? PixelAccess::loaded(result.map(api::float_to_half), depth) : result;
}

}  // namespace mh
