#include "vir/scalars.hpp"

#include "arith/expand.hpp"
#include "graph/function.hpp"
#include "ir/index.hpp"
#include "ir/traverse.hpp"
#include "runtime/call.hpp"
#include "runtime/task.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::vir {
namespace {

using ir::Expr;

constexpr int kSmallest = 16;

bool is_scale(int64_t weight) { return weight == 1 || weight == 2 || weight == 4 || weight == 8; }

}  // namespace

Reg Scalars::find(Expr e) const {
    const Reg* known = regs_.find(e->id);
    return known && code_.is_available(*known) ? *known : 0;
}

Reg Scalars::operator()(Expr e) {
    if (const Reg known = find(e)) return known;
    const Reg reg = compute(e);
    return regs_[e->id] = reg;
}

Reg Scalars::low_bits(Expr e) {
    if (!e->wraps || (e->op != Op::Add && e->op != Op::Sub && e->op != Op::Mul)) return (*this)(e);
    const uint64_t key = uint64_t{e->id} << 32;
    if (const Reg* known = regs_.find(key); known && code_.is_available(*known)) return *known;
    const Reg a = low_bits(e[0]), b = low_bits(e[1]);
    const bool is_scaled =
        e->op == Op::Mul && is_const(e[1]) && e[1]->value > 2 && e[1]->value < 16 && is_scale(e[1]->value - 1);
    const Reg reg = is_scaled ? code_.address_of({a, a, static_cast<int>(e[1]->value - 1)})
                              : code_.scalar(e->op == Op::Add   ? Code::Add
                                             : e->op == Op::Sub ? Code::Sub
                                                                : Code::Mul,
                                             a, b);
    return regs_[key] = reg;
}

Test Scalars::test(Expr condition) {
    Scalars& of = *this;
    if (condition->op == Op::Xor && is_const(condition[1], 1))
        return {Condition::Equal, of(condition[0]), code_.immediate(0)};
    if (!ir::is_comparison(condition->op) || condition[0]->type.is_float())
        return {Condition::NotEqual, of(condition), code_.immediate(0)};
    const bool is_unsigned = condition[0]->type == UInt(64);
    const Condition kind = condition->op == Op::Eq   ? Condition::Equal
                           : condition->op == Op::Lt ? (is_unsigned ? Condition::Below : Condition::Less)
                                                     : (is_unsigned ? Condition::BelowOrEqual : Condition::AtMost);
    return {kind, of(condition[0]), of(condition[1])};
}

Reg Scalars::normalize(Reg value, Type type) {
    return type.is_bool() ? code_.scalar(Code::And, value, int64_t{1})
                          : code_.extend(value, type.bytes(), type.is_int());
}

// Terms are added from the outermost loop's inwards, so that each partial sum is made as rarely as it can be.
Address Scalars::sum(int64_t constant, std::vector<std::pair<Reg, int64_t>> terms) {
    std::stable_sort(terms.begin(), terms.end(), [&](const auto& a, const auto& b) {
        return std::pair(code_.depth(a.first), a.second != 1) < std::pair(code_.depth(b.first), b.second != 1);
    });
    Address total;
    for (auto [reg, weight] : terms) {
        if (total.index) total = {code_.address_of(total)};
        if (total.base && weight == -1) {
            total.base = code_.scalar(Code::Sub, total.base, reg);
            continue;
        }
        if (weight != 1 && !(total.base && is_scale(weight)))
            reg = code_.scalar(Code::Mul, reg, std::exchange(weight, 1));
        total = total.base ? Address{total.base, reg, static_cast<int>(weight)} : Address{reg};
    }
    if (!total.base) total.base = code_.immediate(0);
    return total + constant;
}

