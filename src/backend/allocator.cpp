#include "backend/allocator.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "backend/fold_loads.hpp"
#include "backend/interleave.hpp"
#include "backend/liveness.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::backend {
namespace {

using vir::Bank;
using vir::Code;
using vir::Inst;
using vir::kBanks;
using vir::Reg;

constexpr int kMostRegisters = 32, kVectors = static_cast<int>(Bank::Vector);
// An eighth of a thread's usual stack on Linux.
constexpr int kLargestFrame = 1 << 20;

// What the registers hold. A live value that is in none is in memory.
struct State {
    std::array<std::array<Reg, kMostRegisters>, kBanks> holder{};
    // The registers whose value is in memory too.
    std::array<uint32_t, kBanks> clean{};
};

class Allocator {
public:
    Allocator(const vir::Function& function, Emitter& emitter)
        : function_(function),
          emitter_(emitter),
          live_(function),
          where_(function.regs.size(), -1),
          wishes_(where_),
          slots_(function.regs.size(), -1),
          weights_(function.regs.size()),
          frame_bytes_(function.frame_bytes) {
        for (int bank = 0; bank < kBanks; ++bank) usable_[bank] = emitter.registers(static_cast<Bank>(bank));
        // What is stored from consecutive registers is best computed there.
        for (auto inst = function.insts.rbegin(); inst != function.insts.rend(); ++inst) {
            for (int i = 0; !inst->out && i < inst->run; ++i)
                wishes_[inst->in[i]] = static_cast<int8_t>(last_run() + i);
            if (inst->has(vir::kTied)) wishes_[inst->in[0]] = wishes_[inst->out];
        }
    }

    int run() {
        emitter_.begin_function();
        for (at_ = 0; at_ < static_cast<int>(function_.insts.size()); ++at_) {
            locked_ = {};
            step(function_.insts[at_]);
        }
        if (frame_bytes_ > kLargestFrame)
            fail({}, "The pipeline needs more than ", kLargestFrame, " bytes of stack. Unroll or inline less.");
        emitter_.end_function(static_cast<int>(round_up(frame_bytes_, 64)), scalars_used_);
        return inner_spills_;
    }

private:
    struct Construct {
        int start;
        Label label;
        State state;
        // For a loop: the registers whose values are to stay there throughout.
        std::array<uint32_t, kBanks> pinned;
        bool is_innermost;
        std::optional<Label> exit = std::nullopt;
    };

    int bank(Reg reg) const { return static_cast<int>(function_.regs[reg].bank); }
    bool is_constant(Reg reg) const { return function_.regs[reg].is_constant; }
    Place in_register(int bank, int number) const { return {Place::Register, static_cast<Bank>(bank), number}; }

    Place home(Reg reg) {
        const vir::RegInfo& info = function_.regs[reg];
        if (info.is_constant)
            return {info.bank == Bank::Scalar ? Place::Immediate : Place::Pool, info.bank, info.constant};
        if (slots_[reg] < 0) {
            std::vector<int>& spare = spare_slots_[floor_log2(info.bytes)];
            slots_[reg] = spare.empty() ? static_cast<int>(round_up(frame_bytes_, info.bytes)) : spare.back();
            spare.empty() ? void(frame_bytes_ = slots_[reg] + info.bytes) : spare.pop_back();
        }
        return {Place::Frame, info.bank, slots_[reg]};
    }

    Place place(Reg reg) { return where_[reg] >= 0 ? in_register(bank(reg), where_[reg]) : home(reg); }

    void hold(Reg reg, int number, bool is_clean) {
        const int b = bank(reg);
        state_.holder[b][number] = reg;
        where_[reg] = static_cast<int8_t>(number);
        state_.clean[b] =
            (state_.clean[b] & ~(1U << number)) | (is_clean && !function_.regs[reg].is_mutable ? 1U << number : 0);
        if (b == static_cast<int>(Bank::Scalar)) scalars_used_ |= 1U << number;
    }

