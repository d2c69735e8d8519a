// The ops of arith/lanes.hpp.
#include "aot/lanes.hpp"

#include "aot/text.hpp"
#include "arith/guards.hpp"
#include "ir/index.hpp"
#include "support/error.hpp"

namespace mh::aot {

using arith::width_of;
using backend::c::name_of;
using ir::Expr;

namespace {

Type bits_of(Expr e) { return UInt(width_of(e)); }
Type exact_type(Expr e) { return e->type.is_bool() ? UInt(8) : e->type.with_bits(width_of(e)); }

}  // namespace

void Lanes::print(std::vector<ir::Write> writes, Expr lane, bool stores_at_once, const vir::Speculation* hoped) {
    arith::add_guards(writes, lane);
    arith::Narrower narrower(
        writes,
        {lane, like(lane, lanes_), lanes_, false, true, hoped ? hoped->fails : Expr(), hoped ? &hoped->roomy : nullptr},
        *function_.buffers, ops_);
    std::vector<arith::LaneWrite> narrowed;
    std::vector<Expr> roots;
    for (const ir::Write& write : writes) {
        roots.push_back(narrowed.emplace_back(narrower.narrow(write)).value);
        if (narrowed.back().indices) roots.push_back(narrowed.back().indices);
    }
    const auto note_load = [&](Expr e) {
        if (e->op == Op::Load && e->args.size() > 3) add_load(e);
        return true;
    };
    visit(roots, note_load);
    if (hoped) {
        const Expr fails = narrower.test();
        ir::visit({fails}, note_load);
        function_.open(concat("if (!", any(fails), ")"));
    }
    for (Expr root : stores_at_once ? std::vector<Expr>() : roots) {
        for (int i = 0; i < piece_count(root); ++i) memo_.pieces[{root->id, i}] = whole(variable(piece(root, i)));
    }
    std::vector<std::vector<const arith::LaneWrite*>> groups;
    for (const arith::LaneWrite& write : narrowed) {
        const auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& known) {
            return write.table && known[0]->table && known[0]->base == write.base && known[0]->type == write.type &&
                   is_const(write.offset - known[0]->offset);
        });
        group == groups.end() ? groups.push_back({&write}) : group->push_back(&write);
    }
    for (const auto& group : groups) group[0]->table ? store_together(group) : scatter(*group[0]);
    if (!hoped) return;
    function_.line("continue;");
    function_.close();
}

std::string Lanes::call(const char* operation, Type lane, const std::string& arguments, int detail) {
    return concat(ops_.function(operation, lane, size_, detail), "(", arguments, ")");
}

Lanes::Piece Lanes::piece(Expr e, int index) {
    if (e->op == Op::Broadcast) index = 0;
    if (const auto known = memo_.pieces.find({e->id, index}); known != memo_.pieces.end()) return known->second;
    Piece computed = compute(e, index);
    return memo_.pieces[{e->id, index}] = std::move(computed);
}

Lanes::Piece Lanes::compute(Expr e, int index) {
    const int bytes = width_of(e) / 8, half = bytes / 2, first = index * size_;
    const auto rearranged = [&](const auto& byte) {
        return compose([&](const ByteOf& of, int at) {
            return first + at < lanes_ * bytes ? byte(of, (first + at) / bytes, at % bytes) : Byte();
        });
    };
    switch (e->op) {
        case Op::Broadcast: {
            if (arith::is_zero(e) && !e->type.is_float()) return Piece(size_, {kZero, 0});
            const std::string word = to_word(e[0]->type, function_.value(e[0]));
            return define(bits_of(e), call("all", bits_of(e),
                                           concat("(", name_of(bits_of(e)), e[0]->type.is_bool() ? ")-" : ")", word)));
        }
        case Op::Table:
            return constant(bits_of(e),
                            [&](int i) { return first / bytes + i < lanes_ ? e->weights[first / bytes + i] : 0; });
        case Op::Load: return loaded(e, index);
        case Op::Zip:
            return rearranged(
                [&](const ByteOf& of, int lane, int at) { return of(e[at / half], lane * half + at % half); });
        case Op::Truncate:
            return rearranged([&](const ByteOf& of, int lane, int at) { return of(e[0], 2 * lane * bytes + at); });
        case Op::Extend: {
            const Piece low = rearranged([&](const ByteOf& of, int lane, int at) {
                return at < half ? of(e[0], lane * half + at) : Byte{kZero, 0};
            });
            if (const std::string load = widening_load(low, e->type, half); !load.empty()) return define(e->type, load);
            const Piece high =
                rearranged([&](const ByteOf& of, int lane, int at) { return of(e[0], lane * half + at % half); });
            return define(e->type, concat(cast(variable(high), e->type), " >> ", 8 * half));
        }
        case Op::Pack: return pack(e, index);
        case Op::Cast:
        case Op::RoundToInt: return convert(e, index);
        case Op::Gather: return gather(e, index, 0);
        case Op::Lanewise:
            return lane_by_lane(e, index, [&](const std::string& results) { print_lanewise(e, results); });
        case Op::Result: return result(e, index);
        default: return arithmetic(e, index);
    }
}

