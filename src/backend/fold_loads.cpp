#include "backend/fold_loads.hpp"

#include <algorithm>

namespace mh::backend {

using vir::Code;
using vir::Inst;
using vir::Reg;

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
