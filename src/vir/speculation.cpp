#include "vir/speculation.hpp"

#include "bounds/facts.hpp"
#include "bounds/footprint.hpp"
#include "ir/index.hpp"

namespace mh::vir {
namespace {

using ir::Expr;

class Speculator {
public:
    Speculator(Expr lane, Expr row, const std::vector<ir::BufferInfo>& buffers)
        : lane_(lane), row_(row), varies_(lane), buffers_(buffers) {}

    Speculation run(const std::vector<ir::Write>& writes) {
        for (const ir::Write& write : writes) search(write.value);
        if (loads_.empty()) return {};
        Speculation result{writes, lane_->builder->boolean(false), {}};
        bounds::Facts facts;
        for (const auto& [base, low, high, wrap] : reaches_) {
            const Expr offset = base + low - wrap[1], room = wrap[2] - (high - low);
            facts.know(offset);
            facts.know(room - 1 - offset);
            result.fails = result.fails | at_most(cast(UInt(32), max(room, 0)), cast(UInt(32), offset));
        }
        for (Expr load : loads_) {
            ir::visit({load[1]}, [&](Expr e) {
                if (e->op == Op::Load && e->variables != 0) facts.replace(e, e);
                return e->reads_memory;
            });
        }
        for (ir::Write& write : result.writes) write.value = facts(write.value);
        for (Expr load : loads_) note_room(facts(load), result);
        const auto low_half = [](Expr limit) {
            return cast(Int(32), clamp(limit, like(limit, INT32_MIN), like(limit, INT32_MAX)));
        };
        for (const Limits& limits : limits_) {
            const Expr offset = cast(Int(32), limits.load[1]);
            result.fails = result.fails | less(low_half(limits.highest), offset);
            if (limits.lowest) result.fails = result.fails | less(offset, low_half(limits.lowest));
        }
        return result;
    }

private:
    // The offsets between which a load, and those at fixed distances from it, have room. `lowest` may be null.
    struct Limits {
        Expr load, lowest, highest;
    };

    // Whether it holds a load that is speculated on. Such a load is not safe in the test itself.
    bool search(Expr e) {
        if (!e->reads_memory || e->op == Op::Loop) return e->reads_memory;
        if (const bool* known = searched_.find(e->id)) return *known;
        bool found = false;
        for (Expr arg : e->args) found |= search(arg);
        if (!found && e->op == Op::Load) {
            for (const auto [atom, weight] : ir::Linear(e[1]).terms) {
                const Expr wrap = atom->op == Op::Mul ? atom[0] : atom;
                if (!is_irregular(wrap)) continue;
                bounds::add_index(reaches_, wrap);
                found = true;
            }
            if (found) loads_.push_back(e);
        }
        return searched_[e->id] = found;
    }

    bool is_irregular(Expr wrap) {
        if (wrap->op != Op::Wrap || varies_(wrap[1]) || varies_(wrap[2]) ||
            !fits(wrap[0] - constant_part(wrap[0]), Int(32)))
            return false;
        const ir::Linear sum(wrap[0]);
        return std::any_of(sum.terms.begin(), sum.terms.end(), [&](const ir::Linear::Term& term) {
            return varies_(term.atom) && (term.atom->reads_memory || term.atom->variables != lane_->variables);
        });
    }

    arith::Room room_at(Expr offset) {
        ir::Linear rows;
        for (const auto [atom, weight] : ir::Linear(offset).terms) {
            // Where the row itself depends on data, the best guess is the one below.
            if (varies_(atom) && atom->op == Op::Mul && !varies_(atom[1])) return {atom[1], true};
            if (row_ && !varies_(atom) && !atom->reads_memory)
                rows.add(substitute(atom, row_, row_ + 1), weight).add(atom, -weight);
        }
        return {rows.build(*offset->builder), false};
    }

    // Loads at fixed distances from each other share one comparison with the end of their buffer.
    void note_room(Expr load, Speculation& result) {
        if (load->op != Op::Load) return;
        const ir::BufferInfo& buffer = buffers_[load->value];
        if (!buffer.has_slack && !buffer.last) return;
        const arith::Room room = result.roomy[load->id] = room_at(load[1]);
        if (buffer.has_slack) return;
        const int64_t reach = arith::kGatherReach / load->type.bytes();
        const Expr lowest = room.crosses_rows ? buffer.first + reach : Expr(), highest = buffer.last - reach;
        for (Limits& known : limits_) {
            const Expr gap = load[1] - known.load[1];
            if (known.load->value != load->value || varies_(gap)) continue;
            known.highest = min(known.highest, highest - gap);
            if (lowest) known.lowest = max(known.lowest, lowest - gap);
            return;
        }
        limits_.push_back({load, lowest, highest});
    }

    const Expr lane_, row_;
    ir::Dependence varies_;
    const std::vector<ir::BufferInfo>& buffers_;
    IdMap<bool> searched_;
    std::vector<bounds::Reach> reaches_;
    std::vector<Expr> loads_;
    std::vector<Limits> limits_;
};

}  // namespace

Speculation assume_inside(const std::vector<ir::Write>& writes, Expr lane, Expr row,
                          const std::vector<ir::BufferInfo>& buffers) {
    return Speculator(lane, row, buffers).run(writes);
}

}  // namespace mh::vir
