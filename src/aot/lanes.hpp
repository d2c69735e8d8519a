// The body of a vector loop as operations on C's vectors.
//
// All vectors have one size, so that no C compiler has to split any. A value's lanes fill its pieces in order. Loading,
// widening and narrowing only note where each byte of a piece comes from, and several such steps become one shuffle.
#pragma once

#include <functional>
#include <map>

#include "aot/function.hpp"
#include "arith/narrow.hpp"
#include "vir/speculation.hpp"

namespace mh::aot {

class Lanes {
public:
    Lanes(Function& function, int lanes, int size)
        : function_(function), ops_(function.unit.ops), lanes_(lanes), size_(size) {}

    /// With `stores_at_once`, no write changes what another reads. With `hoped`, they are its writes, and they are
    /// made, and the loop continued, only if it holds.
    void print(std::vector<ir::Write> writes, ir::Expr lane, bool stores_at_once,
               const vir::Speculation* hoped = nullptr);

private:
    using Expr = ir::Expr;
    static constexpr int kAny = -1, kZero = -2;
    /// A place in a Source.
    struct Byte {
        int source = kAny, at = 0;

        bool operator<(const Byte& other) const { return std::pair(source, at) < std::pair(other.source, other.at); }
        bool operator==(const Byte& other) const { return source == other.source && at == other.at; }
    };
    using Piece = std::vector<Byte>;
    /// A variable; or if it has a base, memory whose bytes from `first` up to `end` may be read.
    struct Source {
        std::string name;
        Type type;
        Expr base = {}, offset = {}, token = {};
        int first = INT32_MAX, end = INT32_MIN;
    };
    /// What is known in the open scopes.
    struct Memo {
        std::map<std::pair<uint32_t, int>, Piece> pieces;
        std::map<Piece, int> variables;
    };
    /// Gives byte `at` of all the lanes of a value.
    using ByteOf = std::function<Byte(Expr value, int at)>;

    int piece_count(Expr e) const { return (lanes_ * arith::width_of(e) / 8 + size_ - 1) / size_; }
    std::string type(Type lane) { return ops_.type(lane, size_); }
    std::string call(const char* operation, Type lane, const std::string& arguments, int detail = 0);

    // In lanes.cpp.
    Piece piece(Expr e, int index);
    /// A piece as an operand with these lanes.
    std::string operand(Expr e, int index, Type lane) { return cast(variable(piece(e, index)), lane); }
    Piece compute(Expr e, int index);
    Piece arithmetic(Expr e, int index);
    Piece convert(Expr e, int index);
    Piece pack(Expr e, int index);
    Piece gather(Expr e, int index, int skipped_bytes);
    std::string spill(Expr e, Type lane);
    Piece lane_by_lane(Expr e, int index, const std::function<void(const std::string&)>& print_loop);
    void print_lanewise(Expr e, const std::string& results);
    std::string any(Expr mask);
    std::vector<Piece> declare_state(Expr construct, size_t number, Expr value, bool is_zero);
    void assign_state(const std::vector<Piece>& state, Expr value);
    void print_loop(ir::LoopView loop);
    void print_guard(Expr e);
    Piece result(Expr e, int index);

    // In shuffles.cpp.
    Piece whole(int source) const;
    Piece define(Type lane, const std::string& formula, bool is_constant = true);
    Piece constant(Type lane, const std::function<int64_t(int)>& word);
    std::string cast(int source, Type lane);
    int variable(const Piece& bytes);
    Piece compose(const std::function<Byte(const ByteOf&, int)>& byte);
    int source_count(const Piece& bytes) const;
    std::vector<int> windows(const Piece& bytes, int source) const;
    int window_size(int source) const;
    std::string address(Expr base, Expr offset, Type element);
    int load(int source, int at);
    std::string widening_load(const Piece& bytes, Type lane, int from_bytes);
    Piece shuffle(const Piece& bytes);
    void add_load(Expr load);
    Piece loaded(Expr e, int index);
    void store_together(const std::vector<const arith::LaneWrite*>& writes);
    void scatter(const arith::LaneWrite& write);

    Function& function_;
    VectorOps& ops_;
    const int lanes_, size_;
    std::vector<Source> sources_;
    IdMap<int> load_sources_;
    Memo memo_;
};

}  // namespace mh::aot
