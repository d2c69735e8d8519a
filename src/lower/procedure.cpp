#include "lower/procedure.hpp"

#include "bounds/facts.hpp"
#include "ir/index.hpp"
#include "lower/independence.hpp"

namespace mh::lower {
namespace {

using ir::Block;
using ir::Expr;
using ir::Stmt;

// Pixels that are worth waking a thread for, and columns that are worth a strip.
constexpr int64_t kLeastPoints = 32768, kLeastColumns = 256;

bool is_counted(const Stmt& stmt) { return stmt.kind == Stmt::Serial || stmt.kind == Stmt::Parallel; }

bool has_loops(const Block& block) {
    return std::any_of(block.begin(), block.end(),
                       [](const Stmt& stmt) { return is_counted(stmt) || has_loops(stmt.body); });
}

template <typename Use>
void for_each_stmt(const Block& block, const Use& use) {
    for (const Stmt& stmt : block) {
        use(stmt);
        for_each_stmt(stmt.body, use);
    }
}

Block rewritten(const Block& block, ir::Rewriter& rewrite) {
    Block result;
    for (Stmt stmt : block) {
        for (Expr* e : {&stmt.value, &stmt.begin, &stmt.end}) *e = *e ? rewrite(*e) : Expr();
        for (ir::Write& write : stmt.writes) write = {write.buffer, {}, rewrite(write.offset), rewrite(write.value)};
        stmt.body = rewritten(stmt.body, rewrite);
        stmt.kind == Stmt::If ? append_if(result, stmt.value, std::move(stmt.body)) : result.push_back(std::move(stmt));
    }
    return result;
}

// Drops the borders and the tests of coordinates that the loops' own bounds decide.
void use_loop_bounds(Block& block) {
    for (Stmt& stmt : block) {
        if (is_counted(stmt)) {
            bounds::Facts facts;
            facts.know(stmt.variable, stmt.begin, stmt.end);
            stmt.body = rewritten(stmt.body, facts);
        }
        use_loop_bounds(stmt.body);
    }
}

class ProcedureBuilder {
public:
    ProcedureBuilder(Context& context, const ir::Stage& stage)
        : context_(context), builder_(context.arguments.builder()) {
        for (Expr target : stage.reads) targets_.push_back(static_cast<int>(target->value));
    }

    Block block(const Block& source) {
        Block result;
        bool is_stale = true;
        for (const Stmt& stmt : source) {
            if (is_stale && stmt.kind == Stmt::Let && stmt.value->op == Op::Call) refresh(result, is_stale);
            statement(stmt, result);
            is_stale |= stmt.kind == Stmt::Store || !stmt.body.empty();
        }
        return result;
    }

    /// The same as grids for a device; nothing unless all that it does is in loops whose iterations are independent.
    std::optional<Block> grids(const Block& source) {
        Block result;
        for (const Stmt& stmt : source) {
            if (stmt.kind == Stmt::If && !stmt.value->reads_memory) {
                std::optional<Block> body = grids(stmt.body);
                if (!body) return {};
                append_if(result, stmt.value, std::move(*body));
            } else if (stmt.kind == Stmt::Let && !stmt.value->reads_memory && stmt.value->variables == 0) {
                result.push_back(stmt);
            } else if (!is_counted(stmt) || !grid(stmt, result)) {
                return {};
            }
        }
        return result;
    }

private:
    static bool is_shareable(const Stmt& loop) {
        const Independence own = independence_of(loop);
        return !loop.begin->reads_memory && !loop.end->reads_memory &&
               (own.is_proved || (loop.kind == Stmt::Parallel && own.is_plausible));
    }

    bool grid(const Stmt& loop, Block& out) {
        const Stmt* inner = nested_loop(loop);
        if (!is_shareable(loop)) {
            if (!inner) return false;
            const Stmt swapped = with_body(*inner, {with_body(loop, inner->body)});
            return !has_break(loop.body) && independence_of(swapped).is_proved && grid(swapped, out);
        }
        const bool has_rows = inner && is_shareable(*inner);
        const Stmt& shared = has_rows ? *inner : loop;
        // A thread with a long way to go is better alone with few others, so that more blocks run at once.
        const int64_t threads = has_loops(shared.body) ? 32 : 256;
        const Expr zero = builder_.index(0), count = (shared.end - shared.begin + (threads - 1)) / threads;
        const Expr number = builder_.variable(ir::kIndex, ir::counter_range(zero, count), "block"),
                   first = shared.begin + number * threads;
        const auto around = [](Block body, Stmt::Share share, Expr variable, Expr begin, Expr end) {
            Block block;
            append_loop(block, Stmt::Serial, variable, begin, end, std::move(body));
            if (!block.empty()) block.back().share = share;
            return block;
        };
        ++depth_;
        Block body =
            around(block(shared.body), Stmt::Threads, shared.variable, first, min(first + threads, shared.end));
        --depth_;
        body = around(std::move(body), Stmt::Blocks, number, zero, count);
        append(out,
               has_rows ? around(std::move(body), Stmt::Blocks, loop.variable, loop.begin, loop.end) : std::move(body));
        return true;
    }

