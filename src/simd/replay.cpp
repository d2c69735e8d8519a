#include "simd/drift.hpp"
#include "simd/vectors.hpp"
#include "support/error.hpp"

namespace mh::simd {
namespace {

using ir::kIndex;
using vir::Address;

class Replay {
public:
    Replay(const Tape& tape, vir::Builder& code, vir::Isa& isa, bool fuses)
        : tape_(tape),
          code_(code),
          isa_(isa),
          size_(isa.vector_bytes()),
          scalars_(code, isa),
          vectors_(builder_, code, isa, scalars_, fuses),
          held_(tape.slots.size()),
          token_(code.token()) {
        scalars_.set_slots(code.argument(1));
    }

    void run(size_t begin, size_t end) {
        for (size_t at = begin; at < end; at = std::max(at + 1, tape_.lines[at].end)) {
            const Line& line = tape_.lines[at];
            switch (line.step) {
                case Step::If: branch(at); break;
                case Step::Loop: loop(at, index(line.in[0]), index(line.in[1])); break;
                case Step::VectorLoop: vector_loop(at); break;
                case Step::Break:
                    put_back(*loop_);
                    code_.break_if({vir::Condition::Equal, code_.immediate(0), code_.immediate(0)});
                    break;
                case Step::Store: store(line); break;
                case Step::Return:
                    scalars_.store({scalars_.slots(), 0, 1, 8 * line.numbers[0]}, type_of(line.in[0]), reg(line.in[0]));
                    break;
                case Step::Copy: held_[line.out] = held_[line.in[0]]; break;
                default: held_[line.out] = compute(line); break;
            }
        }
    }

private:
    // The variables that a block assigns, in registers of their own.
    struct Carried {
        const Line& block;
        std::vector<Reg> regs;
        std::vector<Held> names;
    };

    bool is_vector(int slot) const { return tape_.slots[slot].type.lanes() == 0; }
    Type type_of(int slot) const {
        const Type type = tape_.slots[slot].type;
        return type.is_handle() ? kIndex : type.element_of();
    }
    // An int64 that comes from a counter is held as an index, so that it folds into addresses.
    Expr index(int slot) const { return cast(kIndex, held_[slot].value); }
    Expr value(int slot) const { return is_vector(slot) ? held_[slot].value : cast(type_of(slot), held_[slot].value); }
    Reg reg(int slot) { return is_vector(slot) ? vectors_.reg(value(slot)) : scalars_(value(slot)); }
    Drift varying() const { return stride_ > 0 ? Drift::unknown() : Drift{}; }

    Address address(int slot) {
        Address address = scalars_.address(index(slot), builder_.index(0), 1);
        address.after = token_;
        return address;
    }

    Expr arithmetic(const Line& line, Type type, const std::vector<Expr>& in) {
        if (line.step == Step::Cast && type.is_bool() && !in[0]->type.is_bool()) return invert(equal(in[0], 0));
        if (line.step == Step::Cast) return type == type_of(line.in[0]) ? held_[line.in[0]].value : cast(type, in[0]);
        if (line.step <= Step::Mul && (type == kIndex || type == Int(64))) {
            const Expr a = held_[line.in[0]].value, b = held_[line.in[1]].value;
            const auto is_index = [](Expr e) { return e->type == kIndex || fits(e, Int(32)); };
            if (type == kIndex || ((a->type == kIndex || b->type == kIndex) && is_index(a) && is_index(b)))
                return binary(op_of(line.step), cast(kIndex, a), cast(kIndex, b));
        }
        return builder_.make(op_of(line.step), type, in);
    }

    Held compute(const Line& line) {
        const Type type = type_of(line.out);
        std::vector<Expr> in;
        std::vector<Held> held;
        for (const int slot : line.in) {
            in.push_back(value(slot));
            held.push_back(held_[slot]);
        }
        switch (line.step) {
            case Step::Constant: return {builder_.constant(type, line.numbers[0]), {}};
            case Step::Argument: return {builder_.source(Op::Slot, type, {}, line.numbers[0], ir::range_of(type)), {}};
            case Step::LookUp: return {vectors_.lanes_in(type, look_up(line, type)), {}};
            case Step::Active: {
                const int lanes = size_ / type.bytes();
                return {vectors_.first_lanes(type, part_of(left(line, lanes, 1), 0, lanes)), {}};
            }
            case Step::Load:
                if (is_vector(line.out)) return {load(line, type), {}};
                return {vectors_.number_in(type, scalars_.load(address(line.in[0]), type)),
                        held[0].drift.is_still() ? Drift{} : Drift::unknown()};
            default: break;
        }
        if (is_vector(line.out) || is_vector(line.in[0]))
            return {vectors_.emit(line, type, in.empty() ? type : type_of(line.in[0]), in), varying()};
        const Expr result = arithmetic(line, type, in);
        // At once, so that no recursion is as deep as the program is long. What an address absorbs is dropped later.
        scalars_(result);
        return {result, drift_of(line.step, tape_.slots[line.out].type, held)};
    }

    // Memory.