Address Scalars::address(Expr base, Expr offset, int element_bytes, Expr token) {
    ir::Linear linear(base);
    linear.add(offset, element_bytes);
    std::vector<std::pair<Reg, int64_t>> terms;
    terms.reserve(linear.terms.size());
    for (const auto [atom, weight] : linear.terms) terms.emplace_back((*this)(atom), weight);
    Address address = sum(linear.constant, std::move(terms));
    if (token) address.after = (*this)(token);
    return address;
}

Reg Scalars::load(const Address& address, Type type) {
    if (type.is_float()) return isa_.load(address, kSmallest, type.bytes());
    const Reg value = code_.load(address, type.bytes(), type.is_int());
    return type.is_bool() ? code_.compare({Condition::NotEqual, value, code_.immediate(0)}) : value;
}

void Scalars::store(const Address& address, Type type, Reg value) {
    type.is_float() ? isa_.store(address, kSmallest, type.bytes(), value) : code_.store(address, type.bytes(), value);
}

Reg Scalars::compute(Expr e) {
    Scalars& of = *this;
    if (e->op == Op::Wrap && static_cast<Border>(e->value) != Border::Clamp) return wrap(e);
    if (Expr expansion = arith::expand(e)) return of(expansion);
    switch (e->op) {
        case Op::Const:
            return e->type.is_float() ? splat(code_, e->type.bits(), kSmallest, e->value) : code_.immediate(e->value);
        case Op::Slot: {
            const Reg word = code_.load({slots_, 0, 1, 8 * e->value}, 8, true, true);
            return e->type.is_float() ? isa_.to_real(Op::Reinterpret, e->type, word) : word;
        }
        case Op::Sum: return code_.address_of(address(e, like(e, 0), 1));
        case Op::Load: return load(address(e[0], e[1], e->type.bytes(), e[2]), e->type);
        case Op::Cast:
        case Op::Reinterpret: return convert(e);

        case Op::Extern: return call_back(e);
        case Op::Result: {
            const std::vector<Reg>* known = results_.find(e[0]->id);
            if (!known || !code_.is_available((*known)[0])) e[0]->op == Op::Loop ? iterate({e[0]}) : guard(e[0]);
            return results_[e[0]->id][e->value];
        }
        case Op::Var: MH_UNREACHABLE();
        default: return e->type.is_float() || e[0]->type.is_float() ? real(e) : integer(e);
    }
}

Reg Scalars::convert(Expr e) {
    const Type from = e[0]->type, to = e->type;
    const bool saturates = e->op == Op::Cast && from.is_float() && !to.is_float() && isa_.converts_with_saturation();
    const Reg x = (*this)(saturates ? arith::within_reach(e) : e[0]);
    if (from.is_float() && to.is_float()) return isa_.convert(Op::Cast, to, from, kSmallest, x);
    if (to.is_float()) return isa_.to_real(e->op, to, x);
    if (from.is_float()) return normalize(isa_.from_real(e->op, to, from, x), to);
    return e->wraps ? normalize(x, to) : x;
}

Reg Scalars::real(Expr e) {
    Scalars& of = *this;
    const auto compare = [&](Expr c) {
        const Reg a = of(c[0]);
        return isa_.lanes(c->op, c[0]->type, kSmallest, a, of(c[1]));
    };
    if (ir::is_comparison(e->op)) {
        const Reg lanes = isa_.as_vector(compare(e), e[0]->type.bits(), kSmallest);
        return normalize(isa_.from_real(Op::Reinterpret, Int(32), Float(32), lanes), Bool());
    }
    Reg args[3] = {};
    if (e->op == Op::Select) {
        const bool direct = ir::is_comparison(e[0]->op) && e[0][0]->type == e->type;
        args[0] = direct
                      ? compare(e[0])
                      : isa_.to_real(Op::Reinterpret, Float(64), code_.scalar(Code::Sub, code_.immediate(0), of(e[0])));
    }
    for (size_t i = args[0] ? 1 : 0; i < e->args.size(); ++i) args[i] = of(e[i]);
    return isa_.lanes(e->op, e->type, kSmallest, args[0], args[1], args[2]);
}