Lanes::Piece Lanes::arithmetic(Expr e, int index) {
    const auto with = [&](const char* operation, Type lane) {
        std::vector<std::string> operands;
        for (Expr arg : e->args) operands.push_back(operand(arg, index, lane));
        if (e->op == Op::Fma && (e->value & arith::kNegatesProduct) != 0) operands[0].insert(0, "-");
        if (e->op == Op::Fma && (e->value & arith::kNegatesAddend) != 0) operands[2].insert(0, "-");
        return define(lane, call(operation, lane, joined(operands)));
    };
    const auto infix = [&](Type lane, Type result) {
        const std::string a = operand(e[0], index, lane),
                          b = e->args.size() > 1 ? operand(e[1], index, lane) : concat(e->value);
        return define(result, concat("(", type(result), ")(", a, " ", mh::name_of(e->op), " ", b, ")"));
    };
    const Type exact = exact_type(e), bits = bits_of(e), ring = exact.is_float() ? exact : bits;
    switch (e->op) {
        case Op::Add:
        case Op::Sub:
        case Op::Mul:
        case Op::Div: return infix(ring, ring);
        case Op::And:
        case Op::Or:
        case Op::Xor: return infix(bits, bits);
        case Op::Eq:
        case Op::Lt:
        case Op::Le: return infix(exact, bits);
        case Op::Shl: return e->args.size() == 1 ? infix(bits, bits) : with("shift_left", bits);
        case Op::Shr: return e->args.size() == 1 ? infix(exact, exact) : with("shift_right", exact);
        case Op::Select: return with("select", bits);
        case Op::Dot: return with("dot", e->value == arith::kOfBytes ? Int(16) : exact);
        default: return with(mh::name_of(e->op), exact);
    }
}

Lanes::Piece Lanes::convert(Expr e, int index) {
    const Type from = e->value == 1 ? Float(width_of(e[0])) : Int(32);
    const bool rounds = e->op == Op::RoundToInt;
    if (from == Float(32) && e->type == Int(32))
        return define(e->type, call("to_int", from, operand(e[0], index, from), rounds ? 1 : 0));
    if (from.bits() == e->type.bits())
        return define(e->type,
                      concat("__builtin_convertvector(", operand(e[0], index, from), ", ", type(e->type), ")"));
    return lane_by_lane(e, index, [&](const std::string& results) {
        const std::string lane = spill(e[0], from) + "[i]", x = rounds ? concat("rint(", lane, ")") : lane;
        const std::string converted = e->type.is_float()
                                          ? concat("(", name_of(e->type), ")", x)
                                          : concat("fabs(", x, ") < 2147483648.0 ? (i32)", x, " : INT32_MIN");
        function_.line(concat("for (int i = 0; i < ", lanes_, "; ++i) ", results, "[i] = ", converted, ";"));
    });
}