    void release(Reg reg) {
        if (where_[reg] >= 0) state_.holder[bank(reg)][where_[reg]] = 0;
        where_[reg] = -1;
    }

    // The value is dead, so its room in the frame can serve another.
    void retire(Reg reg) {
        release(reg);
        if (slots_[reg] >= 0) retired_.push_back(reg);
    }

    void recycle() {
        for (const Reg reg : retired_) {
            if (slots_[reg] >= 0)
                spare_slots_[floor_log2(function_.regs[reg].bytes)].push_back(std::exchange(slots_[reg], -1));
        }
        retired_.clear();
    }

    void save(Reg reg) {
        const int b = bank(reg);
        if (state_.clean[b] >> where_[reg] & 1) return;
        emitter_.move(home(reg), place(reg), function_.regs[reg].bytes);
        hold(reg, where_[reg], true);
        if (b != static_cast<int>(Bank::Scalar) && !loops_.empty() && open_[loops_.back()].is_innermost)
            ++inner_spills_;
    }

    void evict(Reg reg) {
        if (live_.last[reg] >= at_) save(reg);
        release(reg);
    }

    int64_t distance(Reg reg) const {
        const int next = live_.use_from(reg, at_);
        if (!loops_.empty()) {
            const Construct& loop = open_[loops_.back()];
            const int end = live_.end[loop.start];
            if (loop.pinned[bank(reg)] >> where_[reg] & 1 && loop.state.holder[bank(reg)][where_[reg]] == reg)
                return -int64_t{1} - weights_[reg];
            const int again = next < 0 || next > end ? live_.use_from(reg, loop.start) : -1;
            if (again >= 0 && again <= end) return end - at_ + again - loop.start;
        }
        return next < 0 ? INT32_MAX : next - at_;
    }

    // A free register, locked for this instruction.
    int take(int b, int preferred = -1) {
        uint32_t free = 0;
        for (uint32_t rest = usable_[b] & ~locked_[b]; rest != 0; rest &= rest - 1) {
            if (!state_.holder[b][__builtin_ctz(rest)]) free |= rest & (0 - rest);
        }
        // Leaving the places of pinned values free saves moves at the end of the loop.
        if (!loops_.empty() && (preferred < 0 || !(free >> preferred & 1)) &&
            (free & ~open_[loops_.back()].pinned[b]) != 0)
            free &= ~open_[loops_.back()].pinned[b];
        int best = free == 0 ? -1 : preferred >= 0 && (free >> preferred & 1) ? preferred : __builtin_ctz(free);
        if (best < 0) {
            int64_t furthest = INT64_MIN;
            for (uint32_t rest = usable_[b] & ~locked_[b]; rest != 0; rest &= rest - 1) {
                const int number = __builtin_ctz(rest);
                const int64_t steps = distance(state_.holder[b][number]);
                const int64_t score = steps > 0 && (state_.clean[b] >> number & 1) ? 2 * steps : steps;
                if (score > furthest) std::tie(furthest, best) = std::pair(score, number);
            }
            MH_ASSERT(best >= 0);
            evict(state_.holder[b][best]);
        }
        locked_[b] |= 1U << best;
        return best;
    }

    void load(Reg reg) {
        const int number = take(bank(reg));
        emitter_.move(in_register(bank(reg), number), home(reg), function_.regs[reg].bytes);
        hold(reg, number, true);
    }

    bool dies(const Inst& inst, int operand) const {
        return live_.last[inst.in[operand]] <= at_ || (live_.overwritten[at_] >> operand & 1);
    }

    void release_dying(const Inst& inst) {
        for (int i = 0; i < vir::kOperands; ++i) {
            const Reg reg = inst.in[i];
            if (!reg || reg == inst.out || !dies(inst, i)) continue;
            if (where_[reg] >= 0) locked_[bank(reg)] &= ~(1U << where_[reg]);
            live_.last[reg] <= at_ ? retire(reg) : release(reg);
        }
    }

