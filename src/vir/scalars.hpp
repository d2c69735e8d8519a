// Code for scalar expressions.
#pragma once

#include <functional>

#include "ir/builder.hpp"
#include "vir/isa.hpp"

namespace mh::vir {

/// An integer is held in 64 bits, extended as its type says.
class Scalars {
public:
    Scalars(Builder& code, Isa& isa) : code_(code), isa_(isa) {}

    void set_slots(Reg slots) { slots_ = slots; }
    Reg slots() const { return slots_; }
    void bind(ir::Expr variable, Reg reg) { regs_[variable->id] = reg; }
    /// The register that holds it here, or 0.
    Reg find(ir::Expr e) const;

    Reg operator()(ir::Expr e);
    /// Only as many bits as its type has are right.
    Reg low_bits(ir::Expr e);
    Test test(ir::Expr condition);
    /// Of element `offset`, in the cheapest form for the innermost loop.
    Address address(ir::Expr base, ir::Expr offset, int element_bytes, ir::Expr token = {});
    Reg load(const Address& address, Type type);
    void store(const Address& address, Type type, Reg value);

    /// Runs `body` for `counter` = begin, begin + step, ... below `end`. It may assign the `carried` registers, and
    /// with `breaks` it may break.
    void loop(ir::Expr counter, ir::Expr begin, ir::Expr end, int64_t step, std::vector<Reg> carried,
              const std::function<void()>& body, bool breaks = false);
    Test test_that_fails(ir::Expr condition) { return test(invert(condition)); }
    /// Ends the function if the call has been stopped.
    void poll();
    /// Only for a loop that may run for long.
    void poll(ir::LoopView loop);
    /// Assigns all at once.
    void assign(const std::vector<Reg>& variables, std::vector<Reg> values);

private:
    Reg compute(ir::Expr e);
    Reg integer(ir::Expr e);
    Reg real(ir::Expr e);
    Reg convert(ir::Expr e);
    Reg wrap(ir::Expr e);
    void guard(ir::Expr e);
    Reg call_back(ir::Expr e);
    void iterate(ir::LoopView loop);
    Reg normalize(Reg value, Type type);
    Address sum(int64_t constant, std::vector<std::pair<Reg, int64_t>> terms);

    Builder& code_;
    Isa& isa_;
    Reg slots_ = 0;
    IdMap<Reg> regs_;
    /// The variables of each loop that has been run, by the loop's id.
    IdMap<std::vector<Reg>> results_;
};

}  // namespace mh::vir
