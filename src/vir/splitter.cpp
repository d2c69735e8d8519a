#include "vir/splitter.hpp"

#include <numeric>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::vir {

using arith::width_of;
using ir::Expr;

// Several writes go through their widest registers side by side, so that what they share is finished with soon.
void Splitter::compute_side_by_side() {
    std::vector<Expr> steps;
    int turns = 1;
    for (const arith::LaneWrite& write : body_.writes) {
        std::vector<Expr> chain{write.value};
        while (chain.back()->op == Op::Pack || (chain.back()->op == Op::Truncate && part_of(chain.back()).skipped == 0))
            chain.push_back(chain.back()[0]);
        steps.insert(steps.end(), chain.rbegin(), chain.rend());
        turns = std::max(turns, registers(chain.back()));
    }
    for (int turn = 0; turns > 1 && turn < turns; ++turn) {
        for (Expr e : steps) {
            for (int reg = turn * registers(e) / turns; reg < (turn + 1) * registers(e) / turns; ++reg) get(e, reg);
        }
    }
}

void Splitter::emit(bool loads_first) {
    const auto is_narrowed = [](const arith::LaneWrite& write) {
        return write.value->op == Op::Pack || write.value->op == Op::Truncate;
    };
    if (body_.writes.size() > 1 && std::all_of(body_.writes.begin(), body_.writes.end(), is_narrowed))
        compute_side_by_side();
    for (const arith::LaneWrite& write : body_.writes) {
        for (int reg = 0; loads_first && reg < registers(write.value); ++reg) {
            get(write.value, reg);
            if (write.indices) get(write.indices, reg);
        }
    }
    // The groups take turns, so that what they share is finished with soon.
    const auto chunks = [&](const StoreGroup& group) {
        return ceil_div(std::abs(group.stride) * body_.lanes * group.writes[0]->type.bytes(), size_);
    };
    int64_t most = 1;
    for (const StoreGroup& group : body_.stores) most = std::max(most, chunks(group));
    for (int64_t turn = 0; turn < most; ++turn) {
        for (const StoreGroup& group : body_.stores) {
            if (group.stride == 0 && turn == 0) scatter(*group.writes[0]);
            for (int64_t chunk = turn * chunks(group) / most; chunk < (turn + 1) * chunks(group) / most; ++chunk)
                store(group, chunk);
        }
    }
}

Reg Splitter::get(Expr e, int reg) {
    const Reg* known = regs_.find(uint64_t{e->id} << 16 | reg);
    if (known && code_.is_available(*known)) return *known;
    const Reg value = compute(e, reg);
    remember(e, reg, value);
    return value;
}

Reg Splitter::compute(Expr e, int reg) {
    switch (e->op) {
        case Op::Broadcast: return broadcast(e);
        case Op::Table: return table(e, reg);
        case Op::Load: return load(e, reg);
        case Op::Gather: return gather(e, reg);
        case Op::Zip:
        case Op::Extend: return widen(e, reg);
        case Op::Pack:
        case Op::Truncate: return narrow(e, reg);
        case Op::Cast:
        case Op::RoundToInt: return convert(e, reg);
        case Op::Lanewise: return lanewise(e, reg);
        case Op::Sum: return running_sum(e, reg);
        case Op::Result:
            e[0]->op == Op::Loop ? iterate(e[0]) : e[0]->op == Op::Guard ? guard(e[0]) : gather_four(e[0], reg);
            return get(e, reg);
        case Op::Var: MH_UNREACHABLE();
        default: break;
    }
    if (e->args.size() == 1 && (e->op == Op::Shl || e->op == Op::Shr || e->op == Op::MulRound))
        return isa_.shift(e->op, e->type, size_, vector(e[0], reg), static_cast<int>(e->value));
    Reg args[3] = {};
    // A chain of multiply-adds is started from its far end, or every factor would wait in a register.
    for (size_t i = 0; i < e->args.size(); ++i) {
        const size_t at = e->op == Op::Fma && e[2]->args.size() > 1 && e[2]->op != Op::Load ? (i + 2) % 3 : i;
        args[at] = get(e[at], reg);
    }
    if (e->op == Op::Fma)
        return isa_.multiply_add(e->type, size_, vector(e[0], reg), vector(e[1], reg), vector(e[2], reg),
                                 static_cast<int>(e->value));
    const bool of_masks = e->args.size() == 2 && e->value == 1;
    for (int i = 0; of_masks && i < 2; ++i) {
        if (code_.info(args[1 - i]).bank == Bank::Mask) args[i] = isa_.as_mask(args[i], width_of(e), size_);
    }
    const bool of_bytes = (e->op == Op::Dot || e->op == Op::DotAdd) && e->value == arith::kOfBytes;
    const Type type = e->op == Op::DotAdd && e->value == arith::kOfSignedBytes ? Int(8)
                      : !of_bytes                                              ? e->type
                      : e->op == Op::Dot                                       ? Int(16)
                                                                               : UInt(8);
    return isa_.lanes(e->op, type, size_, args[0], args[1], args[2]);
}