    Expr left(const Line& line, int64_t extent, int element) {
        return active_ ? bytes_left(held_[line.in[0]].drift, extent, element, active_, stride_, line.where) : Expr();
    }
    static Expr part_of(Expr left, int64_t start, int64_t bytes) {
        return left ? clamp(left - start, like(left, 0), like(left, bytes)) : left;
    }
    Reg mask(Expr count) { return isa_.byte_mask(size_, UINT64_MAX >> (64 - size_), scalars_(count)); }

    // As two pieces that may overlap, of the largest power of two that fits.
    void copy_bytes(const Address& to, const Address& from, Expr count) {
        const Reg target = code_.address_of(to), source = code_.address_of(from), after = code_.token();
        for (int bytes = 1; bytes <= count->range.hi; bytes *= 2) {
            const Reg rest = scalars_(count - bytes);
            code_.begin_if({vir::Condition::Below, rest, code_.immediate(bytes)});
            for (const Reg at : {Reg{0}, rest}) {
                const Address in{source, at, 1, 0, after}, out{target, at};
                bytes <= 8 ? code_.store(out, bytes, code_.load(in, bytes, false))
                           : isa_.store(out, bytes, bytes, isa_.load(in, bytes, bytes));
            }
            code_.end_if();
        }
    }

    Reg reload(Address room) {
        room.after = code_.token();
        return isa_.load(room, size_, size_);
    }

    // Without masks, a part of a register goes through the frame.
    Reg load_register(const Address& from, int bytes, Expr count, int element) {
        if (!count) return isa_.load(from, size_, bytes);
        if (isa_.can_mask(element)) return isa_.load_masked(from, size_, mask(count));
        const Address room = vectors_.park(vir::splat(code_, 8, size_, 0));
        copy_bytes(room, from, count);
        return reload(room);
    }

    void store_register(const Address& to, int bytes, Expr count, int element, Reg value) {
        if (!count) return isa_.store(to, size_, bytes, value);
        if (isa_.can_mask(element)) return isa_.store_masked(to, size_, mask(count), value);
        copy_bytes(to, vectors_.park(value), count);
    }

    Expr load(const Line& line, Type type) {
        const auto bytes = static_cast<int>(line.numbers[0]), channels = static_cast<int>(line.numbers[1]);
        const auto channel = static_cast<int>(line.numbers[2]);
        Type stored = line.numbers.size() > 3 ? type.with_bits(static_cast<int>(line.numbers[3])) : type;
        const int element = stored.bytes();
        const Address from = address(line.in[0]);
        const Expr count = left(line, int64_t{bytes} * channels, element);
        Reg whole = !count && stored != type ? isa_.load_extended(from, stored, type.bits(), size_) : 0;
        if (!count && channels > 1) {
            vir::ByteMap offsets(size_);
            for (int at = 0; at < size_; ++at)
                offsets[at] = (at / element * channels + channel) * element + at % element;
            whole = isa_.load_shuffled(from, size_, offsets, 0, int64_t{size_} * channels);
        }
        if (whole) return vectors_.lanes_in(type, whole);

        // The channels of one call follow each other, and share their registers.
        for (auto start = static_cast<int64_t>(loaded_.size()) * bytes; start < bytes * channels; start += bytes)
            loaded_.push_back(load_register(from + start, bytes, part_of(count, start, bytes), element));
        const auto place = [&](int i) { return i * channels + channel; };
        Expr result = vectors_.lanes_in(stored, channels == 1 ? loaded_[0] : vectors_.shuffle(stored, loaded_, place));
        if (channel == channels - 1) loaded_.clear();
        for (; stored != type; stored = result->type) result = vectors_.expand(stored, result, 0);
        return result;
    }

    void store(const Line& line) {
        const Type type = type_of(line.in[1]);
        std::vector<Reg> values;
        for (size_t i = 1; i < line.in.size(); ++i) values.push_back(reg(line.in[i]));
        const Address to = address(line.in[0]);
        is_vector(line.in[1]) ? store_channels(line, to, type, values) : scalars_.store(to, type, values[0]);
        token_ = code_.token();
    }

    void store_channels(const Line& line, const Address& to, Type type, const std::vector<Reg>& values) {
        const auto bytes = static_cast<int>(line.numbers[0]), channels = static_cast<int>(values.size());
        const int element = type.bytes(), lanes = size_ / element;
        const Expr count = left(line, int64_t{bytes} * channels, element);
        if (!count && channels > 1 && isa_.has_structures()) return isa_.store_structures(to, type.bits(), values);
        for (int part = 0; part < channels; ++part) {
            const auto place = [&](int i) {
                return (part * lanes + i) % channels * lanes + (part * lanes + i) / channels;
            };
            const int64_t start = int64_t{part} * bytes;
            store_register(to + start, bytes, part_of(count, start, bytes), element,
                           channels == 1 ? values[0] : vectors_.shuffle(type, values, place));
        }
    }

