// Appends instructions. Each is shared with an equal one, and leaves every loop that it does not depend on.
#pragma once

#include "support/id_map.hpp"
#include "vir/code.hpp"

namespace mh::vir {

struct Test {
    Condition condition;
    Reg a, b;
};

class Builder {
public:
    explicit Builder(Module& module) : module_(module) {}

    void begin_function();
    Function end_function();

    const RegInfo& info(Reg reg) const { return function_.regs[reg]; }
    /// Whether the register is defined on every path to here.
    bool is_available(Reg reg) const { return reg != 0 && scopes_[info(reg).scope].is_open; }
    /// How many scopes are around its definition.
    int depth(Reg reg) const { return scopes_[info(reg).scope].depth; }

    /// The instruction that computes it, or null. The next one that is added may move that.
    const Inst* definition(Reg reg) const { return info(reg).definition < 0 ? nullptr : &insts_[info(reg).definition]; }

    Reg immediate(int64_t value);
    Reg constant(Bank bank, const void* data, int bytes);
    /// The bytes of a constant that is not a scalar.
    const uint8_t* data(Reg constant) const { return module_.pool.data() + info(constant).constant; }
    /// A register that holds nothing, to keep loads below this point.
    Reg token();
    Reg temporary(Bank bank, int bytes);

    /// Gives the result; `inst.bytes` is its size.
    Reg emit(Inst inst, Bank bank);
    /// An instruction that stays where it is.
    Reg effect(Inst inst, bool has_result = false);
    void set_address(Inst& inst, const Address& address, int8_t place);

    Reg scalar(Code code, Reg a, Reg b = 0);
    Reg scalar(Code code, Reg a, int64_t b) { return scalar(code, a, immediate(b)); }
    Reg extend(Reg value, int bytes, bool is_signed);
    Reg compare(const Test& test);
    Reg choose(const Test& test, Reg a, Reg b);
    Reg load(const Address& address, int bytes, bool is_signed, bool is_always_there = false);
    void store(const Address& address, int bytes, Reg value);
    /// What is far from being used stops short of the nearest cache.
    void prefetch(const Address& address, bool is_far = false);
    Reg address_of(const Address& address);
    Reg call(const void* function, std::initializer_list<Reg> args);
    void return_status(Reg status);
    void return_if(const Test& test, Reg status);

    Reg argument(int number);
    /// The address of room in the frame, until the current scope closes.
    Reg reserve(int64_t bytes);

    /// The same value in a register that belongs to the current scope.
    Reg alias(Reg value);
    /// What a register holds now.
    Reg copy(Reg value);
    /// A mutable register.
    Reg variable(Reg initial, int bytes = 0);
    void assign(Reg variable, Reg value);

    /// Loads stay inside, where they are known to be safe.
    void begin_if(const Test& test);
    /// Nothing is moved out of this one, since it would then run when it is not needed.
    void begin_rare_if(const Test& test);
    void end_if();
    /// The body runs at least once. It may assign the `variables`. Unless it `repeats`, it ends as a group.
    void begin_loop(const std::vector<Reg>& variables, bool repeats);
    void break_if(const Test& test);
    void end_loop(const Test& again);
    /// A group has no code of its own.
    void begin_group();
    void end_group();
    /// Ends a group that only computes `results`, and moves it out of loops as one instruction would be.
    void end_pure_group(const std::vector<Reg>& results);

private:
    enum class Kind : uint8_t { Group, Guard, Rare, Loop };
    struct Scope {
        Kind kind;
        bool is_open;
        int depth;
        int frame_top;
        /// Its instructions, as a list through `links_`, so that closing it copies none. -1 if there are none.
        int first, last;
        std::vector<Reg> variables;
    };

    Reg add_reg(const RegInfo& info);
    void append(int scope, const Inst& inst);
    void link(Scope& scope, int first, int last);
    void open(Kind kind);
    void close_into(int scope);
    int deepest_operand(const Inst& inst) const;
    int destination(int depth, bool reads, int from) const;

    Module& module_;
    Function function_;
    std::vector<Inst> insts_;
    std::vector<int> links_;
    std::vector<Scope> scopes_;
    std::vector<int> open_;
    int frame_top_ = 0;
    IdMap<std::pair<Inst, Reg>> known_;
    IdMap<Reg> immediates_, constants_;
    IdMap<int64_t> pooled_;
};

}  // namespace mh::vir
