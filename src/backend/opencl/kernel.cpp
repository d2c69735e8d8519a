// The outermost loops over blocks become the grid. Inside, all threads go through the statements together: they share
// out each nest of loops over threads, leave any other store to the first, and meet at a barrier after either.
#include "backend/opencl/kernel.hpp"

#include "arith/guards.hpp"
#include "backend/c/printer.hpp"
#include "backend/opencl/chunks.hpp"
#include "ir/combine.hpp"
#include "ir/index.hpp"
#include "ir/traverse.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::backend::opencl {
namespace {

using c::name_of;
using ir::Block;
using ir::Expr;
using ir::Stmt;

// A nest of more threads than the most is left to the usual number, each of which takes several turns.
constexpr int kUsualThreads = 256, kMostThreads = 1024;
constexpr const char* kBarrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";

bool is_uniform(Expr e) { return e->variables == 0 && !e->reads_memory; }

// Loops of one kind that lie directly in each other, with the conditions between them.
struct Nest {
    std::vector<const Stmt*> loops;
    std::vector<Expr> conditions;

    explicit Nest(const Stmt& outer) : loops{&outer} {
        ir::Dependence moves(outer.variable);
        std::vector<Expr> passed;
        for (const Stmt* inner = &outer; inner->body.size() == 1;) {
            inner = inner->body.data();
            if (inner->kind == Stmt::If && !inner->value->reads_memory) {
                passed.push_back(inner->value);
                continue;
            }
            const auto is_fixed = [&](Expr e) { return !e->reads_memory && !moves(e); };
            if (inner->share != outer.share || !is_fixed(inner->begin) || !is_fixed(inner->end)) break;
            loops.push_back(inner);
            moves.add(inner->variable);
            conditions = passed;
        }
    }

    const Block& body() const { return loops.back()->body; }
};

// How many threads a loop is given: a constant wherever its length has a small bound.
Expr places_of(const Stmt& loop) {
    const Expr extent = max(loop.end - loop.begin, 1);
    const ir::Wide most = ir::window_bound(extent);
    return most <= kMostThreads ? like(extent, static_cast<int64_t>(most)) : extent;
}

Expr places_of(const Nest& nest) {
    Expr places = like(nest.loops[0]->begin, 1);
    for (const Stmt* loop : nest.loops) places = places * places_of(*loop);
    return places;
}

class KernelPrinter final : c::Printer {
public:
    KernelPrinter(const std::vector<ir::BufferInfo>& buffers, ir::Builder& builder, const Limits& limits)
        : Printer(limits.wide_offsets), buffers_(buffers), builder_(builder), limits_(limits) {}

    Kernel print(const Stmt& stmt, size_t number) {
        kernel_.columns = kernel_.rows = builder_.index(1);
        count_threads(stmt);
        const bool has_grid = stmt.share == Stmt::Blocks;
        if (has_grid) open_grid(Nest(stmt));
        together(has_grid ? Nest(stmt).body() : Block{stmt}, false);

        const size_t count = 1 + kernel_.addresses.size() + kernel_.words.size();
        kernel_.has_words_in_memory =
            static_cast<int64_t>(8 * (count + kernel_.addresses.size())) > limits_.parameter_bytes;
        std::string& source = kernel_.source;
        source = concat("\ntypedef struct { i64 at[", 1 + kernel_.addresses.size(), "]");
        source +=
            concat(kernel_.words.empty() ? "" : concat(", w[", kernel_.words.size(), "]"), "; } Words", number, ";\n");
        source +=
            concat("kernel __attribute__((reqd_work_group_size(", kernel_.threads, ", 1, 1))) void k", number, "(");
        for (size_t i = 0; i < kernel_.addresses.size(); ++i) source += concat("global u8* m", i, ", ");
        source += kernel_.has_words_in_memory
                      ? concat("global const Words", number, "* words) {\n  const Words", number, " p = *words;\n")
                      : concat("const Words", number, " p) {\n");
        if (kernel_.local_bytes > 0)
            source += concat("  local u8 shared[", kernel_.local_bytes, "] __attribute__((aligned(16)));\n");
        source += concat(head_, "  const i32 thread = get_local_id(0);\n", text, "}\n");
        kernel_.uses_doubles = uses_doubles;
        return kernel_;
    }

private:
    enum Space : uint8_t { Global, Local, Private };
    struct Taken {
        Expr base;
        int64_t start, end;
    };
    // What the threads of a nest each gather for one place in memory.
    struct Total {
        Op op;
        ir::Write write;
    };