    Reg look_up(const Line& line, Type type) {
        const int element = type.bytes(), lanes = size_ / 4;
        Address entry{reg(line.in[0]), 0, element, 0, token_};
        if (element == 4) return isa_.gather(entry, 32, size_, reg(line.in[1]));
        const Address room{code_.reserve(size_)};
        Address indices;
        for (int64_t lane = 0; lane < size_ / element; ++lane) {
            if (lane % lanes == 0) indices = vectors_.park(reg(line.in[1 + lane / lanes]));
            entry.index = code_.load(indices + lane % lanes * 4, 4, true);
            code_.store(room + lane * element, element, code_.load(entry, element, false));
        }
        return reload(room);
    }

    // Control.

    Carried carry(const Line& block) {
        Carried carried{block, {}, {}};
        for (const int slot : block.carried) {
            const Type type = type_of(slot);
            Held& held = held_[slot];
            if (!held.value) held = {is_vector(slot) ? vectors_.zero(type) : builder_.constant(type, 0), varying()};
            const Reg variable = code_.variable(reg(slot), is_vector(slot) ? size_ : 0);
            carried.regs.push_back(variable);
            carried.names.push_back(
                {is_vector(slot) ? vectors_.lanes_in(type, variable) : vectors_.number_in(type, variable),
                 {held.drift.span, 0, held.drift.has_span, false}});
        }
        return carried;
    }

    void take(const Carried& carried) {
        for (size_t i = 0; i < carried.names.size(); ++i) held_[carried.block.carried[i]] = carried.names[i];
    }

    void put_back(Carried& carried) {
        std::vector<Reg> values;
        for (const int slot : carried.block.carried) {
            Drift& drift = carried.names[values.size()].drift;
            if (drift.has_span && !drift.moves_like(held_[slot].drift)) {
                // Loads at the top of the loop have counted on it.
                if (carried.block.step == Step::Loop && tape_.slots[slot].type.is_handle())
                    fail(carried.block.where, "a pointer that this loop carries must follow the counter of the v_for ",
                         "in one way throughout. Compute it from the counters.");
                drift = Drift::unknown();
            }
            values.push_back(reg(slot));
        }
        scalars_.assign(carried.regs, std::move(values));
    }

    void branch(size_t at) {
        const Line& line = tape_.lines[at];
        const Reg before = token_;
        Carried carried = carry(line);
        code_.begin_if(scalars_.test(value(line.in[0])));
        run(at + 1, line.end);
        put_back(carried);
        code_.end_if();
        token_ = line.has_effects ? code_.token() : before;
        take(carried);
    }

    void loop(size_t at, Expr begin, Expr end) {
        const Line& line = tape_.lines[at];
        const bool is_vector_loop = line.step == Step::VectorLoop;
        const bool is_still = held_[line.in[0]].drift.is_still() && held_[line.in[1]].drift.is_still();
        const Expr counter = builder_.variable(kIndex, hull(begin->range, end->range), {});
        const Reg before = token_;
        code_.begin_group();
        Carried carried = carry(line);
        Carried* const outer = std::exchange(loop_, &carried);
        for (Held& name : carried.names) name.drift = is_vector_loop || !is_still ? Drift::unknown() : name.drift;
        const auto body = [&] {
            // The body's own variables may hold what an earlier replay left.
            for (size_t slot = 0; slot < held_.size(); ++slot) {
                if (tape_.slots[slot].block >= at) held_[slot] = {};
            }
            take(carried);
            held_[line.out] = {counter, is_vector_loop ? Drift{stride_} : is_still ? Drift{} : Drift::unknown()};
            if (line.has_effects) token_ = code_.token();
            run(at + 1, line.end);
            put_back(carried);
        };
        scalars_.loop(counter, begin, end, line.numbers[0], carried.regs, body, line.breaks);
        code_.end_pure_group(carried.regs);
        loop_ = outer;
        token_ = line.has_effects ? code_.token() : before;
        for (Held& name : carried.names) name.drift = is_vector_loop ? Drift{} : name.drift;
        take(carried);
    }

    void vector_loop(size_t at) {
        const Line& line = tape_.lines[at];
        stride_ = line.numbers[0];
        // The body may assign the variables that held the bounds.
        const Expr begin = index(line.in[0]), end = index(line.in[1]), items = max(end - begin, 0);
        const Expr whole = begin + items / stride_ * stride_;
        loop(at, begin, whole);
        active_ = items % stride_;
        loop(at, whole, whole + select(value(line.in[2]), builder_.index(0), min(active_, 1)));
        active_ = {};
        stride_ = 0;
    }

    const Tape& tape_;
    vir::Builder& code_;
    vir::Isa& isa_;
    const int size_;
    ir::Builder builder_;
    vir::Scalars scalars_;
    Vectors vectors_;
    std::vector<Held> held_;
    // Keeps loads below the latest store.
    Reg token_;
    Carried* loop_ = nullptr;
    std::vector<Reg> loaded_;
    // The step of the v_for that is being replayed, and in its tail how many items are left.
    int64_t stride_ = 0;
    Expr active_;
};

}  // namespace

vir::Function replay(const Tape& tape, vir::Builder& code, vir::Isa& isa, bool fuses) {
    code.begin_function();
    Replay(tape, code, isa, fuses).run(1, tape.lines.size());
    return code.end_function();
}

}  // namespace mh::simd
