// What SSE4.1 does in place of the instructions that came with AVX2. All registers here have 16 bytes.
#include <asmjit/x86.h>

#include <cmath>
#include <cstring>

#include "backend/x86/isa.hpp"
#include "support/rounded.hpp"

namespace mh::backend::x86 {
namespace {

namespace I = asmjit::x86::Inst;
using vir::Bank;
using vir::Code;
using vir::Inst;

constexpr int kSize = vir::kBlockBytes;

int64_t multiply_add_words(int64_t a, int64_t b, int64_t c) {
    const int64_t words[] = {a, b, c};
    double terms[3];
    std::memcpy(terms, words, sizeof terms);
    const double result = fused_multiply_add(terms[0], terms[1], terms[2]);
    std::memcpy(&a, &result, sizeof a);
    return a;
}

/// Arithmetic on pairs of doubles that keeps what rounding loses. Each step is a statement, which fixes their order.
class Doubles {
public:
    /// A value is the sum of its two parts.
    struct Parts {
        Reg high, low;
    };

    Doubles(Isa& isa, vir::Builder& code) : isa_(isa), code_(code) {}

    Reg real(Op op, Reg a, Reg b = 0) { return isa_.lanes(op, Float(64), kSize, a, b, 0); }
    Reg word(int64_t bits) { return splat(code_, 64, kSize, bits); }
    Reg power_of_two(int exponent) { return word(int64_t{1023 + exponent} << 52); }

    Parts sum(Reg a, Reg b) {
        const Reg high = real(Op::Add, a, b), from_b = real(Op::Sub, high, a), lost_of_b = real(Op::Sub, b, from_b);
        return {high, real(Op::Add, real(Op::Sub, a, real(Op::Sub, high, from_b)), lost_of_b)};
    }

    /// Dekker's: the products of the halves do not round.
    Parts product(Reg a, Reg b) {
        const Parts x = halves(a), y = halves(b);
        const Reg high = real(Op::Mul, a, b);
        Reg low = real(Op::Sub, real(Op::Mul, x.high, y.high), high);
        low = real(Op::Add, low, real(Op::Mul, x.high, y.low));
        low = real(Op::Add, low, real(Op::Mul, x.low, y.high));
        return {high, real(Op::Add, low, real(Op::Mul, x.low, y.low))};
    }

    /// An inexact sum becomes the neighbour whose last bit is set, so that a later rounding sees no false tie.
    Reg odd_sum(Reg a, Reg b) {
        const auto [high, low] = sum(a, b);
        const Reg outwards = real(Op::Xor, low, real(Op::And, high, word(INT64_MIN)));
        const Reg overshot = real(Op::Lt, outwards, word(0));
        const Reg inexact = real(Op::Or, real(Op::Lt, word(0), outwards), overshot);
        const Reg truncated = isa_.lanes(Op::Add, Int(64), kSize, high, overshot, 0);
        return real(Op::Or, truncated, isa_.shift(Op::Shr, UInt(64), kSize, inexact, 63));
    }

private:
    Parts halves(Reg a) {
        constexpr int64_t kSplitter = 0x41A0000002000000;  // 2^27 + 1
        const Reg scaled = real(Op::Mul, a, word(kSplitter)), high = real(Op::Sub, scaled, real(Op::Sub, scaled, a));
        return {high, real(Op::Sub, a, high)};
    }