Lanes::Piece Lanes::pack(Expr e, int index) {
    constexpr int kBlock = 16;
    const Type from = Int(width_of(e[0]));
    const int bytes = width_of(e) / 8;
    const std::string halves[] = {operand(e[0], 2 * index, from),
                                  operand(e[0], std::min(2 * index + 1, piece_count(e[0]) - 1), from)};
    Piece result(size_);
    if (ops_.is_x86) {
        const int packed =
            define(from, call("pack", from, concat(halves[0], ", ", halves[1]), e->type.is_uint() ? 1 : 0))[0].source;
        for (int at = 0; at < size_; ++at) {
            const int within = at % (size_ / 2);
            result[at] = {packed, within / 8 * kBlock + at / (size_ / 2) * 8 + within % 8};
        }
        return result;
    }
    const auto limit = [&](ir::Wide value) { return call("all", from, concat(static_cast<int64_t>(value))); };
    const ir::Range range = ir::range_of(e->type);
    int clamped[2];
    for (int i = 0; i < 2; ++i) {
        const std::string below = call("min", from, concat(halves[i], ", ", limit(range.hi)));
        clamped[i] = define(from, call("max", from, concat(below, ", ", limit(range.lo))))[0].source;
    }
    for (int at = 0; at < size_; ++at)
        result[at] = {clamped[2 * at / size_], (at / bytes * 2 * bytes + at % bytes) % size_};
    return result;
}

Lanes::Piece Lanes::gather(Expr e, int index, int skipped_bytes) {
    const Type lane = Int(width_of(e));
    Piece indices = piece(e[1], index);
    // Spare lanes read what the first does.
    for (int at = std::max(lanes_ * lane.bytes() - index * size_, 0); at < size_; ++at)
        indices[at] = indices[at % lane.bytes()];
    const std::string offsets = cast(variable(indices), lane), base = function_.value(e[0]);
    return define(lane, call("gather", lane, concat(base, " + ", skipped_bytes, ", ", offsets),
                             static_cast<int>(e->value) & (arith::kHasRoom - 1)));
}

// Gives the name of an array of all the lanes.
std::string Lanes::spill(Expr e, Type lane) {
    std::string array = concat("a", function_.unit.name_count++);
    const int per_piece = size_ / lane.bytes();
    function_.line(concat(name_of(lane), " ", array, "[", piece_count(e) * per_piece, "];"));
    for (int i = 0; i < piece_count(e); ++i)
        function_.line(
            call("store", lane, concat(array, " + ", i * per_piece, ", ", operand(e, i, lane), ", ", size_)) + ";");
    return array;
}

Lanes::Piece Lanes::lane_by_lane(Expr e, int index, const std::function<void(const std::string&)>& print_loop) {
    const std::string results = concat("a", function_.unit.name_count++);
    const int per_piece = size_ / e->type.bytes();
    function_.line(concat(name_of(e->type), " ", results, "[", piece_count(e) * per_piece, "]",
                          lanes_ % per_piece == 0 ? ";" : " = {0};"));
    print_loop(results);
    for (int i = 0; i < piece_count(e); ++i)
        memo_.pieces[{e->id, i}] = define(e->type, call("load", e->type, concat(results, " + ", i * per_piece)));
    return piece(e, index);
}

void Lanes::print_lanewise(Expr e, const std::string& results) {
    std::vector<std::string> declarations;
    for (size_t i = 1; i < e->args.size(); i += 2) {
        const Type lane = e[i]->type.is_float() ? e[i]->type : Int(64);
        declarations.push_back(function_.declaration(e[i], spill(e[i + 1], lane) + "[i]"));
    }
    function_.open(concat("for (int i = 0; i < ", lanes_, "; ++i)"));
    for (const std::string& declaration : declarations) function_.line("const " + declaration);
    function_.line(concat(results, "[i] = (u64)", to_word(e[0]->type, function_.value(e[0])), ";"));
    function_.close();
}

std::string Lanes::any(Expr mask) {
    std::string all;
    for (int i = 0; i < piece_count(mask); ++i) {
        Piece bytes = piece(mask, i);
        for (int at = lanes_ * width_of(mask) / 8 - i * size_; at < size_; ++at) bytes[at] = {kZero, 0};
        all += (i == 0 ? "" : " | ") + cast(variable(bytes), UInt(32));
    }
    return call("any", UInt(32), all);
}