    bool is_given(Expr e) const override { return is_uniform(e); }

    std::string given(Expr e) override {
        if (!places_.find(e->id)) {
            places_[e->id] = kernel_.words.size();
            kernel_.words.push_back(e);
        }
        const std::string word = concat("p.w[", places_[e->id], "]");
        if (!e->type.is_float()) return concat("(", name_of(c::held_type(e)), ")", word);
        return concat(e->type.bits() == 32 ? "as_float((u32)" : "as_double(", word, ")");
    }

    Space space_of(Expr base) const { return spaces_.find(base->id) ? *spaces_.find(base->id) : Global; }

    std::string pointer_to(Expr base, const std::string& type) const {
        constexpr const char* kSpaces[] = {"(global ", "(local ", "(private "};
        return concat(kSpaces[space_of(base)], type, "*)");
    }

    std::string pointer(Expr base, Type type) override {
        std::vector<Expr>& addresses = kernel_.addresses;
        if (base->op != Op::Var && std::count(addresses.begin(), addresses.end(), base) == 0) {
            head_ += concat("  global u8* const b", base->id, " = m", addresses.size(), " + p.at[",
                            addresses.size() + 1, "];\n");
            addresses.push_back(base);
        }
        return concat("(", pointer_to(base, name_of(type.is_bool() ? UInt(8) : type)), "b", base->id, ")");
    }

    // Local buffers take the first gap among those that are still in use, since more blocks then run at once.
    int64_t place_in_local(Expr base, int64_t bytes) {
        int64_t start = 0;
        auto next = in_local_.begin();
        for (; next != in_local_.end() && next->start < start + bytes; ++next) start = next->end;
        in_local_.insert(next, {base, start, start + bytes});
        kernel_.local_bytes = std::max(kernel_.local_bytes, start + bytes);
        return start;
    }

    void reserve(const Stmt& stmt, Space space) {
        spaces_[stmt.variable->id] = space;
        const int64_t bytes = ceil_div(stmt.value->value, 16) * 16;
        line(space == Private ? concat("u8 b", stmt.variable->id, "[", bytes, "] __attribute__((aligned(16)));")
                              : concat("local u8* const b", stmt.variable->id, " = shared + ",
                                       place_in_local(stmt.variable, bytes), ";"));
    }

    // Gives up the local buffers of a block that nothing from `next` on uses.
    void release(const Block& body, Block::const_iterator next) {
        const Block rest(next, body.end());
        for (auto stmt = body.begin(); stmt != next; ++stmt) {
            if (stmt->kind != Stmt::Reserve) continue;
            ir::Dependence uses(stmt->variable);
            bool is_used = false;
            for_each_expr(rest, [&](Expr e) { is_used |= uses(e); });
            const auto is_own = [&](const Taken& local) { return local.base == stmt->variable; };
            if (!is_used) in_local_.erase(std::remove_if(in_local_.begin(), in_local_.end(), is_own), in_local_.end());
        }
    }

    // The last nest is that of the stage itself, whose producers make do with its threads, unless one has long sums.
    void count_threads(const Stmt& stmt) {
        if (stmt.share != Stmt::Threads) {
            for (const Stmt& inner : stmt.body) count_threads(inner);
            return;
        }
        const Expr places = places_of(Nest(stmt));
        if (is_const(places, 1) || has_sums_) return;
        for_each_expr(stmt.body,
                      [&](Expr root) { ir::visit({root}, [&](Expr e) { return !(has_sums_ |= e->op == Op::Loop); }); });
        const bool is_exact = is_const(places) && places->value <= kMostThreads;
        kernel_.threads = std::min(static_cast<int>(is_exact ? places->value : kUsualThreads), limits_.threads);
    }

    // Gives each loop's variable its part of `place`, the innermost first.
    void bind_places(const Nest& nest, size_t count, const std::string& place, Expr (*places)(const Stmt&), Type type) {
        line(concat(name_of(type), " rest = ", place, ";"));
        for (size_t i = count; i-- > 0;) {
            const Stmt& loop = *nest.loops[i];
            const std::string size = i == 0 ? "" : value(places(loop), type);
            line(concat("const ", name_of(type), " s", loop.variable->value, " = rest", i == 0 ? "" : " % " + size,
                        ";"));
            if (i > 0) line(concat("rest /= ", size, ";"));
        }
    }