Reg Splitter::broadcast(Expr e) {
    const Expr scalar = e[0];
    const int width = width_of(e);
    if (is_const(scalar)) return splat(code_, width, size_, scalar->value);
    if (scalar->op == Op::Load && !scalar->type.is_bool() && ir::width_of(scalar->type) >= width) {
        return isa_.load_broadcast(scalars_.address(scalar[0], scalar[1], scalar->type.bytes(), scalar[2]), width,
                                   size_);
    }
    const Reg value = scalars_(scalar);
    return isa_.broadcast(width, size_,
                          scalar->type.is_bool() ? code_.scalar(Code::Sub, code_.immediate(0), value) : value);
}

Reg Splitter::table(Expr e, int reg) {
    const int width = width_of(e);
    uint8_t bytes[64] = {};
    for (int position = 0; position < order_.per_register(width); ++position) {
        const int lane = order_.lane(width, reg, position);
        if (lane >= 0) std::memcpy(bytes + position * width / 8, &e->weights[lane], width / 8);
    }
    return code_.constant(Bank::Vector, bytes, size_);
}

Reg Splitter::widen(Expr e, int reg) {
    if (const Reg loaded = load_extended(e, reg)) return loaded;
    if (const Reg loaded = load(e, reg)) return loaded;
    if (const Reg regrouped = isa_.has_structures() ? 0 : regroup(e, reg)) return regrouped;
    const int width = width_of(e[0]), origin = order_.origin(2 * width, reg);
    const Reg low = vector(e[0], origin / 2);
    if (e->op == Op::Zip) return isa_.zip(width, size_, low, vector(e[1], origin / 2), origin % 2);
    const Reg sign = isa_.has(Op::Shr, Int(width), true)
                         ? isa_.shift(Op::Shr, Int(width), size_, low, width - 1)
                         : isa_.lanes(Op::Lt, Int(width), size_, low, splat(code_, width, size_, 0));
    return isa_.zip(width, size_, low, isa_.as_vector(sign, width, size_), origin % 2);
}

// A shuffle can do the narrowing, and any shift by whole bytes before it.
Splitter::Part Splitter::bytes_within(Expr e) {
    Part part{e, 0};
    while (true) {
        const Expr whole = part.whole;
        const bool shifts = whole->op == Op::Shr && whole->args.size() == 1 && whole->value % 8 == 0 &&
                            8 * part.skipped + whole->value + width_of(e) <= width_of(whole);
        if (!shifts && (whole->op != Op::Truncate || width_of(whole[0]) > 4 * width_of(e))) break;
        part = {whole[0], part.skipped + static_cast<int>(shifts ? whole->value / 8 : 0)};
    }
    return part;
}