    // Loads of the targets from here on come after all that went before.
    Expr refresh(Block& block, bool& is_stale) {
        const Expr token = append_token(block, builder_);
        for (const int buffer : targets_) context_.layouts[buffer].token = token;
        is_stale = false;
        return token;
    }

    Flattener flattener() const { return {context_.pipeline, context_.plan, context_.layouts, builder_.index(0)}; }

    std::vector<ir::Write> flatten(const std::vector<ir::Write>& writes) const {
        Flattener flatten = flattener();
        std::vector<ir::Write> result;
        for (const ir::Write& write : writes) {
            std::vector<Expr> coordinates;
            for (Expr coordinate : write.offset->args) coordinates.push_back(flatten(coordinate));
            const Layout& layout = context_.layouts[write.buffer];
            result.push_back({write.buffer, layout.base, layout.offset(coordinates), flatten(write.value)});
        }
        return result;
    }

    void statement(const Stmt& source, Block& out) {
        if (is_counted(source)) {
            Stmt loop = source;
            loop.begin = flattener()(source.begin);
            loop.end = flattener()(source.end);
            return counted(loop, out);
        }
        Stmt& stmt = out.emplace_back(source.kind, source.variable, source.value ? flattener()(source.value) : Expr());
        stmt.writes = flatten(source.writes);
        stmt.body = block(source.body);
        if (stmt.kind == Stmt::Repeat) stmt.body.emplace(stmt.body.begin(), Stmt::Poll);
    }

    // A loop whose only statement is a loop that has the same bounds each time.
    static const Stmt* nested_loop(const Stmt& loop) {
        if (loop.body.size() != 1 || !is_counted(loop.body[0])) return nullptr;
        const Stmt& inner = loop.body[0];
        const auto is_fixed = [&](Expr e) { return !e->reads_memory && !depends_on(e, loop.variable); };
        return is_fixed(inner.begin) && is_fixed(inner.end) && !has_break(inner.body) ? &inner : nullptr;
    }

    static Stmt with_body(Stmt loop, Block body) {
        loop.body = std::move(body);
        return loop;
    }

    void counted(const Stmt& loop, Block& out) {
        const Independence own = context_.optional_rules ? independence_of(loop) : Independence{};
        const Stmt* inner = nested_loop(loop);
        if (inner && context_.optional_rules && !(own.is_proved && !own.by_columns)) {
            // A scan down the columns goes row by row, a vector of columns at a time, whichever way it was written.
            const Stmt swapped = with_body(*inner, {with_body(loop, inner->body)});
            const bool as_written = !own.by_columns;
            const Stmt &columns = as_written ? swapped : loop, &rows = as_written ? loop : swapped;
            if ((own.by_columns || independence_of(swapped).by_columns) && as_single_store(inner->body)) {
                return in_strips(columns, kLeastColumns, rows.end - rows.begin, out,
                                 [&](Expr begin, Expr end, Block& strip) {
                                     Stmt part = rows;
                                     part.body[0].begin = begin;
                                     part.body[0].end = end;
                                     serial(part, strip);
                                 });
            }
        }
        const bool is_parallel = own.is_proved || (loop.kind == Stmt::Parallel && own.is_plausible);
        if (!is_parallel || !has_loops(loop.body))
            return own.is_proved && vector(loop, out) ? void() : serial(loop, out);
        in_strips(loop, 1, inner ? inner->end - inner->begin : builder_.index(1024), out,
                  [&](Expr begin, Expr end, Block& strip) {
                      Stmt part = loop;
                      part.begin = begin;
                      part.end = end;
                      serial(part, strip);
                  });
    }