    void declare_variables(const Nest& nest) {
        for (const Stmt* loop : nest.loops) {
            const Type bits = UInt(c::held_type(loop->variable).bits());
            const std::string begin = value(loop->begin, bits);
            line("const " + declaration(loop->variable, concat(begin, " + s", loop->variable->value)));
        }
    }

    void open_grid(const Nest& nest) {
        const auto extent_of = [](const Stmt& loop) { return max(loop.end - loop.begin, 0); };
        kernel_.columns = extent_of(*nest.loops.back());
        for (size_t i = 0; i + 1 < nest.loops.size(); ++i) kernel_.rows = kernel_.rows * extent_of(*nest.loops[i]);
        bind_places(nest, nest.loops.size() - 1, "get_group_id(1) + p.at[0]", extent_of, UInt(32));
        line(concat("const u32 s", nest.loops.back()->variable->value, " = get_group_id(0);"));
        declare_variables(nest);
        for (const Expr condition : nest.conditions) line(concat("if (!", value(condition), ") return;"));
    }

    // What all threads go through. `goes_on` tells whether anything may come after it.
    void together(const Block& body, bool goes_on) {
        for (auto stmt = body.begin(); stmt != body.end(); ++stmt) {
            const auto stores = [](const Stmt& later) { return has_store(later); };
            const bool is_followed = goes_on || std::any_of(stmt + 1, body.end(), stores);
            if (stmt->kind == Stmt::Reserve) {
                release(body, stmt);
                reserve(*stmt, Local);
            } else if (stmt->share == Stmt::Threads) {
                share_out(Nest(*stmt));
                if (is_followed) line(kBarrier);
            } else if (has_share(*stmt, Stmt::Threads)) {
                shared_body_ = {&stmt->body, is_followed || stmt->kind != Stmt::If};
                Printer::statement(*stmt);
            } else if (has_store(*stmt) && kernel_.threads > 1) {
                open("if (thread == 0)");
                statement(*stmt);
                close();
                if (is_followed) line(kBarrier);
            } else {
                statement(*stmt);
            }
        }
    }

    void block(const Block& body) override {
        shared_body_.first == &body ? together(body, shared_body_.second) : Printer::block(body);
    }

    void statement(const Stmt& stmt) override {
        stmt.kind == Stmt::Reserve ? reserve(stmt, is_in_thread_ ? Private : Local) : Printer::statement(stmt);
    }

    void share_out(const Nest& nest) {
        ir::Dependence moves;
        for (const Stmt* loop : nest.loops) moves.add(loop->variable);
        find_totals(nest.body(), moves);
        open("");
        for (size_t i = 0; i < totals_.size(); ++i) {
            const Type type = totals_[i].write.value->type;
            line(concat(name_of(type), " total", i, " = ", value(ir::identity_of(totals_[i].op, type, builder_)), ";"));
        }
        const Expr places = places_of(nest);
        const Type type = UInt(limits_.wide_offsets ? 64 : 32);
        std::string inside;
        for (const Stmt* loop : nest.loops) {
            const Expr extent = max(loop->end - loop->begin, 0);
            if (extent != places_of(*loop))
                inside += concat("s", loop->variable->value, " < ", value(extent, type), " && ");
            value(loop->begin);
        }
        const std::string count = value(places, type);
        open(is_const(places, kernel_.threads) ? ""
                                               : concat("for (", name_of(type), " turn = thread; turn < ", count,
                                                        "; turn += ", kernel_.threads, ")"));
        bind_places(nest, nest.loops.size(), is_const(places, kernel_.threads) ? "thread" : "turn", places_of, type);
        open(concat("if (", inside, "true)"));
        declare_variables(nest);
        for (const Expr condition : nest.conditions) open(concat("if (", value(condition), ")"));
        is_in_thread_ = true;
        Printer::block(nest.body());
        is_in_thread_ = false;
        for (size_t i = 0; i < nest.conditions.size() + 2; ++i) close();
        for (size_t i = 0; i < totals_.size(); ++i) add_up(totals_[i], concat("total", i));
        totals_.clear();
        close();
    }

    void find_totals(const Block& body, ir::Dependence& moves) {
        for (const Stmt& stmt : body) {
            if (stmt.variable && stmt.kind != Stmt::Let) moves.add(stmt.variable);
            find_totals(stmt.body, moves);
            for (const ir::Write& write : stmt.writes) {
                const bool stays = !write.offset->reads_memory && !moves(write.offset) && !moves(write.base);
                if (stmt.combines != Op::Const && stays && total_for(write) < 0)
                    totals_.push_back({stmt.combines, write});
            }
        }
    }