// Enters one lane of a part into a shuffle's map, from the byte `at` on.
void Splitter::pick(const Part& part, int lane, int bytes, std::vector<Reg>& sources, int* at) {
    const int width = width_of(part.whole), place = order_.place(width, lane), count = order_.per_register(width);
    const Reg value = vector(part.whole, place / count);
    const auto source = std::find(sources.begin(), sources.end(), value) - sources.begin();
    if (source == static_cast<ptrdiff_t>(sources.size())) sources.push_back(value);
    std::iota(at, at + bytes, static_cast<int>(source) * size_ + place % count * width / 8 + part.skipped);
}

// Lanes that are put together from parts of lanes at least as wide, and from zeros, take one shuffle. Otherwise 0.
Reg Splitter::regroup(Expr e, int reg) {
    std::vector<Expr> pieces;
    for (std::vector<Expr> pending{e}; !pending.empty();) {
        const Expr piece = pending.back();
        pending.pop_back();
        if (piece->op == Op::Zip) {
            pending.insert(pending.end(), {piece[1], piece[0]});
            continue;
        }
        if (!arith::is_zero(piece) && (piece->op != Op::Truncate || width_of(bytes_within(piece).whole) < width_of(e)))
            return 0;
        pieces.push_back(piece);
    }
    std::vector<Reg> sources;
    ByteMap map(size_, kZeroByte);
    int first = 0;
    for (Expr piece : pieces) {
        const Part part = bytes_within(piece);
        for (int at = first; !arith::is_zero(piece) && at < size_; at += e->type.bytes()) {
            const int lane = order_.lane(width_of(e), reg, at / e->type.bytes());
            if (lane >= 0) pick(part, lane, piece->type.bytes(), sources, &map[at]);
        }
        first += piece->type.bytes();
    }
    return isa_.shuffle(size_, sources, map);
}

Reg Splitter::narrow(Expr e, int reg) {
    if (const Part part = part_of(e); part.skipped > 0) {
        const int bytes = e->type.bytes();
        std::vector<Reg> sources;
        ByteMap map(size_, kAnyByte);
        for (int at = 0; at < size_; at += bytes) {
            const int lane = order_.lane(8 * bytes, reg, at / bytes);
            if (lane >= 0) pick(part, lane, bytes, sources, &map[at]);
        }
        return isa_.shuffle(size_, sources, map);
    }
    const int width = width_of(e[0]), second = order_.with_origin(width, 2 * reg + 1);
    const Reg a = vector(e[0], order_.with_origin(width, 2 * reg)), b = second < 0 ? a : vector(e[0], second);
    if (e->op == Op::Pack || e->value == 0) return isa_.pack(e->op, e->type, size_, a, b);
    return isa_.pack(Op::Pack, e->type.with_code(e->value == arith::kFitsSigned ? Type::Int : Type::UInt), size_, a, b);
}

// Conversions that change the width keep their lanes in order, so the narrower side is shuffled.
Reg Splitter::convert(Expr e, int reg) {
    const int from_width = width_of(e[0]), to_width = width_of(e);
    const Type from(e->value ? Type::Float : Type::Int, from_width);
    if (from_width == to_width) return isa_.convert(e->op, e->type, from, size_, vector(e[0], reg));
    std::vector<Reg> sources(order_.registers(from_width));
    ByteMap map(size_, kAnyByte);
    for (int position = 0; position < order_.per_register(to_width); ++position) {
        const int lane = order_.lane(to_width, reg, position);
        if (lane < 0) continue;
        const int place = order_.place(from_width, lane), source = place / order_.per_register(from_width);
        if (!sources[source]) {
            const Reg value = vector(e[0], source);
            sources[source] = from_width < to_width ? value : isa_.convert(e->op, e->type, from, size_, value);
        }
        for (int byte = 0; byte < 4; ++byte)
            map[4 * position + byte] = source * size_ + 4 * (place % order_.per_register(from_width)) + byte;
    }
    const Reg ordered = isa_.shuffle(size_, sources, map);
    return from_width < to_width ? isa_.convert(e->op, e->type, from, size_, ordered) : ordered;
}

