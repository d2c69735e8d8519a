// Variables, branches and loops that run for each pixel, not once while the formula is traced.
//
// Inside per_pixel or traced() they describe one value. Elsewhere in a Kernel's body they describe a procedure, which
// may store to Images in program order: `dst(x, y) = v`, `dst(x, y) += v`, `dst(x, y)[c] = v`.
#pragma once

#include "minihalide/image.hpp"
#include "minihalide/pixel_math.hpp"

namespace mh {

namespace api {
class Flow;
struct Variable;
}  // namespace api

/// A Local whose type is chosen at run time.
class MH_API DynamicLocal : public Pixel {
public:
    DynamicLocal(Type type, const Pixel& value, SourceLocation where = SourceLocation::here());
    /// Another variable, which starts with the same value.
    DynamicLocal(const DynamicLocal& other, SourceLocation where = SourceLocation::here());
    ~DynamicLocal();

    /// Converts as C++ does: integers wrap, floats truncate, and any value but zero is true.
    DynamicLocal& operator=(const Right& value);
    DynamicLocal& operator=(const DynamicLocal& other) { return *this = Right(other, {}); }

#define MH_LOCAL_UPDATE(symbol) \
    DynamicLocal& operator symbol##=(const Right& b) { return *this = Right(*this symbol b, b.where); }
    /// `n += v` is `n = n + v`.
    MH_LOCAL_UPDATE(+)
    MH_LOCAL_UPDATE(-)
    MH_LOCAL_UPDATE(*)
    MH_LOCAL_UPDATE(/)
    MH_LOCAL_UPDATE(%)
    MH_LOCAL_UPDATE(<<)
    MH_LOCAL_UPDATE(>>)
    MH_LOCAL_UPDATE(&)
    MH_LOCAL_UPDATE(|)
    MH_LOCAL_UPDATE(^)
#undef MH_LOCAL_UPDATE
    DynamicLocal& operator++() { return *this += 1; }
    DynamicLocal& operator--() { return *this -= 1; }
    Pixel operator++(int) { return step(1); }
    Pixel operator--(int) { return step(-1); }

private:
    Pixel step(int amount);

    std::shared_ptr<api::Variable> variable_;
};

/// A variable that MH_IF, MH_WHILE and MH_FOR can change. It reads as a Pixel of one channel, and starts at zero.
template <typename T>
class Local : public DynamicLocal {
public:
    Local(SourceLocation where = SourceLocation::here()) : DynamicLocal(type_of<T>(), 0, where) {}
    template <typename V, std::enable_if_t<detail::is_one_value<V> || detail::is_pixel<V>, int> = 0>
    Local(const V& value, SourceLocation where = SourceLocation::here()) : DynamicLocal(type_of<T>(), value, where) {}
    Local(const Local& other, SourceLocation where = SourceLocation::here()) : DynamicLocal(other, where) {}
    ~Local() = default;

    Local& operator=(const Local&) = default;
    template <typename V, std::enable_if_t<detail::is_one_value<V> || detail::is_pixel<V>, int> = 0>
    Local& operator=(const V& value) {
        DynamicLocal::operator=(Right(value, {}));
        return *this;
    }
};

/// A LocalArray whose type is chosen at run time.
class MH_API DynamicLocalArray {
public:
    DynamicLocalArray(Type type, int size, SourceLocation where = SourceLocation::here());

    /// How many elements it has.
    int size() const { return static_cast<int>(elements_->size()); }
    /// An element, to read or to assign. A constant index must exist. At any other that does not, a read gives the
    /// nearest element and an assignment is dropped.
    Pixel operator[](const Operand& index) const;