    int total_for(const ir::Write& write) const {
        for (size_t i = 0; i < totals_.size(); ++i) {
            if (totals_[i].write.base == write.base && totals_[i].write.offset == write.offset)
                return static_cast<int>(i);
        }
        return -1;
    }

    static std::string combined(Op op, Type type, const std::string& a, const std::string& b) {
        if (op == Op::Min || op == Op::Max) return concat(mh::name_of(op), "(", a, ", (", name_of(type), ")", b, ")");
        const std::string bits = name_of(UInt(std::max(type.bits(), 32)));
        return concat("(", bits, ")", a, " ", mh::name_of(op), " (", bits, ")", b);
    }

    void combine_into(Op op, const ir::Write& write, const std::string& term) {
        constexpr std::pair<Op, const char*> kNames[] = {{Op::Add, "add"}, {Op::Min, "min"}, {Op::Max, "max"},
                                                         {Op::And, "and"}, {Op::Or, "or"},   {Op::Xor, "xor"}};
        const Type type = write.value->type;
        const std::string place = element(write.base, write.offset, type);
        if (type.bits() != 32 || space_of(write.base) == Private)
            return line(concat(place, " = ", combined(op, type, place, term), ";"));
        for (const auto& [known, name] : kNames) {
            if (known == op) line(concat("atomic_", name, "(&", place, ", (", name_of(type), ")", term, ");"));
        }
    }

    // A tree, in which half of the threads take over the others' totals at each step.
    void add_up(const Total& total, const std::string& own) {
        const Type type = total.write.value->type;
        const int64_t start = place_in_local({}, ceil_div(int64_t{type.bytes()} * kernel_.threads, 16) * 16);
        const std::string tree = concat("((local ", name_of(type), "*)(shared + ", start, "))"),
                          mine = tree + "[thread]";
        line(concat(mine, " = ", own, ";"));
        open(concat("for (i32 step = ", next_power_of_two(kernel_.threads) / 2, "; step > 0; step /= 2)"));
        line(kBarrier);
        line(concat("if (thread < step && thread + step < ", kernel_.threads, ") ", mine, " = ",
                    combined(total.op, type, mine, tree + "[thread + step]"), ";"));
        close();
        open("if (thread == 0)");
        combine_into(total.op, total.write, mine);
        close();
    }

    Access access_to(int64_t buffer, Expr base, Expr offset, Expr value) const {
        return {base, offset, value, space_of(base) == Local || buffers_[buffer].has_slack};
    }

    static std::string vector_type(const Chunk& chunk) {
        constexpr const char* kIntegers[] = {"char", "short", "int", "long"};
        const Type type = chunk.type;
        const char* element = !type.is_float()    ? kIntegers[floor_log2(type.bytes())]
                              : type.bits() == 32 ? "float"
                                                  : "double";
        return concat(type.is_uint() ? "u" : "", element, chunk.values.size());
    }

    // One test serves all the chunks, so that their accesses are on their way together.
    void move_chunks(const std::vector<Chunk>& chunks, const std::vector<std::string>& names, bool are_writes) {
        std::string misaligned;
        std::vector<std::string> wide, narrow;
        for (size_t i = 0; i < chunks.size(); ++i) {
            const Chunk& chunk = chunks[i];
            const std::string address = "&" + element(chunk.base, chunk.offset, chunk.type);
            const std::string whole = concat("*", pointer_to(chunk.base, vector_type(chunk)), address);
            const size_t lanes = chunk.values.size();
            const std::string moved =
                are_writes ? concat(whole, " = ", names[i], ";") : concat(names[i], " = ", whole, ";");
            if (chunk.is_aligned) {
                line(moved);
                continue;
            }
            wide.push_back(moved);
            narrow.push_back(are_writes ? concat("vstore", lanes, "(", names[i], ", 0, ", address, ");")
                                        : concat(names[i], " = vload", lanes, "(0, ", address, ");"));
            const auto is_beside = [&](const Chunk& other) {
                return !other.is_aligned && other.base == chunk.base && is_const(other.offset - chunk.offset);
            };
            // The widest of a group comes first.
            if (std::none_of(chunks.begin(), chunks.begin() + static_cast<ptrdiff_t>(i), is_beside))
                misaligned += concat(misaligned.empty() ? "" : " | ", "((u32)(size_t)", address, " & ",
                                     lanes * chunk.type.bytes() - 1, ")");
        }
        for (const std::vector<std::string>* lines : {&wide, &narrow}) {
            if (lines->empty()) return;
            open(lines == &wide ? concat("if ((", misaligned, ") == 0)") : "else");
            for (const std::string& each : *lines) line(each);
            close();
        }
    }

