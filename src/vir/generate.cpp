#include "vir/generate.hpp"

#include <deque>

#include "arith/guards.hpp"
#include "ir/traverse.hpp"
#include "runtime/task.hpp"

namespace mh::vir {
namespace {

using ir::Expr;
using ir::Stmt;

// The body of a parallel loop. Its words are the address of the slots, and then these variables.
struct Closure {
    const Stmt* loop;
    std::vector<Expr> captured;
};

class Generator {
public:
    Generator(const ir::LoopNest& nest, const Options& options, Module& module, Builder& code, Isa& isa,
              std::deque<Closure>& closures)
        : module_(module),
          code_(code),
          scalars_(code, isa),
          closures_(closures),
          context_{code, isa, scalars_, nest, options, [this](const ir::Block& body) { block(body); }} {}

    void function(const ir::Block& body, const Closure* closure) {
        code_.begin_function();
        const Reg words = code_.argument(1);
        const auto word = [&](size_t i) {
            return code_.load({words, 0, 1, static_cast<int64_t>(8 * i)}, 8, true, true);
        };
        scalars_.set_slots(closure ? word(0) : words);
        if (closure) {
            scalars_.bind(closure->loop->variable, code_.argument(2));
            for (size_t i = 0; i < closure->captured.size(); ++i)
                scalars_.bind(
                    closure->captured[i],
                    closure->captured[i]->type.is_float()
                        ? scalars_.load({words, 0, 1, static_cast<int64_t>(8 * (i + 1))}, closure->captured[i]->type)
                        : word(i + 1));
        }
        block(body);
        module_.functions.push_back(code_.end_function());
    }

private:
    void block(const ir::Block& body) {
        code_.begin_group();
        for (const Stmt& stmt : body) statement(stmt);
        code_.end_group();
    }

    void parallel(const Stmt& loop) {
        Closure& closure = closures_.emplace_back(Closure{&loop, {}});
        IdSet seen;
        for_each_expr(loop.body, [&](Expr root) {
            visit(root, seen, [&](Expr e) {
                if (e->op == Op::Var && scalars_.find(e)) closure.captured.push_back(e);
                return e->variables != 0;
            });
        });
        const Reg begin = scalars_(loop.begin), end = scalars_(loop.end);
        code_.begin_group();
        const Address words{code_.reserve(static_cast<int64_t>(8 * (closure.captured.size() + 1)))};
        code_.store(words, 8, scalars_.slots());
        for (size_t i = 0; i < closure.captured.size(); ++i)
            scalars_.store(words + static_cast<int64_t>(8 * (i + 1)),
                           closure.captured[i]->type.is_float() ? closure.captured[i]->type : Int(64),
                           scalars_(closure.captured[i]));
        Inst address;
        address.code = Code::Function;
        address.immediate = static_cast<int64_t>(closures_.size());
        const Reg status = code_.call(reinterpret_cast<const void*>(&runtime::parallel_for),
                                      {code_.argument(0), code_.emit(address, Bank::Scalar), words.base, begin, end});
        // The status is an int, so the upper half of its register holds anything.
        const Reg whole = code_.extend(status, 4, true);
        code_.return_if({Condition::NotEqual, whole, code_.immediate(runtime::kOk)}, whole);
        code_.end_group();
    }

    void store(std::vector<ir::Write> writes) {
        if (context_.options.optional_rules) arith::add_guards(writes, {});
        std::vector<std::pair<Address, Reg>> pending;
        for (const ir::Write& write : writes) {
            const Reg value = scalars_.low_bits(write.value);
            pending.emplace_back(scalars_.address(write.base, write.offset, write.value->type.bytes()), value);
        }
        for (size_t i = 0; i < writes.size(); ++i)
            scalars_.store(pending[i].first, writes[i].value->type, pending[i].second);
    }

    Test always() { return {Condition::Equal, code_.immediate(0), code_.immediate(0)}; }

    Reg let(Expr value) {
        if (is_const(value, 0) && value->type == ir::kIndex) return code_.token();
        const Reg reg = scalars_(value);
        return value->op == Op::Var ? code_.copy(reg) : reg;
    }

    void statement(const Stmt& stmt) {
        switch (stmt.kind) {
            case Stmt::Serial:
                return scalars_.loop(
                    stmt.variable, stmt.begin, stmt.end, 1, {}, [&] { block(stmt.body); }, ir::has_break(stmt.body));
            case Stmt::Repeat:
                code_.begin_loop({}, true);
                block(stmt.body);
                return code_.end_loop(always());
            case Stmt::Break: return code_.break_if(always());
            case Stmt::Poll: return scalars_.poll();
            case Stmt::Declare: return scalars_.bind(stmt.variable, code_.variable(scalars_(stmt.value)));
            case Stmt::Assign: return code_.assign(scalars_(stmt.variable), scalars_(stmt.value));
            case Stmt::Parallel: return parallel(stmt);
            case Stmt::Vector: module_.report += generate_vector_loop(stmt, context_); return;
            case Stmt::If:
                if (stmt.body.size() == 1 && stmt.body[0].kind == Stmt::Break)
                    return code_.break_if(scalars_.test(stmt.value));
                code_.begin_if(scalars_.test(stmt.value));
                block(stmt.body);
                return code_.end_if();
            case Stmt::Let: return scalars_.bind(stmt.variable, let(stmt.value));
            case Stmt::Store: return store(stmt.writes);
            case Stmt::Allocate: {
                const Reg scratch = code_.call(reinterpret_cast<const void*>(&runtime::allocate_scratch),
                                               {code_.argument(0), scalars_(stmt.value)});
                code_.return_if({Condition::Equal, scratch, code_.immediate(0)},
                                code_.immediate(runtime::kOutOfMemory));
                return scalars_.bind(stmt.variable, scratch);
            }
            case Stmt::Reserve: return scalars_.bind(stmt.variable, code_.reserve(stmt.value->value));
            case Stmt::Free:
                code_.call(reinterpret_cast<const void*>(&runtime::free_scratch),
                           {code_.argument(0), scalars_(stmt.value)});
                return;
            case Stmt::Prefetch: return code_.prefetch(scalars_.address(stmt.value, like(stmt.value, 0), 1));
            case Stmt::Fail: return code_.return_status(scalars_(stmt.value));
        }
    }

    Module& module_;
    Builder& code_;
    Scalars scalars_;
    std::deque<Closure>& closures_;
    LoopContext context_;
};

}  // namespace

void generate(const ir::LoopNest& nest, const Options& options, Module& module, Builder& code, Isa& isa) {
    std::deque<Closure> closures;
    Generator(nest, options, module, code, isa, closures).function(nest.body, nullptr);
    for (size_t i = 0; i < closures.size(); ++i)
        Generator(nest, options, module, code, isa, closures).function(closures[i].loop->body, &closures[i]);
}

}  // namespace mh::vir
