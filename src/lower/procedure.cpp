#include "lower/procedure.hpp"

#include "bounds/facts.hpp"
#include "ir/index.hpp"
#include "lower/independence.hpp"
#include "lower/interior.hpp"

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
        ir::rewrite(stmt.writes, rewrite);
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

// The iterations of an innermost loop that reach no border, with a body that tests for none.
Stmt middle_of(Stmt loop) {
    bounds::Facts facts;
    std::vector<Expr> roots, indices;
    for_each_expr(loop.body, [&](Expr e) { roots.push_back(e); });
    visit(roots, [&](Expr e) {
        if (e->op == Op::Call) indices.insert(indices.end(), e->args.begin(), e->args.end());
        return e->reads_memory;
    });
    for_each_stmt(loop.body, [&](const Stmt& stmt) { stmt.variable ? facts.exclude(stmt.variable) : void(); });
    facts.elsewhere = loop.begin->builder->boolean(true);
    facts.assume_interior(loop.variable, indices, roots);
    loop.body = rewritten(loop.body, facts);
    if (facts.begin) loop.begin = clamp(facts.begin, loop.begin, loop.end);
    if (facts.end) loop.end = clamp(facts.end, loop.begin, loop.end);
    loop.end = select(facts.elsewhere, loop.end, loop.begin);
    return loop;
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

    /// The same with loops that a device's blocks or threads share; nothing unless all of its work is in such loops.
    std::optional<Block> shared(const Block& source, Stmt::Share share) {
        Block result;
        for (Stmt stmt : source) {
            const bool is_pure = is_counted(stmt) ? !stmt.begin->reads_memory && !stmt.end->reads_memory
                                                  : stmt.value && !stmt.value->reads_memory &&
                                                        (stmt.kind == Stmt::If || stmt.kind == Stmt::Let);
            if (!is_pure || has_break(stmt.body)) return {};
            if (is_counted(stmt) && (share == Stmt::Blocks ? grid(stmt, result) : threads(stmt, result))) continue;
            if (is_counted(stmt) && share == Stmt::Blocks) return {};
            std::optional<Block> body = shared(stmt.body, share);
            if (!body) return {};
            stmt.kind = is_counted(stmt) ? Stmt::Serial : stmt.kind;
            result.push_back(with_body(stmt, std::move(*body)));
        }
        return result;
    }

private:
    static bool is_shareable(const Stmt& loop) {
        const Independence own = independence_of(loop);
        return own.is_proved || (loop.kind == Stmt::Parallel && own.is_plausible);
    }

    static void append_shared(Block& out, Stmt::Share share, Expr variable, Expr begin, Expr end, Block body) {
        const size_t before = out.size();
        append_loop(out, Stmt::Serial, variable, begin, end, std::move(body));
        if (out.size() > before) out.back().share = share;
    }

    // A block takes one iteration if its threads can share the loops inside, and otherwise one for each thread.
    bool grid(const Stmt& loop, Block& out) {
        if (!is_shareable(loop)) {
            const Stmt* inner = nested_loop(loop);
            if (!inner) return false;
            const Stmt swapped = with_body(*inner, {with_body(loop, inner->body)});
            return independence_of(swapped).is_proved && grid(swapped, out);
        }
        const Independence own = independence_of(loop);
        const bool outer = std::exchange(owns_pixels_, own.is_proved);
        append_grid(loop, own.by_columns, out);
        owns_pixels_ = outer;
        return true;
    }

    void append_grid(const Stmt& loop, bool goes_down, Block& out) {
        if (std::optional<Block> body =
                has_loops(loop.body) && !goes_down ? shared(loop.body, Stmt::Threads) : std::nullopt)
            return append_shared(out, Stmt::Blocks, loop.variable, loop.begin, loop.end, std::move(*body));
        // Threads with a long way to go are spread over many blocks.
        const int64_t size = has_loops(loop.body) ? 32 : 256;
        const Expr zero = builder_.index(0), count = (loop.end - loop.begin + (size - 1)) / size;
        const Expr number = builder_.variable(ir::kIndex, ir::counter_range(zero, count), "block"),
                   first = loop.begin + number * size;
        Block body;
        append_shared(body, Stmt::Threads, loop.variable, first, min(first + size, loop.end), in_thread(loop.body));
        append_shared(out, Stmt::Blocks, number, zero, count, std::move(body));
    }

    Block in_thread(const Block& source) {
        ++depth_;
        Block body = block(source);
        --depth_;
        return body;
    }

    bool threads(const Stmt& loop, Block& out) {
        if (has_loops(loop.body)) return false;
        const bool is_whole = is_shareable(loop);
        if (is_whole && as_single_store(loop.body, owns_pixels_)) return in_threads(loop, out), true;
        const Stmt inside = middle_of(loop);
        if (!is_shareable(inside)) return is_whole && (in_threads(loop, out), true);
        const auto edge = [&](Expr begin, Expr end) {
            if (begin == end) return;
            if (is_whole) return append_shared(out, Stmt::Threads, loop.variable, begin, end, in_thread(loop.body));
            // Stores that fall outside may all be aimed at one place, so one thread makes them.
            Block part;
            plain(loop.variable, begin, end, loop.body, part);
            append_shared(out, Stmt::Threads, builder_.variable(ir::kIndex, {0, 1}, "thread"), like(begin, 0),
                          like(begin, 1), std::move(part));
        };
        edge(loop.begin, inside.begin);
        in_threads(inside, out);
        edge(inside.end, loop.end);
        return true;
    }

    // Each thread takes a few neighbouring iterations, at once where none is cut off or reaches a border.
    void in_threads(const Stmt& loop, Block& out) {
        constexpr int64_t kAtOnce = 4;
        const Expr zero = builder_.index(0), count = (loop.end - loop.begin + (kAtOnce - 1)) / kAtOnce;
        const Expr number = builder_.variable(ir::kIndex, ir::counter_range(zero, count), "thread"),
                   first = loop.begin + number * kAtOnce;
        Block body, rest;
        Expr whole = builder_.boolean(false);
        if (const auto writes =
                independence_of(loop).is_proved ? as_single_store(loop.body, owns_pixels_) : std::nullopt) {
            bool is_stale = true;
            refresh(body, is_stale);
            Block all{Stmt(Stmt::Store)};
            for (int64_t i = 0; i < kAtOnce; ++i) {
                ir::Rewriter step;
                step.replace(loop.variable, first + i);
                for (const ir::Write& write : flatten(*writes))
                    all[0].writes.push_back({write.buffer, write.base, step(write.offset), step(write.value)});
            }
            whole = at_most(first + kAtOnce, loop.end) & assume_no_borders(all[0].writes);
            append_if(body, whole, std::move(all));
        }
        append_loop(rest, Stmt::Serial, loop.variable, first, min(first + kAtOnce, loop.end), in_thread(loop.body));
        append_if(body, invert(whole), std::move(rest));
        append_shared(out, Stmt::Threads, number, zero, count, std::move(body));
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
            if ((own.by_columns || independence_of(swapped).by_columns) && as_single_store(inner->body, owns_pixels_)) {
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
        const bool outer = std::exchange(owns_pixels_, owns_pixels_ && (own.is_proved || depth_ > 0));
        in_strips(loop, 1, inner ? inner->end - inner->begin : builder_.index(1024), out,
                  [&](Expr begin, Expr end, Block& strip) {
                      Stmt part = loop;
                      part.begin = begin;
                      part.end = end;
                      serial(part, strip);
                  });
        owns_pixels_ = outer;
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
        const std::optional<std::vector<ir::Write>> writes = as_single_store(loop.body, owns_pixels_);
        if (!writes || has_callbacks(loop.body)) return false;
        Block body;
        bool is_stale = true;
        refresh(body, is_stale);
        append_store(body, flatten(*writes));
        append_loop(out, Stmt::Vector, loop.variable, loop.begin, loop.end, std::move(body));
        return true;
    }

    bool running_sums(const Stmt& loop, Block& out) {
        std::optional<Block> sums = as_running_sums(loop, owns_pixels_);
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
        Stmt inside = middle_of(loop);
        const Expr first = inside.begin, last = inside.end;
        plain_part(loop, loop.begin, first, out);
        if (!(independence_of(inside).is_proved ? vector(inside, out) : running_sums(inside, out))) {
            // What is carried into the first iteration is only there to be read if there is one.
            Block before = block(carry_last_stores(inside.body, loop.variable, first));
            plain(loop.variable, first, last, inside.body, before);
            append_if(out, less(first, last), std::move(before));
        }
        plain_part(loop, last, loop.end, out);
    }

    void plain_part(const Stmt& loop, Expr begin, Expr end, Block& out) {
        if (begin != end) plain(loop.variable, begin, end, loop.body, out);
    }

    Context& context_;
    ir::Builder& builder_;
    std::vector<int> targets_;
    int depth_ = 0;
    // False inside a loop that threads share on the user's word alone.
    bool owns_pixels_ = true;
};

}  // namespace

Block lower_procedure(Context& context, const ir::Stage& stage) {
    Block body = stage.body;
    use_loop_bounds(body);
    ProcedureBuilder builder(context, stage);
    std::optional<Block> grids = context.pipeline.is_on_device ? builder.shared(body, Stmt::Blocks) : std::nullopt;
    return grids ? std::move(*grids) : builder.block(body);
}

}  // namespace mh::lower
