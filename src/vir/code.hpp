// Machine instructions over unlimited registers, in structured control flow.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mh::vir {

/// 0 is no register.
using Reg = uint32_t;

enum class Bank : uint8_t { Scalar, Vector, Mask };
constexpr int kBanks = 3;

struct RegInfo {
    Bank bank = Bank::Scalar;
    uint8_t bytes = 8;
    /// Written by Copy, more than once. Every other register is written once.
    bool is_mutable = false;
    /// No instruction writes it: `constant` is a scalar's value, or another register's place in the pool.
    bool is_constant = false;
    int64_t constant = 0;
    int scope = 0;
    /// While it is built: the instruction that writes it, if there is just one.
    int definition = -1;
};

enum class Condition : uint8_t { Equal, NotEqual, Less, AtMost, Below, BelowOrEqual };

/// Scalars are 64 bits wide.
enum class Code : uint8_t {
    Copy,
    If,  // runs up to its EndIf if `in[0] condition in[1]`
    EndIf,
    Loop,
    EndLoop,   // runs again from its Loop if `in[0] condition in[1]`
    Break,     // leaves the innermost loop if `in[0] condition in[1]`
    Return,    // in[0]
    Call,      // of the address `immediate`, with up to five arguments
    Function,  // the address of function number `immediate`
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    MulHigh,  // unsigned
    Divide,   // unsigned
    Popcount,
    Clz,
    Extend,   // the low `bytes` bytes
    Compare,  // 1 if `in[0] condition in[1]`, else 0
    Choose,   // in[2] if `in[0] condition in[1]`, else in[3]
    Load,     // `bytes` bytes, extended
    Store,    // the low `bytes` bytes of in[0]
    Address,
    Prefetch,
    Target,  // `opcode` means something to the target's emitter
};

enum Flag : uint16_t {
    kSigned = 1 << 0,        // Extend and Load
    kTied = 1 << 1,          // the result overwrites in[0]
    kEarlyClobber = 1 << 2,  // the result and `temporary` share a register with no operand
    kCommutes = 1 << 3,      // the flexible operand and the one before it
    kReads = 1 << 4,         // memory that is only there where the program reads it
    kWrites = 1 << 5,        // has an effect, so it stays where it is
    kInFrame = 1 << 6,       // the address is relative to the function's frame
    kPlainLoad = 1 << 7,     // loads a whole register, so its user might read the memory itself
    kZeroMasked = 1 << 8,    // lanes outside the mask become 0
    kHasImmediate = 1 << 9,
};

/// Places in Inst::in that have a fixed meaning in Target instructions and those with an address.
constexpr int kMask = 3, kBase = 4, kIndex = 5, kOperands = 6;
/// Inst::memory, when the address is not in the place of an operand.
constexpr int8_t kNoMemory = -1, kMemoryResult = 3;

struct Address {
    Reg base = 0, index = 0;
    int scale = 1;
    int64_t displacement = 0;
    /// See Inst::after.
    Reg after = 0;

    Address operator+(int64_t bytes) const { return {base, index, scale, displacement + bytes, after}; }
};

/// Laid out with no padding, because instructions are compared and hashed as bytes.
struct Inst {
    int64_t immediate = 0;
    Reg in[kOperands] = {};
    /// A register that only holds the instruction below the place where it is defined.
    Reg after = 0;
    int32_t displacement = 0;
    uint16_t opcode = 0;
    uint16_t flags = 0;
    Code code = Code::Target;
    Condition condition = Condition::Equal;
    /// The sizes of the result and of the first three operands, as the instruction sees them.
    uint8_t bytes = 8, operand_bytes[3] = {};
    uint8_t scale = 1;
    /// Bit i: in[i] may be in memory, or an immediate.
    uint8_t flexible = 0;
    /// The operand in whose place the address stands.
    int8_t memory = kNoMemory;
    /// If not 0, so many operands of a store, or else results from `out` on, lie in consecutive registers.
    uint8_t run = 0;
    /// Whatever else a target's emitter needs to know of the result.
    uint8_t result_view = 0, unused = 0;
    Reg out = 0;
    Reg temporary = 0;

    Reg results() const { return out == 0 ? 0 : run > 0 ? run : 1; }
    bool has(Flag flag) const { return (flags & flag) != 0; }
    bool is_control() const { return code >= Code::If && code <= Code::Call; }
};
static_assert(sizeof(Inst) == 64);

/// The frame starts with the three arguments of a runtime::Body and a word for the emitter.
constexpr int kFrameHeader = 64;

struct Function {
    std::vector<Inst> insts;
    std::vector<RegInfo> regs;
    /// What the code itself uses of the frame; spills come after.
    int frame_bytes = kFrameHeader;
};

struct Module {
    /// The first is the entry.
    std::vector<Function> functions;
    std::vector<uint8_t> pool;
    /// What each vector loop became, and its slow paths.
    std::string report;
};

}  // namespace mh::vir
