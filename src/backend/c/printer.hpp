// The loop nest as statements of C, in the subset that OpenCL C shares.
//
// Types are spelt i8 to u64, f32 and f64, and the few functions have OpenCL's names. Every other name is made of a
// letter and a number, so no text of the user's ever reaches the source.
#pragma once

#include "ir/stmt.hpp"
#include "support/id_map.hpp"

namespace mh::backend::c {

std::string name_of(Type type);
/// The type of the C variable that holds an expression: 32 bits wherever its range allows.
Type held_type(ir::Expr e);

class Printer {
public:
    /// Without `wide_offsets`, the offset of every element fits in 32 bits.
    explicit Printer(bool wide_offsets) : wide_offsets_(wide_offsets) {}
    virtual ~Printer() = default;

    std::string text;
    bool uses_doubles = false;

protected:
    /// Whether the caller has worked it out, and what stands for it then.
    virtual bool is_given(ir::Expr e) const = 0;
    virtual std::string given(ir::Expr e) = 0;
    /// The pointer to the elements of a type that a Load's or a Write's base stands for.
    virtual std::string pointer(ir::Expr base, Type type) = 0;
    virtual void statement(const ir::Stmt& stmt);
    virtual void store(const ir::Stmt& stmt);

    /// Prints what it takes to compute an expression here, and gives a name or a constant of its held type.
    std::string value(ir::Expr e);
    std::string value(ir::Expr e, Type type);
    /// The same for an offset from a pointer.
    std::string offset(ir::Expr e);
    std::string element(ir::Expr base, ir::Expr at, Type type);
    bool is_printed(ir::Expr e) const { return find(e->id * uint64_t{2}) != nullptr; }
    /// Declares the name of an expression, until the end of the current scope.
    std::string define(ir::Expr e, const std::string& formula);
    std::string declaration(ir::Expr variable, const std::string& formula);

    virtual void block(const ir::Block& body);
    void line(const std::string& code);
    void open(const std::string& head);
    void close();

private:
    struct Known {
        size_t scope = 0;
        std::string name;
    };

    const std::string* find(uint64_t key) const;
    std::string remember(uint64_t key, std::string name);
    void loop(const ir::Stmt& stmt);

    // In expressions.cpp.
    std::string formula(ir::Expr e);
    std::string integer(ir::Expr e);
    std::string real(ir::Expr e);
    std::string conversion(ir::Expr e);
    std::string sum(ir::Expr e, Type type, bool only_low_bits);
    std::string low_bits(ir::Expr e);
    void iterate(ir::LoopView loop);
    void guard(ir::Expr e);

    const bool wide_offsets_;
    IdMap<Known> known_;
    /// For each scope so far, whether it is still open; and those that are.
    std::vector<bool> is_open_{true};
    std::vector<size_t> open_{0};
};

}  // namespace mh::backend::c