    template <typename Build>
    void in_strips(const Stmt& loop, int64_t least, Expr points_each, Block& out, const Build& build) {
        // Threads are started once, at the outermost loop that can use them, and not from within a serial one.
        if (depth_ > 0) return build(loop.begin, loop.end, out);
        const Expr count = max(loop.end - loop.begin, 1), threads = context_.arguments.threads();
        const Expr worth =
            min(count / least, count * clamp(points_each, like(count, 1), like(count, kLeastPoints)) / kLeastPoints);
        const Expr strips = max(min(worth, min(threads * 4, threads * 8 - 7)), 1),
                   size = round_up((count - 1) / strips + 1, least > 1 ? 64 : 1);
        const Expr strip = builder_.variable(ir::kIndex, ir::counter_range(like(count, 0), strips), "strip");
        Block body;
        build(loop.begin + strip * size, min(loop.begin + strip * size + size, loop.end), body);
        append_loop(out, Stmt::Parallel, strip, like(count, 0), strips, std::move(body));
    }

    bool vector(const Stmt& loop, Block& out) {
        const std::optional<std::vector<ir::Write>> writes = as_single_store(loop.body);
        if (!writes || has_callbacks(loop.body)) return false;
        Block body;
        bool is_stale = true;
        refresh(body, is_stale);
        append_store(body, flatten(*writes));
        append_loop(out, Stmt::Vector, loop.variable, loop.begin, loop.end, std::move(body));
        return true;
    }

    bool running_sums(const Stmt& loop, Block& out) {
        std::optional<Block> sums = as_running_sums(loop);
        if (!sums || has_callbacks(*sums)) return false;
        Block body;
        bool is_stale = true;
        refresh(body, is_stale);
        for (const Stmt& stmt : *sums) statement(stmt, body);
        append_loop(out, Stmt::Vector, loop.variable, loop.begin, loop.end, std::move(body));
        return true;
    }

    static bool has_callbacks(const Block& block) {
        bool found = false;
        for_each_expr(block,
                      [&](Expr root) { ir::visit({root}, [&](Expr e) { return !(found |= e->op == Op::Extern); }); });
        return found;
    }

    void plain(Expr variable, Expr begin, Expr end, const Block& source, Block& out) {
        ++depth_;
        Block body = block(source);
        --depth_;
        if (has_loops(source)) body.emplace(body.begin(), Stmt::Poll);
        append_loop(out, Stmt::Serial, variable, begin, end, std::move(body));
    }

    // An innermost loop is cut in three, so that its middle needs no borders along the row.
    void serial(const Stmt& loop, Block& out) {
        if (!context_.optional_rules || has_loops(loop.body) || has_break(loop.body) || loop.begin->reads_memory ||
            loop.end->reads_memory) {
            return plain(loop.variable, loop.begin, loop.end, loop.body, out);
        }
        bounds::Facts facts;
        std::vector<Expr> roots, indices;
        for_each_expr(loop.body, [&](Expr e) { roots.push_back(e); });
        visit(roots, [&](Expr e) {
            if (e->op == Op::Call) indices.insert(indices.end(), e->args.begin(), e->args.end());
            return e->reads_memory;
        });
        for_each_stmt(loop.body, [&](const Stmt& stmt) { stmt.variable ? facts.exclude(stmt.variable) : void(); });
        facts.elsewhere = builder_.boolean(true);
        facts.assume_interior(loop.variable, indices, roots);
        Block middle = rewritten(loop.body, facts);
        const Expr first = facts.begin ? clamp(facts.begin, loop.begin, loop.end) : loop.begin;
        const Expr last =
            select(facts.elsewhere, facts.end ? clamp(facts.end, first, loop.end) : max(loop.end, first), first);
        if (facts.begin) plain(loop.variable, loop.begin, first, loop.body, out);
        Stmt inside = with_body(loop, middle);
        std::tie(inside.begin, inside.end) = std::pair(first, last);
        if (!(independence_of(inside).is_proved ? vector(inside, out) : running_sums(inside, out))) {
            // What is carried into the first iteration is only there to be read if there is one.
            Block before = block(carry_last_stores(middle, loop.variable, first));
            plain(loop.variable, first, last, middle, before);
            append_if(out, less(first, last), std::move(before));
        }
        if (facts.end || !is_const(facts.elsewhere, 1)) plain(loop.variable, last, loop.end, loop.body, out);
    }

    Context& context_;
    ir::Builder& builder_;
    std::vector<int> targets_;
    int depth_ = 0;
};

}  // namespace

Block lower_procedure(Context& context, const ir::Stage& stage) {
    Block body = stage.body;
    use_loop_bounds(body);
    ProcedureBuilder builder(context, stage);
    std::optional<Block> grids = context.pipeline.is_on_device ? builder.grids(body) : std::nullopt;
    return grids ? std::move(*grids) : builder.block(body);
}

}  // namespace mh::lower