    void define(Reg reg, int number) {
        hold(reg, number, false);
        if (live_.last[reg] <= at_) retire(reg);
    }

    // Brings into registers the operands that have to be there.
    Placed gather_operands(const Inst& inst) {
        for (const Reg reg : inst.in) {
            if (reg && where_[reg] >= 0) locked_[bank(reg)] |= 1U << where_[reg];
        }
        for (int i = 0; i < vir::kOperands; ++i) {
            const bool may_stay = (inst.flexible >> i & 1) || (i == 0 && inst.has(vir::kTied));
            if (inst.in[i] && where_[inst.in[i]] < 0 && !may_stay) load(inst.in[i]);
        }
        Placed places;
        for (int i = 0; i < vir::kOperands; ++i) {
            if (inst.in[i]) places.in[i] = place(inst.in[i]);
        }
        return places;
    }

    // Of two operands that commute, the first should be in a register. If it is to be overwritten, it should also not
    // be needed again, and best be the variable that the result will be assigned to.
    int claim_to_be_first(const Inst& inst, int operand, bool is_overwritten) const {
        if (where_[inst.in[operand]] < 0) return 0;
        return !is_overwritten || !dies(inst, operand) ? 1 : function_.regs[inst.in[operand]].is_mutable ? 3 : 2;
    }

    // Four consecutive vector registers, which are the last that anything else takes.
    int last_run() const { return floor_log2(usable_[kVectors]) - 3; }

    // Frees the consecutive vector registers that are least missed, and gives the first.
    int take_run(int count) {
        int best = -1;
        int64_t least = INT64_MAX;
        for (int first = 0; first + count <= kMostRegisters; ++first) {
            const uint32_t run = ((1U << count) - 1) << first;
            int64_t loss = loops_.empty() ? 0 : __builtin_popcount(open_[loops_.back()].pinned[kVectors] & run);
            for (int number = first; number < first + count; ++number) {
                if (const Reg held = state_.holder[kVectors][number]) loss += distance(held) < 0 ? 64 : 8;
            }
            if ((usable_[kVectors] & run) == run && loss < least) std::tie(least, best) = std::pair(loss, first);
        }
        for (int number = best; number < best + count; ++number) {
            if (const Reg held = state_.holder[kVectors][number]) evict(held);
        }
        return best;
    }

    void with_run(const Inst& inst) {
        Placed places = gather_operands(inst);
        const int first = inst.out ? take_run(inst.run) : last_run();
        for (int i = 0; !inst.out && i < inst.run; ++i) {
            const Reg held = state_.holder[kVectors][first + i];
            places.in[i] = in_register(kVectors, first + i);
            if (held == inst.in[i]) continue;
            if (held) evict(held);
            emitter_.move(places.in[i], place(inst.in[i]), function_.regs[inst.in[i]].bytes);
        }
        release_dying(inst);
        places.out = in_register(kVectors, first);
        emitter_.emit(inst, places);
        for (Reg i = 0; i < inst.results(); ++i) define(inst.out + i, first + static_cast<int>(i));
    }

