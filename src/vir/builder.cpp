#include "vir/builder.hpp"

#include <algorithm>
#include <cstddef>

#include "support/bits.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh::vir {
namespace {

// Never 0.
uint64_t hash_bytes(const void* data, size_t bytes) {
    uint64_t hash = bytes;
    for (size_t at = 0; at < bytes; at += 8) {
        uint64_t word = 0;
        std::memcpy(&word, static_cast<const char*>(data) + at, 8);
        hash = hash_combine(hash, word);
    }
    return hash | 1;
}

Inst make(Code code, std::initializer_list<Reg> operands) {
    Inst inst;
    inst.code = code;
    std::copy(operands.begin(), operands.end(), inst.in);
    inst.flexible = (1 << operands.size()) - 1;
    return inst;
}

Inst make(Code code, const Test& test, Reg a = 0, Reg b = 0) {
    Inst inst = make(code, {test.a, test.b, a, b});
    inst.condition = test.condition;
    return inst;
}

}  // namespace

void Builder::begin_function() {
    function_ = {};
    function_.regs.emplace_back();
    insts_.clear();
    links_.clear();
    scopes_.clear();
    known_ = {};
    immediates_ = {};
    constants_ = {};
    frame_top_ = kFrameHeader;
    open(Kind::Group);
}

Function Builder::end_function() {
    return_status(immediate(0));
    function_.insts.reserve(insts_.size());
    for (int at = scopes_[0].first; at >= 0; at = links_[at]) function_.insts.push_back(insts_[at]);
    open_.clear();
    return std::move(function_);
}

Reg Builder::add_reg(const RegInfo& info) {
    function_.regs.push_back(info);
    return static_cast<Reg>(function_.regs.size()) - 1;
}

Reg Builder::immediate(int64_t value) {
    Reg& reg = immediates_[hash_bytes(&value, 8)];
    if (!reg || info(reg).constant != value) reg = add_reg({Bank::Scalar, 8, false, true, value, 0});
    return reg;
}

Reg Builder::constant(Bank bank, const void* data, int bytes) {
    std::vector<uint8_t>& pool = module_.pool;
    const uint64_t hash = hash_bytes(data, bytes);
    const int64_t* known = pooled_.find(hash);
    if (!known || *known + bytes > static_cast<int64_t>(pool.size()) || std::memcmp(&pool[*known], data, bytes) != 0) {
        pool.resize(round_up(static_cast<int64_t>(pool.size()), bytes));
        pooled_[hash] = static_cast<int64_t>(pool.size());
        pool.insert(pool.end(), static_cast<const uint8_t*>(data), static_cast<const uint8_t*>(data) + bytes);
    }
    const int64_t offset = pooled_[hash];
    Reg& reg = constants_[offset << 16 | bytes << 2 | static_cast<int>(bank)];
    if (!reg) reg = add_reg({bank, static_cast<uint8_t>(bytes), false, true, offset, 0});
    return reg;
}

Reg Builder::token() { return add_reg({Bank::Scalar, 8, false, true, 0, open_.back()}); }

Reg Builder::temporary(Bank bank, int bytes) {
    return add_reg({bank, static_cast<uint8_t>(bytes), false, false, 0, open_.back()});
}

int Builder::deepest_operand(const Inst& inst) const {
    int deepest = is_available(inst.after) ? depth(inst.after) : 0;
    for (const Reg reg : inst.in) deepest = std::max(deepest, is_available(reg) ? depth(reg) : 0);
    return deepest;
}

// Just outside the outermost loop that can be left, starting from the scope at depth `from`.
int Builder::destination(int depth, bool reads, int from) const {
    int best = from;
    for (int at = from; at > depth; --at) {
        const Kind kind = scopes_[open_[at]].kind;
        if (kind == Kind::Rare || (reads && kind == Kind::Guard)) break;
        if (kind == Kind::Loop) best = at - 1;
    }
    return open_[best];
}

