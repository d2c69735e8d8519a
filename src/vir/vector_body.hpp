// A vector loop's body as ops on lanes, and what its memory accesses allow.
#pragma once

#include "arith/narrow.hpp"
#include "vir/isa.hpp"

namespace mh::vir {

/// Loads that lie at constant distances from each other. Whatever lies between the first and the last may be read too.
struct LoadGroup {
    ir::Expr base, offset, token;
    int element_bytes = 0;
    /// In bytes from `offset`: all lanes read within [first, end), and the active lanes of a tail below `active_end`.
    int64_t first = INT64_MAX, end = INT64_MIN;
    ir::Expr active_end;
    bool has_slack = false;
};

/// Writes that together fill consecutive elements, apart from any holes.
struct StoreGroup {
    std::vector<const arith::LaneWrite*> writes;
    /// Of the first element; a lane's elements are `stride` from the next lane's. With a stride of 0, the one write
    /// goes lane by lane.
    ir::Expr offset;
    int64_t stride = 0;
    /// See ir::BufferInfo.
    ir::Expr streams = {};
};

struct VectorBody {
    VectorBody(const std::vector<ir::Write>& scalar, const arith::LaneOptions& options,
               const std::vector<ir::BufferInfo>& buffers, const Isa& isa);
    /// One with no accesses, for ops on registers of this size alone.
    explicit VectorBody(int bytes) : lanes(bytes), size(bytes) {}
    VectorBody(const VectorBody&) = delete;
    VectorBody& operator=(const VectorBody&) = delete;

    const LoadGroup& group_of(ir::Expr load) const { return loads[*load_groups_.find(load->id)]; }
    /// The offset of a Load's lanes from its group's.
    static int64_t displacement(ir::Expr load);
    /// The step from each lane of a Table to the next, or 0 if that varies.
    static int64_t stride_of(ir::Expr table);

    int lanes;
    ir::Expr active;
    std::vector<arith::LaneWrite> writes;
    /// The mask of LaneOptions::test.
    ir::Expr test;
    /// Of each of LaneOptions::sums.
    std::vector<ir::Expr> gains;
    std::vector<ir::Expr> roomy_gathers;
    std::vector<LoadGroup> loads;
    std::vector<StoreGroup> stores;

    int narrowest = 64, widest = 8, anchor = 0;
    /// The registers' size in bytes.
    int size = 0;
    /// A short last iteration can be done under a mask; or whole, reading only slack.
    bool can_mask = true, can_overrun = true, has_loop = false;
    int gathers = 0, scatters = 0, lanewise = 0;

private:
    void add_load(ir::Expr load, const std::vector<ir::BufferInfo>& buffers, const Isa& isa);
    void group_stores(const Isa& isa);
    void choose_anchor(const std::vector<std::pair<ir::Expr, int>>& widened_loads, bool permutes_bytes);

    IdMap<size_t> load_groups_;
};

}  // namespace mh::vir
