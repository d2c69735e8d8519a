// What a target has to provide: its instructions for one register at a time.
#pragma once

#include "arith/lanes.hpp"
#include "vir/builder.hpp"

namespace mh::vir {

/// For each byte of a register, where it comes from: byte (i % size) of source (i / size), or one of these.
using ByteMap = std::vector<int>;
constexpr int kZeroByte = -1, kAnyByte = -2;

/// Zip, Extend, Pack and Truncate work within blocks of this many bytes.
constexpr int kBlockBytes = 16;

/// `size` is always the register's size in bytes. A scalar float lives in the first lane of the smallest register.
class Isa : public arith::Support {
public:
    virtual int vector_bytes() const = 0;
    virtual int vector_registers() const = 0;
    /// Whether loads and stores can skip single elements of this size.
    virtual bool can_mask(int element_bytes) const = 0;

    /// Whether any bytes of two registers are one instruction away.
    virtual bool permutes_bytes() const = 0;

    /// Whether sliding along two aligned registers by so many bytes is cheaper than loading from there.
    virtual bool prefers_sliding(int size, int bytes) const = 0;

    /// Whether it loads and stores two to four interleaved channels in one instruction, and its arithmetic extends
    /// its operands. No shuffle is then asked to do either.
    virtual bool has_structures() const { return false; }

    /// A lane op that keeps the width. Masks may come back in a bank of their own.
    virtual Reg lanes(Op op, Type type, int size, Reg a, Reg b = 0, Reg c = 0) = 0;
    /// a * b + c, with the terms that `negated` names as a lane Fma does.
    virtual Reg multiply_add(Type type, int size, Reg a, Reg b, Reg c, int negated) = 0;
    virtual Reg shift(Op op, Type type, int size, Reg a, int count) = 0;
    /// Interleaves the low or the high half of each block.
    virtual Reg zip(int width, int size, Reg low, Reg high, int half) = 0;
    /// Pack or Truncate to `type`. Each block takes its first half from `a` and its second from `b`.
    virtual Reg pack(Op op, Type type, int size, Reg a, Reg b) = 0;
    /// Cast or RoundToInt, in the order of the lanes. `size` is that of the wider side; the other has half of it.
    virtual Reg convert(Op op, Type to, Type from, int size, Reg a) = 0;
    virtual Reg shuffle(int size, const std::vector<Reg>& sources, const ByteMap& map) = 0;
    /// A mask as lanes of all ones; anything else as it is.
    virtual Reg as_vector(Reg value, int width, int size) = 0;
    /// A mask in whatever form selects want it.
    virtual Reg as_mask(Reg value, int width, int size) = 0;
    /// A scalar that is 0 just if no lane of the mask is set.
    virtual Reg any(Reg mask, int width, int size) = 0;

    /// From a scalar or from a first lane.
    virtual Reg broadcast(int width, int size, Reg value) = 0;
    /// Between a scalar and a first lane: Reinterpret or Cast.
    virtual Reg to_real(Op op, Type type, Reg scalar) = 0;
    virtual Reg from_real(Op op, Type to, Type from, Reg real) = 0;

    /// The first `bytes` bytes, and no more.
    virtual Reg load(const Address& address, int size, int bytes) = 0;
    virtual void store(const Address& address, int size, int bytes, Reg value) = 0;
    /// The lanes of whole registers, interleaved; only if has_structures().
    virtual void store_structures(const Address& /*address*/, int /*width*/, const std::vector<Reg>& /*values*/) {}
    /// A whole register, which goes past the caches if the scalar `streams` is not 0 and the target can do that.
    virtual void store_or_stream(const Address& address, int size, Reg value, Reg streams) = 0;
    virtual Reg load_broadcast(const Address& address, int width, int size) = 0;
    /// Consecutive elements of `from`, extended to fill a register of lanes of `width`; or 0.
    virtual Reg load_extended(const Address& address, Type from, int width, int size) = 0;
    /// The bytes at `offsets` from the address, reading only within [first, end); or 0, to have them loaded and
    /// shuffled.
    virtual Reg load_shuffled(const Address& address, int size, const ByteMap& offsets, int64_t first, int64_t end) = 0;
    virtual Reg gather(const Address& base, int width, int size, Reg indices) = 0;

    /// Lanes of 8 or 32 bits from anywhere in `source`; but unless permutes_bytes(), bytes stay within their block.
    virtual Reg permute(int width, int size, Reg source, Reg indices) = 0;
    /// The bytes at `indices` of a table that fills the registers in turn. It is worth using for the sizes of entry
    /// that the target has Op::Gather for.
    virtual Reg look_up(int size, const std::vector<Reg>& table, Reg indices) = 0;

    /// A mask of the bytes that `wanted` has a bit for, and that come before the scalar `count` if there is one.
    virtual Reg byte_mask(int size, uint64_t wanted, Reg count) = 0;
    virtual Reg load_masked(const Address& address, int size, Reg mask) = 0;
    virtual void store_masked(const Address& address, int size, Reg mask, Reg value) = 0;
};

/// The sources that a shuffle reads, each once, in the order of their first use. It renumbers the map for them.
std::vector<Reg> used_sources(int size, const std::vector<Reg>& sources, ByteMap& map);

/// A constant with `word` in every lane.
Reg splat(Builder& code, int width, int size, int64_t word);

}  // namespace mh::vir
