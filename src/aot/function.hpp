// The loop nest as functions of C for a CPU.
#pragma once

#include "aot/vector_ops.hpp"
#include "backend/c/printer.hpp"
#include "graph/function.hpp"
#include "ir/traverse.hpp"

namespace mh::aot {

/// What the functions of one file share.
struct Unit {
    /// Of the names of its functions and tables.
    std::string prefix;
    VectorOps ops;
    /// Each function comes after those that it calls.
    std::string text = {};
    int name_count = 0;
    SourceLocation where = {};
    /// A node that calls each runtime::Callback, by its address.
    IdMap<const graph::Node*> callbacks = {};
    /// The texts among their operands, by their addresses.
    IdMap<const char*> texts = {};
    /// Adds up the sizes of the vector variables.
    int64_t declared_bytes = 0;

    /// Throws for one that cannot go into C.
    void find_callbacks(const graph::Pipeline& pipeline);
    std::string new_name(const char* role) { return prefix + role + std::to_string(name_count++); }
};

/// One function, in which `slots` names the call's slots.
class Function : public backend::c::Printer {
public:
    /// Without `buffers`, vector loops are printed as plain ones.
    explicit Function(Unit& unit, const std::vector<ir::BufferInfo>* buffers = nullptr)
        : Printer(true), unit(unit), buffers(buffers) {}

    /// Each adds the function to the unit and gives its name. The first prints `int (mh_task*, const i64* slots)`.
    std::string define_nest(const ir::Block& body);
    std::string finish(const char* result, const char* role, const char* parameters);

    /// Declares the slots that expressions use.
    void read_slots(ir::Exprs roots);
    /// Reads here what a loop would read each time, which a C compiler cannot move past the loop's stores.
    void hoist_loads(const ir::Stmt& loop, const std::vector<ir::Write>& writes);
    /// An expression of the slots, as a slot's word.
    std::string word(ir::Expr e);
    void statement(const ir::Stmt& stmt) override;

    using Printer::close, Printer::declaration, Printer::line, Printer::open, Printer::value;

    Unit& unit;
    const std::vector<ir::BufferInfo>* const buffers;

private:
    bool is_given(ir::Expr e) const override { return e->op == Op::Extern; }
    /// In callbacks.cpp.
    std::string given(ir::Expr e) override;
    std::string pointer(ir::Expr base, Type type) override;
    void store(const ir::Stmt& stmt) override;
    void block(const ir::Block& body) override;
    void whole_body(const ir::Block& body);
    void parallel(const ir::Stmt& loop);

    /// The variables of the statements around.
    std::vector<ir::Expr> bound_;
};

/// False, with nothing printed, for a loop that vectors would not speed up.
bool print_vector_loop(Function& function, const ir::Stmt& loop);

}  // namespace mh::aot