Reg Builder::emit(Inst inst, Bank bank) {
    constexpr size_t kIdentity = offsetof(Inst, out);
    const uint64_t hash = hash_bytes(&inst, kIdentity);
    std::pair<Inst, Reg>& known = known_[hash];
    if (is_available(known.second) && std::memcmp(&known.first, &inst, kIdentity) == 0) return known.second;
    const int scope = destination(deepest_operand(inst), inst.has(kReads), static_cast<int>(open_.size()) - 1);
    inst.out =
        add_reg({bank, bank == Bank::Vector ? std::max<uint8_t>(inst.bytes, 16) : uint8_t{8}, false, false, 0, scope});
    for (int i = 1; i < inst.run; ++i) add_reg(RegInfo(info(inst.out)));
    function_.regs[inst.out].definition = static_cast<int>(insts_.size());
    append(scope, inst);
    known = {inst, inst.out};
    return inst.out;
}

Reg Builder::effect(Inst inst, bool has_result) {
    inst.flags |= kWrites;
    if (has_result) inst.out = temporary(Bank::Scalar, 8);
    append(open_.back(), inst);
    return inst.out;
}

void Builder::set_address(Inst& inst, const Address& address, int8_t place) {
    const bool is_near = address.displacement == static_cast<int32_t>(address.displacement);
    inst.in[kBase] = is_near ? address.base : scalar(Code::Add, address.base, address.displacement);
    inst.in[kIndex] = address.index;
    inst.scale = static_cast<uint8_t>(address.scale);
    inst.displacement = is_near ? static_cast<int32_t>(address.displacement) : 0;
    inst.after = address.after;
    inst.memory = place;
}

Reg Builder::scalar(Code code, Reg a, Reg b) {
    Inst inst = make(code, {a, b});
    return emit(inst, Bank::Scalar);
}

Reg Builder::extend(Reg value, int bytes, bool is_signed) {
    if (bytes == 8) return value;
    Inst inst = make(Code::Extend, {value});
    inst.bytes = static_cast<uint8_t>(bytes);
    inst.flags = is_signed ? kSigned : 0;
    return emit(inst, Bank::Scalar);
}

Reg Builder::compare(const Test& test) { return emit(make(Code::Compare, test), Bank::Scalar); }

Reg Builder::choose(const Test& test, Reg a, Reg b) { return emit(make(Code::Choose, test, a, b), Bank::Scalar); }

Reg Builder::load(const Address& address, int bytes, bool is_signed, bool is_always_there) {
    Inst inst = make(Code::Load, {});
    set_address(inst, address, 0);
    inst.bytes = static_cast<uint8_t>(bytes);
    inst.flags = (is_signed ? kSigned : 0) | (is_always_there ? 0 : kReads);
    return emit(inst, Bank::Scalar);
}

void Builder::store(const Address& address, int bytes, Reg value) {
    Inst inst = make(Code::Store, {value});
    set_address(inst, address, kMemoryResult);
    inst.bytes = static_cast<uint8_t>(bytes);
    effect(inst);
}

void Builder::prefetch(const Address& address, bool is_far) {
    Inst inst = make(Code::Prefetch, {});
    inst.immediate = is_far ? 1 : 0;
    set_address(inst, address, 0);
    effect(inst);
}

Reg Builder::address_of(const Address& address) {
    if (!address.index && address.displacement == 0) return address.base;
    Inst inst = make(Code::Address, {});
    set_address(inst, address, 0);
    inst.after = 0;
    return emit(inst, Bank::Scalar);
}

Reg Builder::call(const void* function, std::initializer_list<Reg> args) {
    Inst inst = make(Code::Call, args);
    inst.immediate = reinterpret_cast<int64_t>(function);
    return effect(inst, true);
}

void Builder::return_if(const Test& test, Reg status) {
    begin_if(test);
    return_status(status);
    end_if();
}

void Builder::return_status(Reg status) { effect(make(Code::Return, {status})); }

Reg Builder::argument(int number) {
    Inst inst = make(Code::Load, {});
    set_address(inst, {0, 0, 1, int64_t{8} * number}, 0);
    inst.flags = kInFrame;
    return emit(inst, Bank::Scalar);
}

