// Splits ops on lanes into instructions, one register at a time and on demand, which keeps few values alive.
#pragma once

#include "vir/lane_order.hpp"
#include "vir/scalars.hpp"
#include "vir/vector_body.hpp"

namespace mh::vir {

class Splitter {
public:
    /// In a tail, only `body.active` lanes may touch memory.
    Splitter(Builder& code, Isa& isa, Scalars& scalars, const VectorBody& body, const LaneOrder& order, bool is_tail)
        : code_(code), isa_(isa), scalars_(scalars), body_(body), order_(order), size_(body.size), is_tail_(is_tail) {}

    /// Has the innermost loops fetch so many bytes at each step, from this address on. They follow each other if there
    /// is no stride. Nothing is fetched where `unless` is set and holds.
    void fetch_meanwhile(Reg address, int64_t bytes, Reg stride = 0, Reg unless = 0) {
        cursors_.push_back({code_.variable(address), stride, unless, bytes});
    }
    /// With `loads_first`, nothing is stored until all is computed.
    void emit(bool loads_first);
    /// A scalar that is 0 just if no lane of the mask is set.
    Reg any(ir::Expr mask);
    /// Of signed integers, as a scalar.
    Reg last_lane(ir::Expr e);

    /// One register of an op's lanes, emitted unless it is remembered.
    Reg get(ir::Expr e, int reg);
    void remember(ir::Expr e, int reg, Reg value) { regs_[uint64_t{e->id} << 16 | reg] = value; }
    /// Stores a register to new room in the frame.
    Address park(Reg value);

private:
    /// A part of each lane that comes straight from memory, or is zero if `load` is null.
    struct Piece {
        ir::Expr load;
        int bytes;
    };

    /// Narrow lanes as some bytes of wider ones.
    struct Part {
        ir::Expr whole;
        int skipped;
    };

    int registers(ir::Expr e) const { return order_.registers(arith::width_of(e)); }
    Reg vector(ir::Expr e, int reg) { return isa_.as_vector(get(e, reg), arith::width_of(e), size_); }
    void compute_side_by_side();
    Reg compute(ir::Expr e, int reg);
    Reg broadcast(ir::Expr e);
    Reg table(ir::Expr e, int reg);
    Reg widen(ir::Expr e, int reg);
    static Part bytes_within(ir::Expr e);
    Part part_of(ir::Expr e) const { return isa_.permutes_bytes() ? bytes_within(e) : Part{e, 0}; }
    Reg regroup(ir::Expr e, int reg);
    void pick(const Part& part, int lane, int bytes, std::vector<Reg>& sources, int* at);
    Reg narrow(ir::Expr e, int reg);
    Reg convert(ir::Expr e, int reg);

    Reg running_sum(ir::Expr e, int reg);
    void guard(ir::Expr e);
    void iterate(ir::Expr loop);
    Reg lanewise(ir::Expr e, int reg);

    // In memory.cpp.
    bool find_pieces(ir::Expr e, std::vector<Piece>& pieces) const;
    Reg load(ir::Expr e, int reg);
    Reg load_extended(ir::Expr e, int reg);
    Reg load_bytes(const LoadGroup& group, const ByteMap& offsets, int64_t origin);
    Reg load_window(const LoadGroup& group, int64_t start);

    void store(const StoreGroup& group, int64_t chunk);
    void scatter(const arith::LaneWrite& write);

    // In gathers.cpp.
    struct Family;
    Family family_of(ir::Expr gather) const;
    std::vector<Reg> pick_from_windows(const Family& family, const std::vector<Reg>& origins, Reg distance,
                                       bool prefetches);
    Reg beyond(Reg distance, int limit);
    void gather_one_by_one(const Family& family, Reg indices, const std::vector<Reg>& words);
    std::vector<Reg> gather_across_rows(const Family& family, Reg indices);
    void walk_windows(const Family& family, std::vector<Reg> origins, Reg distance, const std::vector<Reg>& words);
    std::vector<Reg> gather_along_row(const Family& family, Reg indices);
    /// Whether every position of the register is an active lane.
    bool fills(int width, int reg) const;
    void gather_four(ir::Expr e, int reg);
    Reg look_up(ir::Expr e, int reg);
    Reg gather(ir::Expr e, int reg);

    struct Cursor {
        Reg address, stride, unless;
        int64_t bytes;
    };
    std::vector<Cursor> cursors_;
    Builder& code_;
    Isa& isa_;
    Scalars& scalars_;
    const VectorBody& body_;
    const LaneOrder& order_;
    const int size_;
    const bool is_tail_;
    IdMap<Reg> regs_;
};

}  // namespace mh::vir