// Each step adds the lanes twice as far back as the one before did.
Reg Splitter::running_sum(Expr e, int reg) {
    const int width = width_of(e), bytes = width / 8, count = order_.per_register(width);
    std::vector<Reg> sums(registers(e));
    for (int i = 0; i < registers(e); ++i) sums[i] = vector(e[0], i);
    ByteMap map(size_);
    for (int distance = 1; distance < body_.lanes; distance *= 2) {
        const std::vector<Reg> sources = sums;
        for (int i = 0; i < registers(e); ++i) {
            for (int at = 0; at < size_; ++at) {
                const int earlier = order_.lane(width, i, at / bytes) - distance,
                          place = earlier < 0 ? 0 : order_.place(width, earlier);
                map[at] = earlier < 0 ? kZeroByte : place / count * size_ + place % count * bytes + at % bytes;
            }
            sums[i] = isa_.lanes(Op::Add, Int(width), size_, sums[i], isa_.shuffle(size_, sources, map));
        }
    }
    for (int i = 0; i < registers(e); ++i) remember(e, i, sums[i]);
    return sums[reg];
}

Reg Splitter::last_lane(Expr e) {
    std::vector<Reg> sources;
    ByteMap map(size_, kAnyByte);
    pick({e, 0}, body_.lanes - 1, e->type.bytes(), sources, map.data());
    const Reg word = isa_.from_real(Op::Reinterpret, e->type, Float(64), isa_.shuffle(size_, sources, map));
    return code_.extend(word, e->type.bytes(), true);
}

Reg Splitter::any(Expr mask) {
    const int width = width_of(mask);
    Reg all = isa_.as_mask(get(mask, 0), width, size_);
    for (int reg = 1; reg < registers(mask); ++reg)
        all = isa_.lanes(Op::Or, Int(width), size_, all, isa_.as_mask(get(mask, reg), width, size_));
    return isa_.any(all, width, size_);
}

void Splitter::guard(Expr e) {
    for (size_t i = e->value + 1; i < e->args.size(); ++i) {
        for (int reg = 0; reg < registers(e[i]); ++reg) get(e[i], reg);
    }
    const Test is_needed =
        e[0]->type.is_bool() ? scalars_.test(e[0]) : Test{Condition::NotEqual, any(e[0]), code_.immediate(0)};
    std::vector<std::pair<int64_t, int>> parts;
    std::vector<Reg> results;
    code_.begin_group();
    for (int64_t i = 0; i < e->value; ++i) {
        for (int reg = 0; reg < registers(e[i + 1]); ++reg) {
            parts.emplace_back(i, reg);
            results.push_back(code_.variable(splat(code_, 8, size_, 0)));
        }
    }
    code_.begin_if(is_needed);
    for (size_t i = 0; i < parts.size(); ++i) code_.assign(results[i], vector(e[parts[i].first + 1], parts[i].second));
    code_.end_if();
    code_.end_pure_group(results);
    for (size_t i = 0; i < parts.size(); ++i) {
        const auto [value, reg] = parts[i];
        remember(e->builder->opaque(Op::Result, e[value + 1]->type, {e}, value), reg, results[i]);
    }
}

