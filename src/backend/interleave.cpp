#include "backend/interleave.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace mh::backend {
namespace {

using vir::Bank;
using vir::Code;
using vir::Inst;
using vir::Reg;

// In instructions: how long a result takes on average, and how far ahead to look for other work.
constexpr int kLatency = 12, kLookAhead = 48;
constexpr int kShortestRun = 32;

class Interleaver {
public:
    Interleaver(vir::Function& function, int registers)
        : function_(function),
          registers_(registers),
          uses_(function.regs.size()),
          ready_(uses_.size()),
          born_(uses_.size(), -1),
          listed_(born_) {
        for (const Inst& inst : function.insts) {
            for (const Reg reg : inst.in) ++uses_[reg];
        }
    }

    void run(int begin, int end) {
        std::vector<Inst>& insts = function_.insts;
        std::vector<Reg> outside;
        for (int at = begin; at < end; ++at) {
            for (const Reg reg : insts[at].in) {
                if (is_vector(reg) && born_[reg] < begin && std::exchange(listed_[reg], begin) != begin)
                    outside.push_back(reg);
            }
            std::fill_n(born_.begin() + insts[at].out, insts[at].results(), at);
            std::fill_n(ready_.begin() + insts[at].out, insts[at].results(), INT32_MAX);
        }
        ready_[0] = 0;
        // What a loop carries needs its registers, but other values can be read from memory.
        const auto carried =
            static_cast<int>(std::count_if(outside.begin(), outside.end(), [&](Reg reg) { return is_carried(reg); }));
        const int room = registers_ - std::max(carried, std::min(static_cast<int>(outside.size()), registers_ / 2)) -
                         (carried > registers_ / 2 ? 4 : 2);
        int alive = 0;
        for (int at = begin; at < end; ++at) {
            int best = at, soonest = ready_at(insts[at]);
            for (int next = at + 1; soonest > at && next < std::min(end, at + kLookAhead); ++next) {
                const int when = ready_at(insts[next]);
                if (when < soonest && (alive < room || growth(insts[next], begin) <= 0))
                    std::tie(best, soonest) = std::pair(next, when);
            }
            std::rotate(insts.begin() + at, insts.begin() + best, insts.begin() + best + 1);
            alive += growth(insts[at], begin);
            for (const Reg reg : insts[at].in) --uses_[reg];
            std::fill_n(ready_.begin() + insts[at].out, insts[at].results(), at + kLatency);
        }
    }

private:
    bool is_vector(Reg reg) const { return reg != 0 && function_.regs[reg].bank == Bank::Vector; }

    bool is_carried(Reg reg) const { return is_vector(reg) && function_.regs[reg].is_mutable; }

    int ready_at(const Inst& inst) const {
        int when = 0;
        for (const Reg reg : inst.in) when = std::max(when, ready_[reg]);
        return when;
    }

    int growth(const Inst& inst, int begin) const {
        const bool replaces = inst.has(vir::kTied) && is_carried(inst.in[0]);
        int count = function_.regs[inst.out].bank == Bank::Vector && !replaces ? static_cast<int>(inst.results()) : 0;
        for (int i = 0; i < 3; ++i)
            count -= is_vector(inst.in[i]) && born_[inst.in[i]] >= begin && uses_[inst.in[i]] == 1 ? 1 : 0;
        return count;
    }

    vir::Function& function_;
    const int registers_;
    std::vector<int> uses_, ready_, born_, listed_;
};

}  // namespace

void interleave_chains(vir::Function& function, int registers) {
    Interleaver interleaver(function, registers);
    const int count = static_cast<int>(function.insts.size());
    for (int begin = 0, end = 0; begin < count; begin = ++end) {
        while (end < count && function.insts[end].code == Code::Target && !function.insts[end].has(vir::kWrites)) ++end;
        if (end - begin >= kShortestRun) interleaver.run(begin, end);
    }
}

}  // namespace mh::backend