// The variables of one of a Loop's or a Guard's values. Results find them after the pieces of the values before.
std::vector<Lanes::Piece> Lanes::declare_state(Expr construct, size_t number, Expr value, bool is_zero) {
    std::vector<Piece> state;
    const Type lane = value->type.is_float() ? value->type : bits_of(value);
    for (int i = 0; i < piece_count(value); ++i) {
        state.push_back(define(lane, is_zero ? "{0}" : operand(value, i, lane), false));
        memo_.pieces[{construct->id, static_cast<int>(number) * lanes_ + i}] = state.back();
    }
    return state;
}

void Lanes::assign_state(const std::vector<Piece>& state, Expr value) {
    for (size_t i = 0; i < state.size(); ++i) {
        const Source own = sources_[state[i][0].source];
        function_.line(concat(own.name, " = ", operand(value, static_cast<int>(i), own.type), ";"));
    }
}

void Lanes::print_loop(ir::LoopView loop) {
    const auto is_scalar = [&](size_t i) { return loop.variable(i)->args.size() == 0; };
    const auto scalar_state = [&](size_t i) { return concat("r", loop.loop->id, "_", i); };
    std::vector<std::vector<Piece>> states(loop.carried());
    for (size_t i = 0; i < loop.carried(); ++i) {
        if (is_scalar(i)) {
            const std::string initial = function_.value(loop.initial(i));
            function_.line(
                concat(name_of(backend::c::held_type(loop.variable(i))), " ", scalar_state(i), " = ", initial, ";"));
        } else {
            states[i] = declare_state(loop.loop, i, loop.initial(i), false);
        }
    }
    const std::string begin = function_.value(loop.begin()), end = function_.value(loop.end()),
                      step = concat("n", loop.loop->id);
    const Memo outside = memo_;
    function_.open(concat("for (i64 ", step, " = ", begin, "; ", step, " < ", end, "; ++", step, ")"));
    function_.line("const " + function_.declaration(loop.counter(), step));
    // Copies, so that all the values change at once.
    for (size_t i = 0; i < loop.carried(); ++i) {
        if (is_scalar(i)) function_.line("const " + function_.declaration(loop.variable(i), scalar_state(i)));
        for (size_t p = 0; p < states[i].size(); ++p) {
            const Source own = sources_[states[i][p][0].source];
            memo_.pieces[{loop.variable(i)->id, static_cast<int>(p)}] = define(own.type, own.name);
        }
    }
    const Expr condition = loop.condition(), agreed = condition->type.is_bool() ? condition : condition[1][0];
    if (!is_const(agreed, 1)) function_.line(concat("if (!", function_.value(agreed), ") break;"));
    if (agreed != condition) function_.line(concat("if (!", any(condition[0]), ") break;"));
    for (size_t i = 0; i < loop.carried(); ++i) {
        is_scalar(i) ? function_.line(concat(scalar_state(i), " = ", function_.value(loop.next(i)), ";"))
                     : assign_state(states[i], loop.next(i));
    }
    function_.close();
    memo_ = outside;
}

void Lanes::print_guard(Expr e) {
    const auto results = static_cast<size_t>(e->value);
    for (size_t i = results + 1; i < e->args.size(); ++i) {
        for (int p = 0; p < piece_count(e[i]); ++p) piece(e[i], p);
    }
    const std::string condition = e[0]->type.is_bool() ? function_.value(e[0]) : any(e[0]);
    std::vector<std::vector<Piece>> states;
    for (size_t i = 0; i < results; ++i) states.push_back(declare_state(e, i, e[i + 1], true));
    const Memo outside = memo_;
    function_.open(concat("if (", condition, ")"));
    for (size_t i = 0; i < results; ++i) assign_state(states[i], e[i + 1]);
    function_.close();
    memo_ = outside;
}

Lanes::Piece Lanes::result(Expr e, int index) {
    if (e[0]->op == Op::Gather) return gather(e[0], index, 4 * static_cast<int>(e->value));
    const std::pair key(e[0]->id, static_cast<int>(e->value) * lanes_ + index);
    if (memo_.pieces.count(key) == 0) e[0]->op == Op::Loop ? print_loop({e[0]}) : print_guard(e[0]);
    return memo_.pieces.at(key);
}

}  // namespace mh::aot
