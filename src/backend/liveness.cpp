#include "backend/liveness.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace mh::backend {

using vir::Code;
using vir::Inst;
using vir::Reg;

namespace {

std::vector<int> match_ends(const std::vector<Inst>& insts) {
    std::vector<int> end(insts.size()), open;
    for (int at = 0; at < static_cast<int>(insts.size()); ++at) {
        if (insts[at].code == Code::If || insts[at].code == Code::Loop) open.push_back(at);
        if (insts[at].code != Code::EndIf && insts[at].code != Code::EndLoop) continue;
        end[open.back()] = at;
        open.pop_back();
    }
    return end;
}

std::vector<uint8_t> find_overwritten(const vir::Function& function) {
    std::vector<uint8_t> overwritten(function.insts.size());
    // For each register, the run of code in which it is next assigned with no use before that.
    std::vector<int> assigned_in(function.regs.size(), -1);
    int run = 0, runs = 0;
    std::vector<int> outer_runs;
    for (size_t at = function.insts.size(); at-- > 0;) {
        const Inst& inst = function.insts[at];
        // A run goes on past a loop or a branch, unless there is another way out of that.
        if (inst.code == Code::EndLoop || inst.code == Code::EndIf) {
            outer_runs.push_back(std::exchange(run, ++runs));
        } else if (inst.code == Code::Loop || inst.code == Code::If) {
            run = outer_runs.back();
            outer_runs.pop_back();
        } else if (inst.is_control()) {
            run = ++runs;
            for (int& outer : outer_runs) outer = ++runs;
        }
        if (inst.code == Code::Copy) assigned_in[inst.out] = run;
        for (int i = 0; i < vir::kOperands; ++i) {
            if (inst.in[i] && assigned_in[inst.in[i]] == run) overwritten[at] |= 1 << i;
        }
        for (const Reg reg : inst.in) assigned_in[reg] = -1;
    }
    return overwritten;
}

}  // namespace

Liveness::Liveness(const vir::Function& function)
    : born(function.regs.size(), -1),
      last(function.regs.size(), -1),
      end(match_ends(function.insts)),
      overwritten(find_overwritten(function)),
      first_use_(function.regs.size() + 2) {
    std::vector<int> loops;
    for (int at = 0; at < static_cast<int>(function.insts.size()); ++at) {
        const Inst& inst = function.insts[at];
        const auto touch = [&](Reg reg) {
            // What comes from outside a loop is needed again in its next iteration.
            const auto outermost = std::upper_bound(loops.begin(), loops.end(), born[reg]);
            last[reg] = std::max(last[reg], outermost == loops.end() ? at : end[*outermost]);
        };
        for (const Reg reg : inst.in) {
            if (!reg) continue;
            touch(reg);
            ++first_use_[reg + 2];
        }
        for (Reg i = 0; i <= inst.results(); ++i) {
            const Reg reg = i < inst.results() ? inst.out + i : inst.temporary;
            if (!reg) continue;
            if (born[reg] < 0) born[reg] = at;
            touch(reg);
        }
        if (inst.code == Code::Loop) loops.push_back(at);
        if (inst.code == Code::EndLoop) loops.pop_back();
    }
    std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
    uses_.resize(first_use_.back());
    for (int at = 0; at < static_cast<int>(function.insts.size()); ++at) {
        for (const Reg reg : function.insts[at].in) {
            if (reg) uses_[first_use_[reg + 1]++] = at;
        }
    }
}

int Liveness::use_from(Reg reg, int position) const {
    const auto stop = uses_.begin() + first_use_[reg + 1];
    const auto found = std::lower_bound(uses_.begin() + first_use_[reg], stop, position);
    return found == stop ? -1 : *found;
}

}  // namespace mh::backend
