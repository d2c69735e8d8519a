#include "simd/vectors.hpp"

#include <numeric>

#include "support/error.hpp"

namespace mh::simd {
namespace {

Type doubled(Type type) { return type.with_bits(2 * type.bits()); }

}  // namespace

Op op_of(Step step) {
    constexpr Op kOps[] = {Op::Add,  Op::Sub,        Op::Mul,     Op::Div,  Op::Mod,    Op::Min,  Op::Max,   Op::And,
                           Op::Or,   Op::Xor,        Op::Shl,     Op::Shr,  Op::Eq,     Op::Lt,   Op::Le,    Op::Select,
                           Op::Cast, Op::AddSat,     Op::SubSat,  Op::Absd, Op::Abs,    Op::Sqrt, Op::Floor, Op::Ceil,
                           Op::Fma,  Op::RoundToInt, Op::MulHigh, Op::Dot,  Op::MulWide};
    static_assert(std::size(kOps) == static_cast<size_t>(Step::MulEven) + 1);
    return kOps[static_cast<int>(step)];
}

Vectors::Vectors(ir::Builder& builder, vir::Builder& code, vir::Isa& isa, vir::Scalars& scalars, bool fuses)
    : builder_(builder),
      code_(code),
      isa_(isa),
      scalars_(scalars),
      size_(isa.vector_bytes()),
      fuses_(fuses),
      lanes_(builder, isa),
      body_(size_),
      order_(size_, size_, 8, 8, 64),
      splitter_(code, isa, scalars, body_, order_, false) {}

Expr Vectors::lanes_in(Type type, Reg reg) {
    const Expr name = builder_.variable(type, ir::range_of(type), {});
    splitter_.remember(name, 0, reg);
    return name;
}

Expr Vectors::number_in(Type type, Reg reg) {
    const Expr name = builder_.variable(type, ir::range_of(type), {});
    scalars_.bind(name, reg);
    return name;
}

Reg Vectors::shuffle(Type type, const std::vector<Reg>& sources, const std::function<int64_t(int)>& place) {
    const int bytes = type.bytes();
    vir::ByteMap map(size_, vir::kZeroByte);
    for (int at = 0; at < size_; at += bytes) {
        const int64_t lane = place(at / bytes);
        if (lane >= 0 && lane < static_cast<int64_t>(sources.size()) * size_ / bytes)
            std::iota(&map[at], &map[at] + bytes, static_cast<int>(lane) * bytes);
    }
    return isa_.shuffle(size_, sources, map);
}

// Widening works within blocks, so each block is first given its share of both halves.
Expr Vectors::spread(Type type, Expr a) {
    return lanes_in(type, shuffle(Int(64), {reg(a)}, [&](int i) { return i / 2 + i % 2 * size_ / vir::kBlockBytes; }));
}

Expr Vectors::expand(Type from, Expr a, int half) {
    return lanes_in(doubled(from), reg(lanes_.resize(spread(from, a), 2 * from.bits(), ir::range_of(from)), half));
}

Expr Vectors::zip(Type type, Expr a, Expr b, int half) {
    if (type.bits() < 64 && !isa_.permutes_bytes()) {
        const Expr low = spread(type, a);
        return lanes_in(type, reg(lanes_.zip(low, spread(type, b)), half));
    }
    const int count = size_ / type.bytes();
    return lanes_in(type,
                    shuffle(type, {reg(a), reg(b)}, [&](int i) { return (half * count + i) / 2 + i % 2 * count; }));
}

Expr Vectors::narrow(Type type, Type from, Expr wide) {
    if (from.bits() == 64) return lanes_.resize(wide, 32, ir::range_of(from));
    if (from.is_int()) return lanes_.node(Op::Pack, type, {wide});
    const Expr highest = lanes_.constant(static_cast<int64_t>(type.highest()), from.bits());
    return lanes_.resize(lanes_.binary(Op::Min, from, wide, highest), type.bits(), ir::range_of(type));
}

Expr Vectors::pack(Type type, Type from, Expr a, Expr b) {
    const Expr both = lanes_in(from, reg(a));
    splitter_.remember(both, 1, reg(b));
    const int blocks = size_ / vir::kBlockBytes;
    return lanes_in(
        type, shuffle(Int(64), {reg(narrow(type, from, both))}, [&](int i) { return i % blocks * 2 + i / blocks; }));
}

// What the target lacks is taken from the whole product.
Expr Vectors::multiply(Step step, Type type, Expr a, Expr b) {
    const int width = type.bits();
    const bool has_high = lanes_.has(Op::MulHigh, type);
    if (step == Step::Mul ? width > 8 || lanes_.has(Op::Mul, type) : step == Step::MulHigh && has_high)
        return lanes_.binary(op_of(step), type, a, b);
    const Type wide = doubled(type);
    const auto widened = [&](Expr e) { return lanes_.resize(e, 2 * width, ir::range_of(type)); };
    const Expr whole = has_high ? lanes_.zip(lanes_.binary(Op::Mul, a, b), lanes_.binary(Op::MulHigh, type, a, b))
                                : lanes_.binary(Op::Mul, widened(a), widened(b));
    if (step == Step::MulSat) return lanes_in(type, reg(narrow(type, wide, whole)));
    const Expr part = step == Step::Mul ? whole : lanes_.shift(Op::Shr, UInt(2 * width), whole, width);
    return lanes_in(type, reg(lanes_.resize(part, width, ir::range_of(wide))));
}

Expr Vectors::multiply_pairs(Op op, Type type, Reg first, Reg second) {
    const Expr a = lanes_in(type, first), b = lanes_in(type, second);
    if (op == Op::MulWide || lanes_.has(op, type)) return lanes_.binary(op, type, a, b);
    const auto product = [&](int skipped) {
        const auto half = [&](Expr e) {
            return lanes_.shift(Op::Shr, type, lanes_.shift(Op::Shl, type, e, skipped), 16);
        };
        return lanes_.binary(Op::Mul, half(a), half(b));
    };
    return lanes_.binary(Op::Add, product(0), product(16));
}

Expr Vectors::shift(const Line& line, Type type, Expr a) {
    const int width = type.bits();
    const int64_t count = line.numbers[0];
    if (count < 0 || count >= width)
        fail(line.where, "lanes of ", type, " shift by 0 to ", width - 1, " bits, but the count is ", count, ".");
    const auto right = [&](Expr e, int64_t bits) { return lanes_.shift(Op::Shr, type, e, static_cast<int>(bits)); };
    if (line.step == Step::Shl) return lanes_.shift(Op::Shl, type, a, static_cast<int>(count));
    if (line.step == Step::Shr || count == 0) return right(a, count);
    if (width > 16) return right(lanes_.binary(Op::Add, a, lanes_.constant(int64_t{1} << (count - 1), width)), count);
    if (lanes_.has(Op::MulRound, type, true)) return lanes_.node(Op::MulRound, type, {a}, count);
    if (type == Int(16) && lanes_.has(Op::MulRound, type))
        return lanes_.binary(Op::MulRound, type, a, lanes_.constant(1 << (15 - count), width));
    // Halving, rounded up, cannot overflow.
    const Expr twice = right(a, count - 1);
    return lanes_.has(Op::Average, type) ? lanes_.binary(Op::Average, type, twice, zero(type))
                                         : lanes_.binary(Op::Sub, twice, right(twice, 1));
}

Expr Vectors::convert(Op op, Type type, Type from, Expr a) {
    const Reg result = isa_.convert(op, type, from, size_, reg(a));
    return lanes_in(type, type.bits() >= from.bits() ? result : shuffle(Int(64), {result}, [&](int i) {
                        return 16 * i < size_ ? i : -1;
                    }));
}

Expr Vectors::table(Type type, const std::vector<int64_t>& words) {
    uint8_t bytes[64];
    for (int at = 0; at < size_; at += type.bytes()) std::memcpy(bytes + at, &words[at / type.bytes()], type.bytes());
    return lanes_in(type, code_.constant(vir::Bank::Vector, bytes, size_));
}

Expr Vectors::first_lanes(Type type, Expr count) {
    if (!count) return lanes_.constant(-1, type.bits());
    std::vector<int64_t> starts(size_);
    std::iota(starts.begin(), starts.end(), 0);
    const Expr mask = lanes_.binary(Op::Lt, table(Int(8), starts), lanes_.broadcast(count * type.bytes(), 8));
    return lanes_in(type, reg(mask));
}

Expr Vectors::any(Expr a) {
    const int width = arith::width_of(a);
    const bool is_mask = ir::is_comparison(a->op) || code_.info(splitter_.get(a, 0)).bank == vir::Bank::Mask;
    const Reg mask = splitter_.get(is_mask ? a : lanes_.binary(Op::Lt, a, zero(a->type)), 0);
    return invert(equal(number_in(Int(64), isa_.any(isa_.as_mask(mask, width, size_), width, size_)), 0));
}

Expr Vectors::compute(const Line& line, Type type, Type from, const std::vector<Expr>& in) {
    switch (line.step) {
        case Step::Mul:
        case Step::MulSat:
        case Step::MulHigh: return multiply(line.step, type, in[0], in[1]);
        case Step::And:
        case Step::Or:
        case Step::Xor: return lanes_.binary(op_of(line.step), in[0], in[1]);
        case Step::Shl:
        case Step::Shr:
        case Step::ShrRound: return shift(line, type, in[0]);
        case Step::Cast:
        case Step::RoundToInt: return convert(op_of(line.step), type, from, in[0]);
        case Step::Dot:
        case Step::MulEven: return multiply_pairs(op_of(line.step), type, reg(in[0]), reg(in[1]));
        case Step::Fma:
            return fuses_ ? lanes_.node(Op::Fma, type, in)
                          : lanes_.binary(Op::Add, type, lanes_.binary(Op::Mul, type, in[0], in[1]), in[2]);
        case Step::Select: return in[0] == first_lanes(type, {}) ? in[1] : lanes_.node(Op::Select, type, in);
        case Step::Broadcast: return lanes_.broadcast(in[0], type.bits());
        case Step::Table: return table(type, line.numbers);
        case Step::Reinterpret: return type.bits() == from.bits() ? in[0] : lanes_in(type, reg(in[0]));
        case Step::Shuffle:
            return lanes_in(type, shuffle(type, {reg(in[0]), reg(in[1])}, [&](int i) { return line.numbers[i]; }));
        case Step::Zip: return zip(type, in[0], in[1], static_cast<int>(line.numbers[0]));
        case Step::Expand: return expand(from, in[0], static_cast<int>(line.numbers[0]));
        case Step::Pack: return pack(type, from, in[0], in[1]);
        default:
            return in.size() == 2 ? lanes_.binary(op_of(line.step), from, in[0], in[1])
                                  : lanes_.node(op_of(line.step), type, in);
    }
}

Expr Vectors::emit(const Line& line, Type type, Type from, const std::vector<Expr>& in) {
    if (line.step == Step::AnyLane) return any(in[0]);
    if (line.step == Step::FirstLane) {
        const Expr word = number_in(UInt(64), isa_.from_real(Op::Reinterpret, UInt(64), Float(64), reg(in[0])));
        return reinterpret(type, cast(UInt(type.bits()), word));
    }
    // At once, so that the instructions keep the user's order, and no recursion is as deep as the program is long.
    const Expr result = compute(line, type, from, in);
    splitter_.get(result, 0);
    return result;
}

}  // namespace mh::simd
