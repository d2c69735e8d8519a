// From the scalar body of a vector loop to ops on lanes, each as narrow as its range and its uses allow.
#pragma once

#include "arith/lanes.hpp"
#include "ir/stmt.hpp"
#include "ir/traverse.hpp"

namespace mh::arith {

/// One Write of every lane.
struct LaneWrite {
    int buffer;
    Type type;
    Expr base;
    /// Lane i goes to offset + table[i], or to indices[i] if there is no table.
    Expr offset, table, indices;
    /// As wide as the type, or with `indices`, as wide as those.
    Expr value;
};

/// A load after which kGatherReach bytes may be read.
struct Room {
    /// How many elements further on it is likely to read in the next row, or 0.
    Expr ahead;
    /// Its lanes may be in different rows, and as many bytes may be read before it too.
    bool crosses_rows = false;
};

/// In each lane, `before` is the scalar `start` plus the `term` of all earlier lanes.
struct RunningSum {
    Expr before, start, term;
};

struct LaneOptions {
    /// The variable that counts the lanes, and the one that says how many are active.
    Expr lane, active;
    int lanes;
    bool wide_offsets;
    bool optional_rules;
    /// A condition whose mask is wanted too, and the loads after which kGatherReach bytes may be read. Both may be
    /// null.
    Expr test = {};
    const IdMap<Room>* roomy = nullptr;
    std::vector<RunningSum> sums = {};
};

class Narrower {
public:
    Narrower(const std::vector<ir::Write>& writes, const LaneOptions& options,
             const std::vector<ir::BufferInfo>& buffers, const Support& support);

    LaneWrite narrow(const ir::Write& write);
    /// What a running sum has gained after each lane.
    Expr gains(const RunningSum& sum);
    Expr test() { return exact(options_.test); }

private:
    /// weight * atom, times `factor` if there is one.
    struct Term {
        Expr atom, factor;
        int64_t weight;
    };
    struct Terms {
        std::vector<Term> varying;
        /// The same in every lane: a uint64.
        Expr uniform;
    };
    /// An offset's parts: the same in every lane, constant in each, and the rest.
    struct Offset {
        Expr uniform, tabular, varying;
    };

    void count_uses(Expr e);
    bool is_shared(Expr e) const;
    bool is_tabular(Expr e);
    const std::vector<int64_t>& tabulate(Expr e);
    Expr table(Expr e, int width);
    Expr expansion(Expr e);

    /// Any value in lanes as wide as its type.
    Expr stored(Expr e);
    /// The low bits of an integer.
    Expr bits(Expr e, int width);
    Expr real(Expr e);
    Expr mask(Expr e, int width);

    int fit(Expr e) const;
    int natural_width(Expr e);
    int working_width(Expr e, int wanted);
    Type operand_type(Expr a, Expr b, int at_least);
    Expr integer(Expr e, int wanted);
    Expr compute(Expr e, int width);
    Expr choose(Expr e, int width);
    Expr convert(Expr e);
    Expr comparison(Expr e);
    Expr natural_mask(Expr e);

    Expr lanewise(Expr e);

    // In control.cpp.
    void classify(ir::LoopView loop);
    Expr active_lanes(int width);
    Expr exact(Expr e);
    Expr carried(Expr variable);
    Expr loop(Expr e);
    Expr parked_when_done(Expr offset);
    Expr guard(Expr e);
    Expr result(Expr e);

    // In sums.cpp.
    void flatten(Expr e, int64_t weight, int width, bool is_top, Terms& terms);
    void merge_equal_weights(std::vector<Term>& terms, int width);
    Expr add_dot(Expr total, Expr a, Expr b);
    Expr add_fours(Expr total, std::vector<Term>& terms);
    Expr add_pairs(Expr total, Terms& terms, int width);
    Expr three_bytes(Expr x, int count);
    Expr product(const Term& term, int width);
    Expr add_weighted(Expr total, std::vector<Term>& terms, int width);
    Expr sum(Expr e, int width);

    // In idioms.cpp. Each gives exact lanes of whatever width suits it, or null.
    Expr lift(Expr e, int wanted);
    Expr lift_shift(Expr x, int count);
    Expr lift_clamp(Expr e, int wanted);
    Expr saturate(Expr x, Type type);
    Expr narrow_comparison(Expr e);

    // In access.cpp.
    Offset split_offset(Expr offset);
    Expr load(Expr e);
    Expr dense_if_inside(Expr e);
    Expr look_up(Expr e, const Offset& offset);
    std::pair<int64_t, int64_t> neighbours_of(Expr load, int bytes = 4) const;
    Expr gather(Expr e, const Offset& offset);
    Expr gather_with_room(Expr e);

    const LaneOptions options_;
    const std::vector<ir::BufferInfo>& buffers_;
    ir::Builder& builder_;
    LaneBuilder lanes_;
    ir::Dependence varies_;
    IdMap<int> uses_;
    IdMap<bool> tabular_;
    IdMap<std::vector<int64_t>> tables_;
    IdMap<int> natural_widths_;
    IdMap<Expr> expansions_, constructs_;
    /// The counters that start at a different value in each lane.
    IdMap<Expr> counters_;
    /// Loops whose lanes start at different counts, each with whether a lane has steps left.
    std::vector<std::pair<Expr, Expr>> ragged_loops_;
    /// The loads whose offsets serve as the indices of gathers with room.
    std::vector<Expr> leaders_;
    /// The loads that dense_if_inside has been tried on.
    IdSet tried_;
    /// The constant parts of the loads' offsets, by the rest of the offset.
    IdMap<std::vector<std::pair<Expr, int64_t>>> neighbours_;
    /// By id and width; width 0 for a value at the width that it was computed at.
    IdMap<Expr> done_;
};

}  // namespace mh::arith