    void ordinary(Inst inst) {
        uint8_t& overwritten = live_.overwritten[at_];
        const int last = inst.flexible ? __builtin_ctz(inst.flexible) : 0;
        const bool overwrites = inst.has(vir::kTied) && last == 1;
        if (inst.has(vir::kCommutes) && last > 0 &&
            claim_to_be_first(inst, last, overwrites) > claim_to_be_first(inst, last - 1, overwrites)) {
            std::swap(inst.in[last], inst.in[last - 1]);
            if ((overwritten >> last & 1) != (overwritten >> (last - 1) & 1)) overwritten ^= 3 << (last - 1);
        }
        Placed places = gather_operands(inst);
        if (inst.temporary) places.temporary = in_register(bank(inst.temporary), take(bank(inst.temporary)));
        int number = -1;
        if (inst.has(vir::kTied)) {
            const bool in_place = places.in[0].kind == Place::Register && dies(inst, 0);
            number = in_place ? where_[inst.in[0]] : take(bank(inst.out), wishes_[inst.out]);
            if (!in_place)
                emitter_.move(in_register(bank(inst.out), number), places.in[0], function_.regs[inst.in[0]].bytes);
        } else if (inst.has(vir::kEarlyClobber)) {
            number = take(bank(inst.out));
        }
        // Taking over the register of a variable that this value will be assigned to makes that assignment free.
        int preferred = -1;
        for (int i = vir::kOperands - 1; inst.out && i >= 0; --i) {
            const Reg reg = inst.in[i];
            if (reg && bank(reg) == bank(inst.out) && where_[reg] >= 0 && dies(inst, i) &&
                (preferred < 0 || !function_.regs[state_.holder[bank(reg)][preferred]].is_mutable))
                preferred = where_[reg];
        }
        release_dying(inst);
        if (inst.out && number < 0)
            number = take(bank(inst.out), wishes_[inst.out] >= 0 ? wishes_[inst.out] : preferred);
        if (inst.out) places.out = in_register(bank(inst.out), number);
        emitter_.emit(inst, places);
        if (inst.out) define(inst.out, number);
    }

    void copy(const Inst& inst) {
        const Reg from = inst.in[0], to = inst.out;
        const int old = where_[to], source = where_[from];
        release(to);
        if (source >= 0 && dies(inst, 0)) {
            release_dying(inst);
            return define(to, source);
        }
        const Place value = gather_operands(inst).in[0];
        const int number = take(bank(to), old);
        emitter_.move(in_register(bank(to), number), value, function_.regs[from].bytes);
        release_dying(inst);
        define(to, number);
    }

    template <typename Use>
    void for_each_held(const Use& use) {
        for (int b = 0; b < kBanks; ++b) {
            for (uint32_t rest = usable_[b]; rest != 0; rest &= rest - 1) {
                if (const Reg reg = state_.holder[b][__builtin_ctz(rest)]) use(reg);
            }
        }
    }

    void call(const Inst& inst) {
        for_each_held([&](Reg reg) { evict(reg); });
        Placed places = gather_operands(inst);
        release_dying(inst);
        places.out = in_register(bank(inst.out), take(bank(inst.out)));
        emitter_.emit(inst, places);
        define(inst.out, static_cast<int>(places.out.value));
    }

    void compare(const Inst& inst) {
        const Placed places = gather_operands(inst);
        emitter_.compare(places.in[0], places.in[1]);
    }

    // Moves values until the registers are as in `target`, apart from those that are not needed after `position`.
    void become(State target, int position) {
        for (auto& holders : target.holder) {
            for (Reg& reg : holders) reg = live_.last[reg] > position ? reg : 0;
        }
        for_each_held([&](Reg reg) {
            const auto& wanted = target.holder[bank(reg)];
            const auto number = std::find(wanted.begin(), wanted.end(), reg) - wanted.begin();
            if (live_.last[reg] > position && (number == kMostRegisters || (target.clean[bank(reg)] >> number & 1)))
                save(reg);
            if (number == kMostRegisters) release(reg);
        });
        for (int b = 0; b < kBanks; ++b) permute(b, target.holder[b]);
        state_ = target;
    }

    void permute(int b, const std::array<Reg, kMostRegisters>& wanted) {
        for (bool pending = true; pending;) {
            Reg blocked = 0;
            bool moved = false;
            for (int number = 0; number < kMostRegisters; ++number) {
                const Reg reg = wanted[number];
                if (!reg || where_[reg] == number) continue;
                if (state_.holder[b][number]) {
                    blocked = state_.holder[b][number];
                    continue;
                }
                const bool is_clean = where_[reg] < 0 || (state_.clean[b] >> where_[reg] & 1);
                emitter_.move(in_register(b, number), place(reg), function_.regs[reg].bytes);
                release(reg);
                hold(reg, number, is_clean);
                moved = true;
            }
            // A cycle is broken through memory.
            if (blocked && !moved) {
                save(blocked);
                release(blocked);
            }
            pending = blocked != 0;
        }
    }

