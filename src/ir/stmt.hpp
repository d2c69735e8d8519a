// The loop nest: what lowering builds and every back end reads.
#pragma once

#include <string>

#include "ir/node.hpp"

namespace mh::ir {

/// One element stored, addressed as by Op::Load. Until storage is laid out, `offset` is its Op::Call and there is no
/// base.
struct Write {
    int buffer;
    Expr base, offset, value;
};

/// The offsets and the values.
std::vector<Expr> roots_of(const std::vector<Write>& writes);

template <typename Rewrite>
void rewrite(std::vector<Write>& writes, Rewrite&& rewrite_one) {
    for (Write& write : writes) write = {write.buffer, write.base, rewrite_one(write.offset), rewrite_one(write.value)};
}

/// What is known of a vector loop. Its body is Prefetches, Lets of tokens, running sums, and last one Store. A running
/// sum is a Let of a declared variable and an Assign of that plus a term; but for those, the iterations are
/// independent. A Prefetch with an `end` is made at each step of the Store's innermost Op::Loop, so many bytes further
/// on. It takes all those bytes if they are a constant, and otherwise those of the vector's lanes.
struct VectorFacts {
    /// The lanes that the schedule asked for, or 0. Lanes are not observable, so this is advice.
    int lanes = 0;
    /// A bound on the number of iterations, or 0.
    int64_t most = 0;
    /// Running an iteration twice does no harm.
    bool repeatable = false;
    /// This many iterations past the end would only write padding.
    int padding = 0;
    /// The variable of the loop over rows around it, if rows are to be prefetched.
    Expr row = {};
    /// It covers what lies beside an image, which is seldom as long as a whole vector.
    bool is_margin = false;
};

struct Stmt;
using Block = std::vector<Stmt>;

struct Stmt {
    enum Kind : uint8_t {
        Serial,    // `body` for `variable` in [begin, end)
        Parallel,  // likewise
        Vector,    // likewise
        If,        // `body` if `value`
        Let,       // `variable` is `value` as of now, for the rest of the block
        Declare,   // likewise, but it may be assigned, and is only read as the whole value of a Let
        Assign,    // `value` to the declared `variable`
        Repeat,    // `body` until a Break
        Break,     // leaves the innermost Serial or Repeat
        Poll,      // ends the call if it has been stopped
        Store,     // `writes`, all evaluated before any is made; they are to different places
        Allocate,  // `variable` is the address of `value` bytes of scratch
        Reserve,   // likewise, of a constant size, until the end of the block
        Free,      // the scratch at `value`, unless that is 0
        Prefetch,  // the address `value`, which need not be valid; unless `begin` is set, and holds
        Fail,      // ends the call with the runtime::Status `value`
    };
    /// Who shares the iterations of a Serial loop on a device. That counts only for the outermost of each.
    enum Share : uint8_t { Nobody, Blocks, Threads };

    Kind kind;
    Share share = Nobody;
    /// On a device, a Store may combine its values with what is there, by an op of ir/combine.hpp, in any order.
    Op combines = Op::Const;
    Expr variable, value, begin, end;
    Block body;
    std::vector<Write> writes;
    VectorFacts facts;
    /// An If or a Serial loop that usually runs its body once, as those of a sliding window do.
    bool is_brief = false;

    explicit Stmt(Kind kind, Expr variable = {}, Expr value = {}) : kind(kind), variable(variable), value(value) {}
};

/// A buffer that comes within so many bytes of 2 GiB needs wide offsets.
constexpr int64_t kOffsetMargin = 1 << 20;

struct BufferInfo {
    std::string name;
    /// Scratch, which vector loops may read some way past.
    bool has_slack = false;
    /// It holds a whole image, which no near cache does.
    bool is_whole = true;
    /// For an argument: the offsets of the elements that lie lowest and highest in memory.
    Expr first = {}, last = {};
    /// Null, or whether its stores should go past the caches, which the call would overflow anyway.
    Expr streams = {};
};

struct LoopNest {
    Block body;
    std::vector<BufferInfo> buffers;
};

void append(Block& block, Block more);
/// Appends a loop, or nothing if it is certainly empty.
void append_loop(Block& block, Stmt::Kind kind, Expr variable, Expr begin, Expr end, Block body);
/// Appends an If, or what it folds to.
void append_if(Block& block, Expr condition, Block body);
void append_store(Block& block, std::vector<Write> writes);

bool has_store(const Stmt& stmt);
bool has_share(const Stmt& stmt, Stmt::Share share);

/// Whether a loop with this body may be left early.
bool has_break(const Block& body);

/// Calls `use` on each expression that a block evaluates.
template <typename Use>
void for_each_expr(const Block& block, const Use& use) {
    for (const Stmt& stmt : block) {
        for (Expr e : {stmt.value, stmt.begin, stmt.end}) {
            if (e) use(e);
        }
        for (const Write& write : stmt.writes) {
            if (write.base) use(write.base);
            use(write.offset);
            use(write.value);
        }
        for_each_expr(stmt.body, use);
    }
}

}  // namespace mh::ir