    DynamicLocalArray(const DynamicLocalArray&) = delete;
    DynamicLocalArray& operator=(const DynamicLocalArray&) = delete;
    ~DynamicLocalArray();

private:
    std::shared_ptr<std::vector<DynamicLocal>> elements_;
};

/// A few Locals, all zero at first: `LocalArray<int> window(9)`. A symbolic index costs a select per element.
template <typename T>
class LocalArray : public DynamicLocalArray {
public:
    explicit LocalArray(int size, SourceLocation where = SourceLocation::here())
        : DynamicLocalArray(type_of<T>(), size, where) {}
};

namespace detail {

MH_API Pixel trace_value(PixelFormula body, SourceLocation where);

/// The statement that a macro stands for. Its body is traced once, after each `next()` that gives true.
class MH_API Block {
public:
    enum Kind : uint8_t { If, While, For, ParallelFor };

    /// An If takes its condition and a For its bounds.
    Block(Kind kind, const Pixel& first = {}, const Pixel& second = {}, SourceLocation where = SourceLocation::here());
    ~Block();
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    /// Gives true for each arm of an If, or once for a loop. Then it ends the statement.
    bool next();
    bool is_first_arm() const { return passes_ == 1; }
    /// Gives a While its condition, which must be computed after `next()`.
    bool test(const Pixel& condition);
    const Expr& counter() const { return counter_; }
    /// Whether the end of a For's body has yet to be reached.
    bool in_body = true;

private:
    api::Flow& flow_;
    Kind kind_;
    SourceLocation where_;
    Expr counter_;
    int passes_ = 0;
    bool is_open_ = true;
};

MH_API void break_loop(SourceLocation where = SourceLocation::here());
MH_API void continue_loop(SourceLocation where = SourceLocation::here());
MH_API void return_value(const Pixel& value, SourceLocation where = SourceLocation::here());

}  // namespace detail

/// What `body()` returns, where it may use control flow: `f(x, y) = traced([&] { Local<int> n; ...; return n; })`.
template <typename F>
Pixel traced(const F& body, SourceLocation where = SourceLocation::here()) {
    return detail::trace_value([&](const Expr&, const Expr&) { return body(); }, where);
}

}  // namespace mh

// clang-format off
// The line keeps the names of nested blocks from hiding each other.
#define MH_JOIN_NOW(a, b) a##b
#define MH_JOIN(a, b) MH_JOIN_NOW(a, b)
#define MH_BLOCK MH_JOIN(mh_block_, __LINE__)
#define MH_COUNTED(block, kind, name, begin, end)                                   \
    for (::mh::detail::Block block(::mh::detail::Block::kind, begin, end); block.next();) \
        for ([[maybe_unused]] const ::mh::Expr name = block.counter(); block.in_body; block.in_body = false)
#define MH_BRANCH(block, ...) \
    for (::mh::detail::Block block(::mh::detail::Block::If, (__VA_ARGS__)); block.next();) if (block.is_first_arm())
#define MH_REPEAT(block, ...) \
    for (::mh::detail::Block block(::mh::detail::Block::While); block.next() && block.test((__VA_ARGS__));)

/// As `if`, `else if` and `else`. Any value but zero is true.
#define MH_IF(...) MH_BRANCH(MH_BLOCK, __VA_ARGS__)
#define MH_ELSE_IF(...) else MH_IF(__VA_ARGS__)
#define MH_ELSE else
/// As `while`.
#define MH_WHILE(...) MH_REPEAT(MH_BLOCK, __VA_ARGS__)
/// Declares the Expr `name`, which counts from `begin` up to but without `end`. Both are evaluated once.
#define MH_FOR(name, begin, end) MH_COUNTED(MH_BLOCK, For, name, begin, end)
/// The same, with the promise that no iteration touches a pixel that another stores, except to accumulate.
#define MH_PARALLEL_FOR(name, begin, end) MH_COUNTED(MH_BLOCK, ParallelFor, name, begin, end)
/// As `break` and `continue`, for the innermost MH_WHILE or MH_FOR.
#define MH_BREAK ::mh::detail::break_loop()
#define MH_CONTINUE ::mh::detail::continue_loop()
/// Makes this the value of the innermost per_pixel or traced(), and skips the rest of it.
#define MH_RETURN(...) ::mh::detail::return_value((__VA_ARGS__))
// clang-format on
