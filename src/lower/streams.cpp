#include "lower/streams.hpp"

#include "autoschedule/cost.hpp"
#include "ir/index.hpp"
#include "lower/storage.hpp"
#include "support/bits.hpp"

namespace mh::lower {
namespace {

using ir::Block;
using ir::Expr;
using ir::Stmt;

constexpr size_t kMostStreams = 8, kMostCompared = 64;
// With more bytes than this from one step to the next, a loop is not going along a row.
constexpr int64_t kLongestStep = 32;
constexpr int64_t kShortestRow = 128, kMostGroupRows = 64;
// A lone loop with fewer operations than this runs far enough ahead by itself.
constexpr int64_t kLeastOperations = 8;

// An address need not be valid to be prefetched.
class WithoutBorders : public ir::Rewriter {
public:
    WithoutBorders(Expr x, Expr y) {
        replace(x, x);
        replace(y, y);
    }

private:
    Expr rebuild(Expr old, ir::Exprs args) override {
        if (old->op == Op::Wrap) return args[0];
        const bool clamps = old->op == Op::Min || old->op == Op::Max;
        if (clamps && (args[0]->variables == 0 || args[1]->variables == 0))
            return args[args[0]->variables == 0 ? 1 : 0];
        return Rewriter::rebuild(old, args);
    }
};

// A vector loop, and the variable of the serial loop around it.
struct Row {
    Stmt* loop;
    Expr y;
    // It takes `density` steps for each unit of `width`.
    Expr width;
    int64_t density = 1, work = 0, operations = 0, fetched = 0;
    Block before = {};
};

struct Stream {
    Expr address, is_bypassed;
};

// The addresses that a row will touch in the next iteration of `y`, and does not touch in this one.
// It leaves out the buffers that another loop has `fetched`, and adds those that it reads.
std::vector<Stream> coming_addresses(const Row& row, const std::vector<ir::BufferInfo>& buffers,
                                     std::vector<int64_t>& fetched) {
    const auto others = static_cast<ptrdiff_t>(fetched.size());
    WithoutBorders plain(row.loop->variable, row.y);
    ir::Dependence moves(row.loop->variable);
    // Running sums have no value outside their lanes.
    ir::Dependence is_summed;
    for (const Stmt& stmt : row.loop->body) {
        if (stmt.kind == Stmt::Let && stmt.value && stmt.value->op == Op::Var) is_summed.add(stmt.variable);
    }
    std::vector<Stream> touched, coming;
    const auto is_new = [&](Expr address) {
        return std::none_of(touched.begin(), touched.end(), [&](const Stream& known) {
            return (known.address - address)->range.magnitude() <= kLongestStep;
        });
    };
    const auto add = [&](int64_t buffer, Expr base, Expr offset, Type type) {
        if (!buffers[buffer].is_whole || offset->reads_memory || !moves(offset) || is_summed(offset)) return false;
        if (touched.size() == kMostCompared) return false;
        // Taps along the row are one stream.
        const Expr address = base + (plain(offset) - constant_part(plain(offset))) * type.bytes();
        return is_new(address) && (touched.push_back({address, buffers[buffer].streams}), true);
    };
    IdSet seen;
    for (const ir::Write& write : row.loop->body.back().writes) {
        visit(write.value, seen, [&](Expr e) {
            if (e->op == Op::Load && std::count(fetched.begin(), fetched.begin() + others, e->value) == 0 &&
                add(e->value, e[0], e[1], e->type))
                fetched.push_back(e->value);
            return e->reads_memory && e->op != Op::Loop;
        });
        add(write.buffer, write.base, write.offset, write.value->type);
    }
    ir::Rewriter next;
    next.replace(row.y, row.y + 1);
    for (auto [address, is_bypassed] : touched) {
        address = next(address) - constant_part(next(address));
        if (is_bypassed && is_const(is_bypassed, 1)) continue;
        if (coming.size() < kMostStreams && is_new(address)) coming.push_back({address, is_bypassed});
    }
    return coming;
}

// A loop that folds a group of rows goes down their columns, which no CPU foresees. So each step fetches its own place
// in the next group, unless the buffer is small enough to be in a cache.
void fetch_next_group(const Row& row, const std::vector<ir::BufferInfo>& buffers, int64_t cache_bytes) {
    std::vector<Expr> loops, loads;
    visit(roots_of(row.loop->body.back().writes), [&](Expr e) {
        if (e->op == Op::Loop) loops.push_back(e);
        if (e->op == Op::Load && buffers[e->value].is_whole && buffers[e->value].last && !e[1]->reads_memory)
            loads.push_back(e);
        return e->reads_memory;
    });
    if (loops.size() != 1 || loads.size() > kMostStreams) return;
    const ir::LoopView fold{loops[0]};
    const Expr x = row.loop->variable, counter = fold.counter();
    if (!is_const(fold.begin(), 0) || !is_const(fold.condition(), 1) || fold.end()->range.hi > kMostGroupRows) return;
    WithoutBorders plain(x, row.y);
    std::vector<Expr> known;
    for (const Expr load : loads) {
        const Expr address = load[0] + (plain(load[1]) - constant_part(plain(load[1]))) * load->type.bytes();
        const Expr first = substitute(address, counter, like(counter, 0));
        const Expr stride = substitute(address, counter, like(counter, 1)) - first;
        const Expr next = substitute(first, row.y, row.y + 1);
        if (is_const(stride) || depends_on(stride, x) ||
            next - first != stride * static_cast<int64_t>(fold.end()->range.hi) ||
            std::abs(ir::Linear(next).weight_of(x)) > kLongestStep || std::count(known.begin(), known.end(), next) > 0)
            continue;
        known.push_back(next);
        Stmt& prefetch = *row.loop->body.emplace(row.loop->body.begin(), Stmt::Prefetch, Expr(), next);
        prefetch.begin = less(buffers[load->value].last, cache_bytes / 2 / load->type.bytes());
        prefetch.end = stride;
    }
}

bool is_row(const Stmt& stmt) {
    return stmt.kind == Stmt::Vector && !stmt.facts.is_margin &&
           (stmt.facts.most == 0 || stmt.facts.most >= kShortestRow);
}

Row describe(Stmt& loop, Expr y) {
    Row row{&loop, y, loop.end - loop.begin};
    const ir::Linear extent(row.width);
    if (extent.terms.size() == 1 && extent.terms[0].weight > 0)
        std::tie(row.width, row.density) = std::pair(extent.terms[0].atom, extent.terms[0].weight);
    IdSet seen;
    for (const ir::Write& write : loop.body.back().writes) {
        visit(write.value, seen, [&](Expr e) {
            if ((e->variables & loop.variable->variables) == 0) return false;
            row.work += autoschedule::cost_of(e);
            row.operations += autoschedule::cost_of(e) > 0 ? 1 : 0;
            return true;
        });
    }
    return row;
}

class Prefetcher {
public:
    Prefetcher(const std::vector<ir::BufferInfo>& buffers, int64_t cache_bytes)
        : buffers_(buffers), cache_bytes_(cache_bytes) {}