Reg Builder::reserve(int64_t bytes) {
    Inst inst = make(Code::Address, {});
    set_address(inst, {0, 0, 1, frame_top_}, 0);
    inst.flags = kInFrame;
    frame_top_ += static_cast<int>(round_up(bytes, 64));
    function_.frame_bytes = std::max(function_.frame_bytes, frame_top_);
    return emit(inst, Bank::Scalar);
}

Reg Builder::alias(Reg value) {
    if (info(value).is_constant) {
        RegInfo constant = info(value);
        constant.scope = open_.back();
        return add_reg(constant);
    }
    // What a loop just around this scope defines ends with it anyway.
    if (depth(value) + 1 >= scopes_[open_.back()].depth && scopes_[info(value).scope].kind == Kind::Loop) return value;
    return copy(value);
}

Reg Builder::copy(Reg value) {
    const Reg reg = temporary(info(value).bank, info(value).bytes);
    assign(reg, value);
    return reg;
}

Reg Builder::variable(Reg initial, int bytes) {
    const Reg reg = add_reg(
        {info(initial).bank, std::max(info(initial).bytes, static_cast<uint8_t>(bytes)), true, false, 0, open_.back()});
    assign(reg, initial);
    return reg;
}

void Builder::assign(Reg variable, Reg value) {
    Inst inst = make(Code::Copy, {value});
    inst.out = variable;
    append(open_.back(), inst);
}

void Builder::append(int scope, const Inst& inst) {
    const int at = static_cast<int>(insts_.size());
    if (at == kMostInstructions) {
        fail({}, "The pipeline needs more than ", kMostInstructions,
             " instructions. Give some of its inlined functions compute_root(), or unroll less.");
    }
    insts_.push_back(inst);
    links_.push_back(-1);
    link(scopes_[scope], at, at);
}

void Builder::link(Scope& scope, int first, int last) {
    (scope.last < 0 ? scope.first : links_[scope.last]) = first;
    scope.last = last;
}

void Builder::open(Kind kind) {
    scopes_.push_back({kind, true, static_cast<int>(open_.size()), frame_top_, -1, -1, {}});
    open_.push_back(static_cast<int>(scopes_.size()) - 1);
}

void Builder::close_into(int scope) {
    Scope& closed = scopes_[open_.back()];
    open_.pop_back();
    closed.is_open = false;
    frame_top_ = closed.frame_top;
    if (closed.first >= 0) link(scopes_[scope], closed.first, closed.last);
    for (const Reg reg : closed.variables) function_.regs[reg].scope = scope;
}

void Builder::begin_if(const Test& test) {
    open(Kind::Guard);
    effect(make(Code::If, test));
}

void Builder::begin_rare_if(const Test& test) {
    begin_if(test);
    scopes_.back().kind = Kind::Rare;
}

void Builder::end_if() {
    effect(make(Code::EndIf, {}));
    end_group();
}

void Builder::begin_loop(const std::vector<Reg>& variables, bool repeats) {
    open(repeats ? Kind::Loop : Kind::Group);
    scopes_.back().variables = variables;
    for (const Reg reg : variables) function_.regs[reg].scope = open_.back();
    if (repeats) effect(make(Code::Loop, {}));
}

void Builder::break_if(const Test& test) { effect(make(Code::Break, test)); }

void Builder::end_loop(const Test& again) {
    effect(make(Code::EndLoop, again));
    end_group();
}

void Builder::begin_group() { open(Kind::Group); }

void Builder::end_group() { close_into(open_[open_.size() - 2]); }

void Builder::end_pure_group(const std::vector<Reg>& results) {
    Scope& group = scopes_[open_.back()];
    group.is_open = false;
    group.variables = results;
    int deepest = 0;
    bool reads = false, uses_frame = false;
    for (int at = group.first; at >= 0; at = links_[at]) {
        const Inst& inst = insts_[at];
        deepest = std::max(deepest, deepest_operand(inst));
        reads |= inst.has(kReads);
        // Room in the frame is only free here, not further out.
        uses_frame |= inst.has(kWrites) && !inst.is_control();
    }
    const int here = static_cast<int>(open_.size()) - 2;
    close_into(destination(uses_frame ? here : deepest, reads, here));
}

}  // namespace mh::vir