Reg Scalars::integer(Expr e) {
    Scalars& of = *this;
    if (ir::is_comparison(e->op)) return code_.compare(test(e));
    if (e->op == Op::Select) {
        const Reg a = of(e[1]), b = of(e[2]);
        return code_.choose(test(e[0]), a, b);
    }
    if (e->wraps && (e->op == Op::Add || e->op == Op::Sub || e->op == Op::Mul)) return normalize(low_bits(e), e->type);
    const Type type = e[0]->type;
    const int width = ir::width_of(type);
    const Reg a = of(e[0]), b = e->args.size() > 1 ? of(e[1]) : 0;
    const auto count = [&] { return is_const(e[1]) ? b : code_.scalar(Code::And, b, int64_t{width - 1}); };
    const Test a_is_less{type == UInt(64) ? Condition::Below : Condition::Less, a, b};
    switch (e->op) {
        case Op::Add: return code_.scalar(Code::Add, a, b);
        case Op::Sub: return code_.scalar(Code::Sub, a, b);
        case Op::Mul: return code_.scalar(Code::Mul, a, b);
        case Op::Shl: return normalize(code_.scalar(Code::Shl, a, count()), type);
        case Op::Shr: return code_.scalar(type.is_int() ? Code::Sar : Code::Shr, a, count());
        case Op::And: return code_.scalar(Code::And, a, b);
        case Op::Or: return code_.scalar(Code::Or, a, b);
        case Op::Xor: return code_.scalar(Code::Xor, a, b);
        case Op::Div: {
            // A divisor's range excludes zero, but the lanes past a masked load's end are zero all the same.
            const Reg one = code_.immediate(1);
            return code_.scalar(Code::Divide, a, code_.choose({Condition::Below, b, one}, one, b));
        }
        case Op::MulHigh: return code_.scalar(Code::MulHigh, a, b);
        case Op::Min: return code_.choose(a_is_less, a, b);
        case Op::Max: return code_.choose(a_is_less, b, a);
        case Op::Absd: {
            const Reg larger = code_.choose(a_is_less, b, a);
            return code_.scalar(Code::Sub, larger, code_.choose(a_is_less, a, b));
        }
        case Op::Popcount: return code_.scalar(Code::Popcount, code_.extend(a, width / 8, false));
        case Op::Clz:
            return code_.scalar(Code::Sub, code_.scalar(Code::Clz, code_.extend(a, width / 8, false)),
                                int64_t{64 - width});
        default: MH_UNREACHABLE();
    }
}

// Nearly all coordinates are inside, so the border's rule is behind a branch.
Reg Scalars::wrap(Expr e) {
    Scalars& of = *this;
    const Reg inside = of(e[0]);
    const Test is_outside{Condition::BelowOrEqual, of(max(cast(ir::kIndex, e[2]), 0)),
                          of(cast(ir::kIndex, e[0]) - cast(ir::kIndex, e[1]))};
    code_.begin_group();
    const Reg result = code_.variable(inside);
    code_.begin_rare_if(is_outside);
    code_.assign(result, of(arith::wrap_by_division(e)));
    code_.end_if();
    code_.end_pure_group({result});
    return result;
}

void Scalars::guard(Expr e) {
    Scalars& of = *this;
    for (size_t i = e->value + 1; i < e->args.size(); ++i) of(e[i]);
    const Test is_needed = test(e[0]);
    std::vector<Reg> results;
    code_.begin_group();
    for (int64_t i = 1; i <= e->value; ++i) results.push_back(code_.variable(of(like(e[i], 0))));
    code_.begin_if(is_needed);
    for (int64_t i = 1; i <= e->value; ++i) code_.assign(results[i - 1], of(e[i]));
    code_.end_if();
    code_.end_pure_group(results);
    results_[e->id] = results;
}