void Splitter::iterate(Expr loop) {
    const ir::LoopView view{loop};
    // Every register of every carried value; a scalar has the number -1.
    std::vector<std::pair<size_t, int>> parts;
    for (size_t i = 0; i < view.carried(); ++i) {
        const bool is_scalar = view.variable(i)->args.size() == 0;
        for (int reg = is_scalar ? -1 : 0; reg < (is_scalar ? 0 : registers(view.variable(i))); ++reg)
            parts.emplace_back(i, reg);
    }
    // With a condition the registers advance side by side, so that few values are alive at once.
    const bool breaks = !is_const(view.condition(), 1);
    if (breaks)
        std::stable_sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
    const auto state = [&](size_t part, Expr e) {
        const auto [value, reg] = parts[part];
        return reg < 0                            ? scalars_(e)
               : view.variable(value)->value == 1 ? isa_.as_mask(get(e, reg), width_of(e), size_)
                                                  : vector(e, reg);
    };
    std::vector<Reg> carried;
    for (size_t i = 0; i < parts.size(); ++i) carried.push_back(state(i, view.initial(parts[i].first)));
    code_.begin_group();
    for (Reg& reg : carried)
        reg = code_.variable(
            reg, code_.info(reg).bank == Bank::Vector && parts[&reg - carried.data()].second >= 0 ? size_ : 0);
    const bool fetches = !cursors_.empty() && view.next(0)->op != Op::Result;
    std::vector<Reg> changing = carried;
    for (size_t i = 0; fetches && i < cursors_.size(); ++i) changing.push_back(cursors_[i].address);
    const auto step = [&] {
        for (size_t i = 0; fetches && i < cursors_.size(); ++i) {
            const auto [cursor, stride, unless, bytes] = cursors_[i];
            if (unless) code_.begin_if({Condition::Equal, unless, code_.immediate(0)});
            for (int64_t at = 0; at < bytes; at += 64) code_.prefetch({cursor, 0, 1, at}, true);
            code_.assign(cursor,
                         stride ? code_.scalar(Code::Add, cursor, stride) : code_.scalar(Code::Add, cursor, bytes));
            if (unless) code_.end_if();
        }
        for (size_t i = 0; i < parts.size(); ++i) {
            const auto [value, reg] = parts[i];
            reg < 0 ? scalars_.bind(view.variable(value), carried[i]) : remember(view.variable(value), reg, carried[i]);
        }
        const Expr condition = view.condition();
        const Expr agreed = condition->type.is_bool() ? condition : condition[1][0];
        if (!is_const(agreed, 1)) code_.break_if(scalars_.test_that_fails(agreed));
        if (agreed != condition) code_.break_if({Condition::Equal, any(condition[0]), code_.immediate(0)});
        scalars_.poll(view);
        std::vector<Reg> next;
        for (size_t i = 0; i < parts.size(); ++i) next.push_back(state(i, view.next(parts[i].first)));
        scalars_.assign(carried, std::move(next));
    };
    scalars_.loop(view.counter(), view.begin(), view.end(), 1, changing, step, breaks);
    code_.end_pure_group(carried);
    for (size_t i = 0; i < parts.size(); ++i) {
        const auto [value, reg] = parts[i];
        if (reg >= 0)
            remember(loop->builder->opaque(Op::Result, view.variable(value)->type, {loop}, static_cast<int64_t>(value)),
                     reg, carried[i]);
    }
}

Address Splitter::park(Reg value) {
    Address room{code_.reserve(size_)};
    isa_.store(room, size_, size_, value);
    room.after = code_.token();
    return room;
}

Reg Splitter::lanewise(Expr e, int reg) {
    ir::Builder& builder = *e->builder;
    std::vector<Reg> operands;
    for (size_t i = 2; i < e->args.size(); i += 2) operands.push_back(vector(e[i], reg));
    std::vector<Address> rooms;
    rooms.reserve(operands.size());
    for (const Reg operand : operands) rooms.push_back(park(operand));
    const Expr position = builder.variable(ir::kIndex, {0, size_ / 8}, "position");
    scalars_.loop(position, builder.index(0), builder.index(size_ / 8), 1, {}, [&] {
        const auto element = [&](Address room) { return Address{room.base, scalars_(position), 8, 0, room.after}; };
        for (size_t i = 0; i < rooms.size(); ++i)
            scalars_.bind(e[2 * i + 1], scalars_.load(element(rooms[i]), e[2 * i + 1]->type));
        scalars_.store(element(rooms[0]), e[0]->type, scalars_(e[0]));
    });
    rooms[0].after = code_.token();
    return isa_.load(rooms[0], size_, size_);
}

}  // namespace mh::vir