    Isa& isa_;
    vir::Builder& code_;
};

}  // namespace

Reg Isa::reorder_dwords(Reg value, int order) {
    return vector(with_immediate(make(I::kIdVpshufd, kSize, {value}), order));
}

Reg Isa::extract_word(Reg value, int lane) {
    return from_real(Op::Reinterpret, Int(64), Float(64), lane == 0 ? value : reorder_dwords(value, 0xEE));
}

// The product of two floats is exact as a double.
Reg Isa::multiply_add_floats(Reg a, Reg b, Reg c) {
    Doubles doubles(*this, code_);
    Reg halves[2];
    for (int half = 0; half < 2; ++half) {
        Reg terms[] = {a, b, c};
        for (Reg& term : terms)
            term = convert(Op::Cast, Float(64), Float(32), kSize, half == 0 ? term : reorder_dwords(term, 0xEE));
        const Reg sum = doubles.odd_sum(doubles.real(Op::Mul, terms[0], terms[1]), terms[2]);
        halves[half] = convert(Op::Cast, Float(32), Float(64), kSize, sum);
    }
    return vector(make(I::kIdVpunpcklqdq, kSize, {halves[0], halves[1]}));
}

// Boldo and Melquiond's emulation. It needs the product's low part to exist, and nothing to overflow.
Reg Isa::multiply_add_doubles(Reg a, Reg b, Reg c) {
    Doubles doubles(*this, code_);
    const auto real = [&](Op op, Reg x, Reg y = 0) { return doubles.real(op, x, y); };
    const Reg zero = doubles.word(0);
    const Doubles::Parts product = doubles.product(a, b), sum = doubles.sum(c, product.high);
    // Subtracting leaves the sign of a zero alone.
    const Reg usual = real(Op::Sub, sum.high, real(Op::Sub, zero, doubles.odd_sum(sum.low, product.low)));

    Reg fails = real(Op::Lt, real(Op::Abs, product.high), doubles.power_of_two(-900));
    for (const Reg factor : {a, b}) fails = real(Op::AndNot, real(Op::Eq, factor, zero), fails);
    const Reg works = real(Op::AndNot, fails, real(Op::Lt, real(Op::Abs, usual), doubles.power_of_two(1023)));
    const Reg lanes_that_work = any(works, 64, kSize);
    code_.begin_group();
    const Reg result = code_.variable(usual);
    code_.begin_rare_if({vir::Condition::NotEqual, lanes_that_work, code_.immediate(0xFFFF)});
    Reg halves[2];
    for (int lane = 0; lane < 2; ++lane) {
        halves[lane] = to_real(Op::Reinterpret, Float(64),
                               code_.call(reinterpret_cast<const void*>(&multiply_add_words),
                                          {extract_word(a, lane), extract_word(b, lane), extract_word(c, lane)}));
    }
    code_.assign(result, vector(make(I::kIdVpunpcklqdq, kSize, {halves[0], halves[1]})));
    code_.end_if();
    code_.end_pure_group({result});
    return result;
}

// Where the high halves are equal, the high half of the difference is the borrow from the low ones.
Reg Isa::less_in_halves(Reg a, Reg b) {
    const Reg difference = lanes(Op::Sub, Int(64), kSize, a, b, 0);
    const Reg borrows = logic(Op::And, Int(32), kSize, compare(Op::Eq, Int(32), kSize, a, b), difference);
    return reorder_dwords(logic(Op::Or, Int(32), kSize, compare(Op::Lt, Int(32), kSize, a, b), borrows), 0xF5);
}

// The whole register is shifted by each lane's count, and that lane is kept.
Reg Isa::shift_lane_by_lane(uint32_t opcode, int bytes, Reg value, Reg counts) {
    Reg result = 0;
    for (int at = 0; at < kSize; at += bytes) {
        ByteMap map(kSize, vir::kAnyByte);
        for (int byte = 0; byte < 8; ++byte) map[byte] = byte < bytes ? at + byte : vir::kZeroByte;
        const Reg part = vector(make(opcode, kSize, {value, shuffle(kSize, {counts}, map)}));
        const int words = ((1 << bytes / 2) - 1) << at / 2;
        result = result ? vector(with_immediate(make(I::kIdVpblendw, kSize, {result, part}), words)) : part;
    }
    return result;
}

Reg Isa::gather_lane_by_lane(Address address, int bytes, Reg indices) {
    Reg result = 0;
    for (int at = 0; at < kSize; at += bytes) {
        const Reg word = extract_word(indices, at / 8);
        address.index = at % 8 == 0 ? code_.extend(word, bytes, true) : code_.scalar(Code::Sar, word, int64_t{32});
        if (at == 0) {
            result = load(address, kSize, bytes);
        } else {
            const Inst insert = make(bytes == 4 ? I::kIdVpinsrd : I::kIdVpinsrq, kSize, {result});
            result = vector(with_immediate(with_address(insert, address, 1, bytes), at / bytes));
        }
    }
    return result;
}

}  // namespace mh::backend::x86