    // The outside values that a loop uses, most used first, and the most of its own that are alive at once.
    std::vector<Reg> survey(int end, std::array<int, kBanks>& pressure, bool& is_innermost, bool& calls) {
        std::vector<Reg> used;
        std::vector<std::array<int16_t, kBanks>> ending(end - at_ + 1);
        std::array<int, kBanks> alive{};
        int depth = 0;
        for (int at = at_ + 1; at <= end; ++at) {
            const Inst& inst = function_.insts[at];
            depth += inst.code == Code::Loop ? 1 : inst.code == Code::EndLoop && at < end ? -1 : 0;
            is_innermost &= inst.code != Code::Loop;
            calls |= inst.code == Code::Call;
            const auto count = [&](Reg reg, int weight) {
                if (!reg || live_.born[reg] > at_) return;
                if (surveyed_[reg] != at_) {
                    surveyed_[reg] = at_;
                    weights_[reg] = 0;
                    used.push_back(reg);
                }
                weights_[reg] = std::min(weights_[reg] + (weight << std::min(3 * depth, 12)), 1 << 28);
            };
            for (int i = 0; i < vir::kOperands; ++i) {
                const Reg reg = inst.in[i];
                const bool is_free =
                    reg && (inst.flexible >> i & 1) && is_constant(reg) && bank(reg) == static_cast<int>(Bank::Scalar);
                if (!is_free) count(reg, inst.flexible >> i & 1 ? 2 : 3);
            }
            count(inst.out, 8);
            for (int b = 0; b < kBanks; ++b) alive[b] -= ending[at - at_][b];
            // A variable's next value takes over its register, so it adds nothing.
            if (!inst.out || live_.born[inst.out] != at || live_.overwritten[at] != 0) continue;
            const int b = bank(inst.out);
            for (Reg reg = inst.out; reg < inst.out + inst.results(); ++reg) {
                pressure[b] = std::max(pressure[b], ++alive[b] + (inst.temporary || inst.has(vir::kTied) ? 1 : 0));
                ++ending[std::min(std::max(live_.last[reg], at + 1), end) - at_][b];
            }
        }
        std::stable_sort(used.begin(), used.end(), [&](Reg a, Reg b) { return weights_[a] > weights_[b]; });
        return used;
    }

    void begin_loop() {
        const int end = live_.end[at_];
        Construct loop{at_, emitter_.new_label(), {}, {}, true};
        std::array<int, kBanks> pressure{}, room{}, wanted{};
        bool calls = false;
        std::vector<Reg> kept;
        const std::vector<Reg> used = survey(end, pressure, loop.is_innermost, calls);
        for (const Reg reg : used) ++wanted[bank(reg)];
        for (int b = 0; b < kBanks; ++b) {
            const int count = __builtin_popcount(usable_[b]), free = count - pressure[b];
            room[b] = calls ? 0 : wanted[b] <= free ? free : std::max(free - 1, std::min(2, count - 4));
        }
        for (const Reg reg : used) {
            if (room[bank(reg)]-- > 0) kept.push_back(reg);
        }
        // Whatever might be evicted inside is saved now, once.
        for_each_held([&](Reg reg) {
            const bool is_kept = std::find(kept.begin(), kept.end(), reg) != kept.end();
            if (live_.last[reg] <= at_ || (!is_kept && (surveyed_[reg] == at_ || room[bank(reg)]-- <= 0)))
                return evict(reg);
            if (!loop.is_innermost && !function_.regs[reg].is_mutable) save(reg);
            locked_[bank(reg)] |= 1U << where_[reg];
        });
        for (const Reg reg : kept) {
            if (where_[reg] < 0) load(reg);
            loop.pinned[bank(reg)] |= 1U << where_[reg];
        }
        loop.state = state_;
        emitter_.bind(loop.label, loop.is_innermost);
        loops_.push_back(open_.size());
        open_.push_back(loop);
    }

