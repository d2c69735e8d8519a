// The op table: every operation of every level, with its meaning.
//
// A value travels as a 64-bit word: integers sign- or zero-extended as their type says, bool as 0 or 1, a float's bits
// zero-extended. Operands have the type of the result unless the row says otherwise. Every op is total.
#pragma once

#include <cstdint>

// clang-format off
#define MH_OPS(X)                                                                                                      \
    /* Leaves. */                                                                                                      \
    X(Const, "const")           /* `value` is the word. */                                                             \
    X(Var, "var")               /* int32: a pure variable or a reduction variable. */                                  \
    X(Param, "param")           /* A scalar argument. */                                                               \
    X(Field, "field")           /* int32: the min, extent or stride of one dimension of a buffer argument. */          \
    X(Threads, "threads")       /* int32: how many threads the call may use. */                                        \
    /* Reads, at int32 coordinates. */                                                                                 \
    X(Call, "call")             /* Element `value` of a function's tuple. */                                           \
    X(Read, "read")             /* An element of a buffer argument. */                                                 \
    /* Integer to integer wraps (to bool: keeps the low bit). To float rounds to nearest even. Float to integer */     \
    /* truncates: to int32, and to int64, NaN and values out of range give the type's minimum; narrower types and */   \
    /* bool wrap the int32 result; uint32 wraps the int64 result; uint64 is the int64 result below 2^63, and from */   \
    /* there on the int64 result of (x - 2^63) with its top bit flipped. */                                            \
    X(Cast, "cast")                                                                                                    \
    X(Reinterpret, "reinterpret") /* The same bits as another type of that width; never bool. */                       \
    /* Arithmetic, never on bool. Integers wrap. Floats are IEEE; which NaN comes out is unspecified. */               \
    X(Add, "+") X(Sub, "-") X(Mul, "*")                                                                                \
    X(Div, "/")                 /* Integers: Euclidean, and 0 for a zero divisor. */                                   \
    X(Mod, "%")                 /* Integers only: never negative, and 0 for a zero divisor. */                         \
    X(Min, "min")               /* a < b ? a : b, so b if either is NaN. */                                            \
    X(Max, "max")               /* a > b ? a : b, likewise. */                                                         \
    X(Absd, "absd")             /* |a - b| of two integers, as the unsigned type of their width. */                    \
    X(Abs, "abs")               /* Floats only: clears the sign. */                                                    \
    X(Sqrt, "sqrt") X(Floor, "floor") X(Ceil, "ceil") X(Trunc, "trunc") /* Floats only. */                             \
    X(Round, "round")           /* Floats only: ties to even. */                                                       \
    X(Fma, "fma")               /* Floats only: a * b + c, rounded once. */                                            \
    /* Bits, of integers; And, Or and Xor also of bool. Not is Xor with all ones. */                                   \
    X(And, "&") X(Or, "|") X(Xor, "^")                                                                                 \
    X(Shl, "<<") X(Shr, ">>")   /* The count is taken modulo the width. Shr of a signed type is arithmetic. */         \
    X(Popcount, "popcount") X(Clz, "clz") /* Clz of zero is the width. */                                              \
    /* Comparisons give bool; only Eq takes bool. False if either side is NaN. */                                      \
    X(Eq, "==") X(Lt, "<") X(Le, "<=")                                                                                 \
    X(Select, "select")         /* (bool, a, b). The reads of both arms must be in bounds. */                          \
    /* (x, min, extent), int32: x brought into [min, min + extent) by the Border in `value`; min if extent < 1. */     \
    X(Wrap, "wrap")                                                                                                    \
    /* (any operands) What the node's Callback returns for their words. */                                            \
    X(Extern, "extern")                                                                                                \
    X(Local, "local")           /* A variable of any type that a Loop or a Statement binds; `value` is its identity. */ \
    /* (counter, begin, end, condition, then a Local, its initial and its next value for each that is carried.) For */ \
    /* each int32 counter in [begin, end), or for ever if `value` is 1, and while the bool condition holds, all the */ \
    /* carried values become their next at once. Arms that are not chosen may run too, so they must also end. */       \
    X(Loop, "loop")                                                                                                    \
    X(Result, "result")         /* (loop) The final state of carried value number `value`. */                          \
    /* From here on the ops exist only inside the compiler (ir/node.hpp). */                                           \
    X(Slot, "slot") X(Sum, "sum") X(Load, "load") X(Guard, "guard")                                                    \
    /* Ops on vector lanes (arith/lanes.hpp). */                                                                       \
    X(Broadcast, "broadcast") X(Table, "table") X(Zip, "zip") X(Extend, "extend") X(Truncate, "truncate")              \
    X(Pack, "pack") X(AddSat, "add_sat") X(SubSat, "sub_sat") X(Average, "average") X(MulHigh, "mul_high")             \
    X(MulRound, "mul_round") X(MulWide, "mul_wide") X(Dot, "dot") X(DotAdd, "dot_add") X(AndNot, "and_not")            \
    X(RoundToInt, "round_to_int") X(Gather, "gather") X(Lanewise, "lanewise")
// clang-format on

namespace mh {

enum class Op : uint8_t {
#define MH_OP(name, text) name,
    MH_OPS(MH_OP)
#undef MH_OP
};

inline const char* name_of(Op op) {
    static constexpr const char* names[] = {
#define MH_OP(name, text) text,
        MH_OPS(MH_OP)
#undef MH_OP
    };
    return names[static_cast<int>(op)];
}

/// How Op::Wrap continues abcd to the right. A constant border is a Select around Clamp.
enum class Border : uint8_t {
    Clamp,       // abcd|dddd
    Reflect,     // abcd|dcba
    Reflect101,  // abcd|cbab
    Repeat,      // abcd|abcd
};

}  // namespace mh