    // `y` is null outside any serial loop.
    void run(Block& block, Expr y) {
        for (size_t i = 0; i < block.size(); ++i) {
            Stmt& stmt = block[i];
            if (stmt.kind == Stmt::Vector || stmt.is_brief || stmt.body.empty()) {
                if (stmt.is_brief) run(stmt.body, stmt.kind == Stmt::Serial ? stmt.variable : y);
                continue;
            }
            const bool is_loop = stmt.kind == Stmt::Serial;
            const Expr inner = stmt.kind == Stmt::If ? y : is_loop ? stmt.variable : Expr();
            const size_t known = fetched_.size();
            run(stmt.body, inner);
            if (!inner) continue;
            Block cursors = share_out(stmt.body, inner, is_loop);
            block.insert(block.begin() + static_cast<ptrdiff_t>(i), cursors.begin(), cursors.end());
            i += cursors.size();
            if (!is_loop || !y) fetched_.resize(known);
        }
    }

private:
    static void gather(Block& block, Expr y, std::vector<Row>& rows) {
        for (Stmt& stmt : block) {
            if (is_row(stmt)) rows.push_back(describe(stmt, y));
            if (stmt.is_brief) gather(stmt.body, stmt.kind == Stmt::Serial ? stmt.variable : y, rows);
        }
    }

    static void insert_before(Block& block, Row*& row) {
        for (auto stmt = block.begin(); stmt != block.end(); ++stmt) {
            if (stmt->is_brief) insert_before(stmt->body, row);
            if (!is_row(*stmt)) continue;
            const Block& before = row++->before;
            stmt = block.insert(stmt, before.begin(), before.end()) + static_cast<ptrdiff_t>(before.size());
        }
    }