    void end_loop(const Inst& inst) {
        compare(inst);
        // What lives to the end of the loop is needed by its next iteration, but not what was born in it.
        for_each_held([&](Reg reg) {
            if (live_.born[reg] > open_.back().start) retire(reg);
        });
        become(open_.back().state, at_ - 1);
        emitter_.jump(inst.condition, true, open_.back().label);
        if (open_.back().exit) emitter_.bind(*open_.back().exit, false);
        open_.pop_back();
        loops_.pop_back();
        for_each_held([&](Reg reg) {
            if (live_.last[reg] <= at_) release(reg);
        });
    }

    // A loop is left in the state in which it was entered, whichever way.
    void leave_loop(const Inst& inst) {
        compare(inst);
        release_dying(inst);
        Construct& loop = open_[loops_.back()];
        if (!loop.exit) loop.exit = emitter_.new_label();
        const int end = live_.end[loop.start];
        bool is_there = true;
        for_each_held([&](Reg reg) {
            is_there &= live_.last[reg] <= end || loop.state.holder[bank(reg)][where_[reg]] == reg ||
                        (state_.clean[bank(reg)] >> where_[reg] & 1);
        });
        for (int b = 0; b < kBanks; ++b) {
            for (int number = 0; number < kMostRegisters; ++number)
                is_there &= live_.last[loop.state.holder[b][number]] <= end ||
                            state_.holder[b][number] == loop.state.holder[b][number];
        }
        if (is_there) return emitter_.jump(inst.condition, true, *loop.exit);
        const Label stay = emitter_.new_label();
        const State before = state_;
        emitter_.jump(inst.condition, false, stay);
        become(loop.state, end);
        emitter_.jump(*loop.exit);
        emitter_.bind(stay, false);
        for_each_held([&](Reg reg) { release(reg); });
        state_ = before;
        for (int b = 0; b < kBanks; ++b) {
            for (int number = 0; number < kMostRegisters; ++number)
                where_[before.holder[b][number]] = static_cast<int8_t>(number);
        }
    }

    void step(const Inst& inst) {
        switch (inst.code) {
            case Code::Copy: copy(inst); break;
            case Code::Call: call(inst); break;
            case Code::Loop: begin_loop(); break;
            case Code::EndLoop: end_loop(inst); break;
            case Code::Break: leave_loop(inst); break;
            case Code::If:
                compare(inst);
                release_dying(inst);
                open_.push_back({at_, emitter_.new_label(), state_, {}, false});
                emitter_.jump(inst.condition, false, open_.back().label);
                break;
            case Code::EndIf:
                become(open_.back().state, at_);
                emitter_.bind(open_.back().label, false);
                open_.pop_back();
                break;
            default: inst.run > 0 ? with_run(inst) : ordinary(inst); break;
        }
        recycle();
    }

    const vir::Function& function_;
    Emitter& emitter_;
    Liveness live_;
    int at_ = 0;
    State state_;
    std::vector<int8_t> where_, wishes_;
    std::vector<int> slots_, weights_, surveyed_ = std::vector<int>(where_.size(), -1);
    std::array<std::vector<int>, 7> spare_slots_;
    std::vector<Reg> retired_;
    std::array<uint32_t, kBanks> usable_{}, locked_{};
    std::vector<Construct> open_;
    std::vector<size_t> loops_;
    int frame_bytes_;
    uint32_t scalars_used_ = 0;
    int inner_spills_ = 0;
};

}  // namespace

int allocate_and_emit(vir::Function& function, Emitter& emitter) {
    fold_loads(function);
    interleave_chains(function, __builtin_popcount(emitter.registers(Bank::Vector)));
    return Allocator(function, emitter).run();
}

}  // namespace mh::backend
