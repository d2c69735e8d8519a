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

void fold_loads(vir::Function& function) {
    std::vector<int> uses(function.regs.size()), loaded_at(function.regs.size(), -1);
    for (const Inst& inst : function.insts) {
        for (const Reg reg : inst.in) ++uses[reg];
    }
    std::vector<Inst>& insts = function.insts;
    std::vector<bool> folded(insts.size());
    // A target may have looked through an instruction to its operands, and left it with no use.
    for (size_t at = insts.size(); at-- > 0;) {
        const Inst& inst = insts[at];
        const auto first = uses.begin() + inst.out;
        folded[at] = inst.out != 0 && !inst.has(vir::kWrites) && inst.code != Code::Copy &&
                     std::all_of(first, first + inst.results(), [](int count) { return count == 0; });
        for (int i = 0; folded[at] && i < vir::kOperands; ++i) --uses[inst.in[i]];
    }
    int last_effect = -1;
    for (int at = 0; at < static_cast<int>(insts.size()); ++at) {
        Inst& inst = insts[at];
        if (folded[at]) continue;
        if (inst.has(vir::kWrites) || inst.code == Code::Copy) last_effect = at;
        if (inst.has(vir::kPlainLoad)) loaded_at[inst.out] = at;
        if (inst.code != Code::Target || inst.memory != vir::kNoMemory || inst.flexible == 0) continue;
        const int place = __builtin_ctz(inst.flexible);
        const auto can_fold = [&](Reg reg) {
            return uses[reg] == 1 && loaded_at[reg] > last_effect &&
                   insts[loaded_at[reg]].bytes == inst.operand_bytes[place];
        };
        if (!can_fold(inst.in[place]) && inst.has(vir::kCommutes) && can_fold(inst.in[place - 1]))
            std::swap(inst.in[place], inst.in[place - 1]);
        if (!can_fold(inst.in[place])) continue;
        const Inst& load = insts[loaded_at[inst.in[place]]];
        folded[loaded_at[inst.in[place]]] = true;
        inst.in[place] = 0;
        inst.in[vir::kBase] = load.in[vir::kBase];
        inst.in[vir::kIndex] = load.in[vir::kIndex];
        inst.scale = load.scale;
        inst.displacement = load.displacement;
        inst.memory = static_cast<int8_t>(place);
        inst.flexible = 0;
    }
    size_t kept = 0;
    for (size_t at = 0; at < insts.size(); ++at) {
        if (!folded[at]) insts[kept++] = insts[at];
    }
    insts.resize(kept);
}

}  // namespace mh::backend