void Scalars::poll() {
    const Reg call = code_.load({slots_, 0, 1, int64_t{8} * graph::kCallSlot}, 8, true, true);
    const Reg stopped = code_.load({call, 0, 1, 0, code_.token()}, 8, true);
    code_.return_if({Condition::NotEqual, stopped, code_.immediate(0)}, code_.immediate(runtime::kStopped));
}

void Scalars::poll(ir::LoopView loop) {
    bool nests = false;
    const Expr steps = loop.end() - loop.begin();
    if (steps->range.hi <= 4096) return;
    for (size_t i = 0; i < loop.carried(); ++i)
        ir::visit({loop.next(i)}, [&](Expr e) { return !(nests |= e->op == Op::Loop) && e->reads_memory; });
    if (nests || steps->range.hi > UINT32_MAX) poll();
}

Reg Scalars::call_back(Expr e) {
    Scalars& of = *this;
    std::vector<Reg> words;
    for (size_t i = 2; i < e->args.size(); ++i) {
        const Type type = e[i]->type;
        words.push_back(type.is_float() ? code_.extend(isa_.from_real(Op::Reinterpret, UInt(64), type, of(e[i])),
                                                       type.bytes(), false)
                                        : of(e[i]));
    }
    const Address room{code_.reserve(static_cast<int64_t>(8 * words.size()))};
    for (size_t i = 0; i < words.size(); ++i) code_.store(room + static_cast<int64_t>(8 * i), 8, words[i]);
    const Reg word = code_.call(reinterpret_cast<const void*>(&runtime::run_callback),
                                {code_.immediate(e->value), room.base, of(e[0])});
    poll();
    return e->type.is_float() ? isa_.to_real(Op::Reinterpret, e->type, word) : normalize(word, e->type);
}

void Scalars::loop(Expr counter, Expr begin, Expr end, int64_t step, std::vector<Reg> carried,
                   const std::function<void()>& body, bool breaks) {
    Scalars& of = *this;
    const Expr any = less(begin, end);
    if (is_const(any, 0)) return;
    const Reg first = of(begin), limit = of(end);
    is_const(any) ? code_.begin_group() : code_.begin_if({Condition::Less, first, limit});
    const Reg position = code_.variable(first);
    const bool repeats = breaks || upper_bound(end - begin) > step;
    carried.push_back(position);
    code_.begin_loop(carried, repeats);
    bind(counter, position);
    body();
    if (repeats) {
        code_.assign(position, code_.scalar(Code::Add, position, step));
        code_.end_loop({Condition::Less, position, limit});
    } else {
        code_.end_group();
    }
    is_const(any) ? code_.end_group() : code_.end_if();
}

void Scalars::assign(const std::vector<Reg>& variables, std::vector<Reg> values) {
    for (size_t i = 0; i < values.size(); ++i) {
        if (values[i] != variables[i] && std::count(variables.begin(), variables.end(), values[i]) > 0)
            values[i] = code_.variable(values[i]);
    }
    for (size_t i = 0; i < values.size(); ++i) {
        if (values[i] != variables[i]) code_.assign(variables[i], values[i]);
    }
}

void Scalars::iterate(ir::LoopView view) {
    Scalars& of = *this;
    std::vector<Reg> carried;
    for (size_t i = 0; i < view.carried(); ++i) carried.push_back(of(view.initial(i)));
    code_.begin_group();
    for (Reg& reg : carried) reg = code_.variable(reg);
    const bool breaks = !is_const(view.condition(), 1);
    loop(
        view.counter(), view.begin(), view.end(), 1, carried,
        [&] {
            std::vector<Reg> next;
            for (size_t i = 0; i < carried.size(); ++i) bind(view.variable(i), carried[i]);
            if (breaks) code_.break_if(test_that_fails(view.condition()));
            poll(view);
            for (size_t i = 0; i < carried.size(); ++i) next.push_back(of(view.next(i)));
            assign(carried, std::move(next));
        },
        breaks);
    code_.end_pure_group(carried);
    results_[view.loop->id] = carried;
}

}  // namespace mh::vir
