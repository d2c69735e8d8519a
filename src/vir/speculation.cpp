#include "vir/speculation.hpp"

#include "arith/lanes.hpp"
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
        for (ir::Write& write : result.writes) write.value = facts(write.value);
        for (Expr load : loads_) note_room(facts(load), result);
        for (const auto& [first, limit] : limits_) {
            const Expr highest = clamp(limit, like(limit, INT32_MIN), like(limit, INT32_MAX));
            result.fails = result.fails | less(cast(Int(32), highest), cast(Int(32), first[1]));
        }
        return result;
    }

private:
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

    Expr to_next_row(Expr offset) {
        ir::Linear rows;
        for (const auto [atom, weight] : ir::Linear(offset).terms) {
            if (!row_ || !depends_on(atom, row_)) continue;
            // Where the row itself depends on data, the best guess is the one below.
            if (varies_(atom) && atom->op == Op::Mul && !varies_(atom[1])) return atom[1];
            if (!varies_(atom) && !atom->reads_memory)
                rows.add(substitute(atom, row_, row_ + 1), weight).add(atom, -weight);
        }
        return rows.build(*offset->builder);
    }

    // Loads at fixed distances from each other share one comparison with the end of their buffer.
    void note_room(Expr load, Speculation& result) {
        if (load->op != Op::Load) return;
        const ir::BufferInfo& buffer = buffers_[load->value];
        if (buffer.has_slack || buffer.last) result.roomy[load->id] = to_next_row(load[1]);
        if (!buffer.last) return;
        const Expr limit = buffer.last - arith::kGatherReach / load->type.bytes();
        for (auto& [first, lowest] : limits_) {
            if (first[0] != load[0] || varies_(load[1] - first[1])) continue;
            lowest = min(lowest, limit - (load[1] - first[1]));
            return;
        }
        limits_.emplace_back(load, limit);
    }

    const Expr lane_, row_;
    ir::Dependence varies_;
    const std::vector<ir::BufferInfo>& buffers_;
    IdMap<bool> searched_;
    std::vector<bounds::Reach> reaches_;
    std::vector<Expr> loads_;
    std::vector<std::pair<Expr, Expr>> limits_;
};

}  // namespace

Speculation assume_inside(const std::vector<ir::Write>& writes, Expr lane, Expr row,
                          const std::vector<ir::BufferInfo>& buffers) {
    return Speculator(lane, row, buffers).run(writes);
}

}  // namespace mh::vir
