// How the handles of mh::simd reach the compiler. Nothing here is for users.
#pragma once

#include <atomic>
#include <functional>
#include <initializer_list>
#include <memory>
#include <vector>

#include "minihalide/extern_call.hpp"
#include "minihalide/target.hpp"

namespace mh::simd::detail {

// clang-format off
/// What is recorded. Every intrinsic is written in terms of these.
enum class Step : uint8_t {
    // Ops of numbers or of lanes. Vectors shift by a constant.
    Add, Sub, Mul, Div, Mod, Min, Max, And, Or, Xor, Shl, Shr, Eq, Lt, Le, Select, Cast,
    // Ops of lanes.
    AddSat, SubSat, Absd, Abs, Sqrt, Floor, Ceil, Fma, RoundToInt, MulHigh, Dot, MulEven,
    MulSat, ShrRound, Broadcast, Table, Reinterpret, Shuffle, Zip, Expand, Pack, FirstLane, AnyLane,
    // Memory. A vector's access has the numbers (bytes of each register, channels, the channel that is loaded).
    Load, Store, LookUp, Active,
    Constant, Argument, Copy, Return, If, Loop, VectorLoop, Break,
};
// clang-format on

/// As a parameter, it makes errors name the line of the call.
class MH_API Here {
public:
    Here(SourceLocation where);
    ~Here();
    Here(const Here&) = delete;
    Here& operator=(const Here&) = delete;

private:
    SourceLocation before_;
};

/// The same for an operator, which can have no default argument.
template <typename V>
struct Located {
    Located(const V& operand, SourceLocation where = SourceLocation::here()) : value(operand), here(where) {}

    const V& value;
    Here here;
};

class Recorder;

/// A variable of the function that is being traced. A vector's type has 0 lanes.
class MH_API Value {
public:
    explicit Value(Type type);
    Value(Step step, Type type, std::initializer_list<const Value*> operands, const std::vector<int64_t>& numbers = {});
    Value(const Value& other);
    Value& operator=(const Value& other);
    ~Value() = default;

private:
    friend class Recorder;

    Type type_;
    int slot_ = 0;
    uint64_t trace_ = 0;
};

/// Records a step that has no result.
inline void record(Step step, std::initializer_list<const Value*> operands, const std::vector<int64_t>& numbers = {}) {
    const Value nothing(step, Type(), operands, numbers);
}

/// Records an If (condition), or a loop (begin, end), whose body is given the counter.
MH_API void record_block(Step step, std::initializer_list<const Value*> operands, int64_t stride,
                         const std::function<void(const Value&)>& body, SourceLocation where);
MH_API void record_break(const Value& condition, SourceLocation where);
MH_API int vector_bytes();

using mh::detail::from_word;
using mh::detail::to_word;

/// Generated code. Its words are the arguments, and then room for the result.
using Entry = int (*)(void* unused, int64_t* words, int64_t also_unused);

class MH_API Code {
public:
    Code(const std::function<void()>& trace, const Target& target, SourceLocation where);

    Entry entry() const { return entry_; }
    /// The place of its entry in a table, where it stays while a copy of this lives.
    int place_in(std::atomic<Entry>* table, int size, SourceLocation where) const;
    const std::string& listing() const;

private:
    struct Contents;
    std::shared_ptr<Contents> contents_;
    Entry entry_;
};

}  // namespace mh::simd::detail

/// The last parameter of each intrinsic.
#define MH_SIMD_HERE const ::mh::simd::detail::Here& = ::mh::SourceLocation::here()