    void load_chunks(const std::vector<ir::Write>& writes) {
        std::vector<Access> loads;
        IdSet seen;
        for (const ir::Write& write : writes) {
            visit(write.value, seen, [&](Expr e) {
                if (e->op == Op::Load && !is_printed(e) && !e[1]->reads_memory && space_of(e[0]) != Private)
                    loads.push_back(access_to(e->value, e[0], e[1], e));
                return e->reads_memory && e->op != Op::Result && !is_printed(e);
            });
        }
        const std::vector<Chunk> chunks = find_chunks(loads, false);
        std::vector<std::string> names;
        for (const Chunk& chunk : chunks)
            line(concat(vector_type(chunk), " ", names.emplace_back(concat("c", ++chunk_count_)), ";"));
        move_chunks(chunks, names, false);
        for (size_t i = 0; i < chunks.size(); ++i) {
            for (size_t lane = 0; lane < chunks[i].values.size(); ++lane) {
                if (const Expr load = chunks[i].values[lane]) define(load, names[i] + ".s" + "0123456789abcdef"[lane]);
            }
        }
    }

    void store(const Stmt& stmt) override {
        if (stmt.writes.empty()) return;
        Stmt rest = stmt;
        arith::add_guards(rest.writes, {});
        load_chunks(rest.writes);
        std::vector<Access> accesses;
        for (const ir::Write& write : rest.writes) {
            value(write.value);
            element(write.base, write.offset, write.value->type);
            accesses.push_back(access_to(write.buffer, write.base, write.offset, write.value));
        }
        for (size_t i = 0; stmt.combines != Op::Const && i < rest.writes.size(); ++i) {
            const std::string term = value(rest.writes[i].value), total = concat("total", total_for(stmt.writes[i]));
            if (total_for(stmt.writes[i]) < 0) {
                combine_into(stmt.combines, rest.writes[i], term);
            } else {
                line(concat(total, " = ", combined(stmt.combines, rest.writes[i].value->type, total, term), ";"));
            }
        }
        if (stmt.combines != Op::Const) return;
        const bool is_private = space_of(rest.writes[0].base) == Private;
        const std::vector<Chunk> chunks = is_private ? std::vector<Chunk>() : find_chunks(accesses, true);
        std::vector<std::string> vectors;
        for (const Chunk& chunk : chunks) {
            std::string& vector = vectors.emplace_back();
            const Type type = chunk.type.is_bool() ? UInt(8) : chunk.type;
            for (const Expr each : chunk.values) vector += concat(vector.empty() ? "" : ", ", value(each, type));
            vector = concat("(", vector_type(chunk), ")(", vector, ")");
        }
        move_chunks(chunks, vectors, true);
        rest.writes.clear();
        for (const Access& access : accesses) rest.writes.push_back({0, access.base, access.offset, access.value});
        Printer::store(rest);
    }

    const std::vector<ir::BufferInfo>& buffers_;
    ir::Builder& builder_;
    const Limits& limits_;
    Kernel kernel_;
    /// The declarations that come first.
    std::string head_;
    IdMap<size_t> places_;
    IdMap<Space> spaces_;
    std::vector<Total> totals_;
    /// In the order of their places.
    std::vector<Taken> in_local_;
    /// The body that is about to be printed, if all threads go through it; and whether anything follows it.
    std::pair<const Block*, bool> shared_body_;
    bool is_in_thread_ = false, has_sums_ = false;
    int chunk_count_ = 0;
};

}  // namespace

const char* const kPrelude = R"(#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#endif
typedef char i8; typedef uchar u8; typedef short i16; typedef ushort u16; typedef int i32; typedef uint u32;
typedef long i64; typedef ulong u64; typedef float f32;
)";

Kernel print_kernel(const Stmt& stmt, size_t number, const std::vector<ir::BufferInfo>& buffers, ir::Builder& builder,
                    const Limits& limits) {
    return KernelPrinter(buffers, builder, limits).print(stmt, number);
}

}  // namespace mh::backend::opencl