    // Gives the declarations of the variables that tell other loops where a row starts.
    Block share_out(Block& body, Expr y, bool may_share) {
        std::vector<Row> rows;
        gather(body, y, rows);
        Block cursors;
        for (Row& row : rows) {
            row.loop->facts.row = row.y;
            if (cache_bytes_ >= 0) fetch_next_group(row, buffers_, cache_bytes_);
            if (rows.size() == 1 && row.operations < kLeastOperations) break;
            for (const Stream& stream : coming_addresses(row, buffers_, fetched_))
                share(stream, row, may_share ? &rows : nullptr, cursors);
        }
        Row* first = rows.data();
        insert_before(body, first);
        return cursors;
    }

    static void fetch(Row& row, const Stream& stream) {
        row.loop->body.emplace(row.loop->body.begin(), Stmt::Prefetch, Expr(), stream.address)->begin =
            stream.is_bypassed;
    }

    static void share(const Stream& stream, Row& owner, std::vector<Row>* rows, Block& cursors) {
        const Expr x = owner.loop->variable, address = stream.address;
        const int64_t step = ir::Linear(address).weight_of(x);
        const Expr start = address - (x - owner.loop->begin) * step;
        if (std::abs(step) > kLongestStep) return;
        if (!rows || rows->size() == 1 || step <= 0 || depends_on(start, x)) return fetch(owner, stream);

        // A byte for each step goes to whichever loop has the most work to hide it behind.
        std::vector<int64_t> shares(rows->size());
        for (int64_t left = step * owner.density; left > 0;) {
            Row* best = &owner;
            for (Row& row : *rows) {
                if (row.width == owner.width && row.density <= left &&
                    row.work * (2 * best->fetched + 1) > best->work * (2 * row.fetched + 1))
                    best = &row;
            }
            ++best->fetched;
            ++shares[best - rows->data()];
            left -= best->density;
        }
        ir::Builder& builder = *x->builder;
        const Expr cursor =
            cursors.emplace_back(Stmt::Declare, address_variable(builder, "next row"), builder.index(0)).variable;
        owner.before.emplace_back(Stmt::Assign, cursor, start);
        Expr done = builder.index(0);
        // The loops before the owner get their turn only after those behind it.
        for (size_t i = 0, at = &owner - rows->data(); i < shares.size(); ++i, at = (at + 1) % shares.size()) {
            Row& row = (*rows)[at];
            if (shares[at] == 0) continue;
            const Expr first = row.before.emplace_back(Stmt::Let, address_variable(builder, "row"), cursor).variable;
            fetch(row, {first + done + (row.loop->variable - row.loop->begin) * shares[at], stream.is_bypassed});
            done = done + (row.loop->end - row.loop->begin) * shares[at];
        }
    }

    const std::vector<ir::BufferInfo>& buffers_;
    const int64_t cache_bytes_;
    std::vector<int64_t> fetched_;
};

}  // namespace

void prefetch_streams(ir::LoopNest& nest, int64_t cache_bytes) {
    Prefetcher(nest.buffers, cache_bytes).run(nest.body, {});
}

void bypass_caches(ir::LoopNest& nest, const ir::Pipeline& pipeline, const Plan& plan, const ir::Arguments& arguments,
                   int64_t cache_bytes) {
    ir::Linear total;
    for (int argument = 0; argument < arguments.size(); ++argument) {
        if (!arguments[argument].is_buffer) continue;
        Expr size = arguments.builder().index(arguments[argument].type.bytes());
        for (int d = 0; d < arguments[argument].dimensions; ++d)
            size = min(size, INT32_MAX) * arguments.field(argument, d, graph::Field::Extent);
        total.add(min(size, INT32_MAX), 1);
    }
    const Expr bytes = total.build(arguments.builder());
    for (size_t f = 0; f < plan.functions.size(); ++f) {
        const ir::Function& function = pipeline.functions[f];
        if (function.output < 0 || function.stages.size() > 1 || !plan.functions[f].consumers.empty()) continue;
        for (size_t i = 0; i < function.ranges.size(); ++i) {
            const int argument = arguments.index_of(*pipeline.source.outputs[function.output].buffers[i]);
            // Only whole, aligned vectors can go that way, and the other rows would lose their prefetches.
            Expr misalignment = arguments.address(argument);
            for (const Expr stride : argument_layout(arguments, argument).strides) {
                if (!is_const(stride)) misalignment = misalignment | stride * arguments[argument].type.bytes();
            }
            const Expr streams = cache_bytes < 0
                                     ? arguments.builder().constant(Bool(), 1)
                                     : less(cache_bytes / 2, bytes) & equal(misalignment & (kCacheLine - 1), 0);
            if (!is_const(streams, 0)) nest.buffers[function.first_buffer + i].streams = streams;
        }
    }
}

}  // namespace mh::lower
