#include "lower/panels.hpp"

#include "ir/index.hpp"
#include "ir/traverse.hpp"
#include "support/bits.hpp"

namespace mh::lower {
namespace {

using ir::Block;
using ir::Expr;
using ir::Stmt;

// A smaller buffer stays near the core.
constexpr int64_t kNearBytes = 256 << 10;
// How far ahead to fetch what is read only once.
constexpr int64_t kFarthest = 4096;
constexpr int64_t kLeastStepsToWait = 24;
constexpr int64_t kLongestLoop = 1 << 20, kMostBytesPerStep = 8 * kCacheLine;

// The bytes that the copies of a tile read of one buffer in all the steps of its sums.
struct Panel {
    Expr start;
    int64_t low, high, used;
};

class PanelFetcher {
public:
    explicit PanelFetcher(const std::vector<ir::BufferInfo>& buffers) : buffers_(buffers) {}

    void run(Block& block) {
        for (Stmt& stmt : block) {
            const bool is_loop = stmt.kind == Stmt::Serial || stmt.kind == Stmt::Parallel;
            if (is_loop) around_.push_back(&stmt);
            stmt.kind == Stmt::Vector ? tile(stmt) : run(stmt.body);
            if (is_loop) around_.pop_back();
        }
    }

private:
    bool is_large(int64_t buffer, Type type) const {
        const ir::BufferInfo& info = buffers_[buffer];
        return info.last && is_const(info.last) && info.last->value * type.bytes() > kNearBytes;
    }

    void tile(Stmt& loop) {
        if (loop.facts.most == 0 || loop.facts.most > loop.facts.lanes) return;
        std::vector<Expr> values, outside;
        for (const ir::Write& write : loop.body.back().writes) {
            values.push_back(write.value);
            if (is_large(write.buffer, write.value->type))
                outside.push_back(write.base + write.offset * write.value->type.bytes());
        }
        std::vector<Expr> sums, loads;
        visit(values, [&](Expr e) {
            if (e->op == Op::Loop) sums.push_back(e);
            if (e->op == Op::Load && is_large(e->value, e->type) && !e[1]->reads_memory) loads.push_back(e);
            return e->reads_memory;
        });
        // One nest of loops, each of a known length.
        int64_t steps = 1;
        ir::Dependence is_inside;
        for (size_t i = 0; i < sums.size(); ++i) {
            const ir::LoopView sum{sums[i]};
            const bool is_nested = i == 0 || ir::LoopView{sums[i - 1]}.next(0)->args.size() == 1;
            if (!is_nested || !is_const(sum.begin(), 0) || !is_const(sum.end()) || !is_const(sum.condition(), 1))
                return;
            if ((steps *= sum.end()->value) > kLongestLoop) return;
            is_inside.add(sum.counter());
        }
        if (sums.empty() || steps <= 0) return;

        std::vector<Panel> panels;
        for (const Expr load : loads) {
            const Expr address = load[0] + load[1] * load->type.bytes();
            is_inside(address) ? add_to(panels, address, load->type.bytes(), sums, loop) : outside.push_back(address);
        }
        for (const Panel& panel : panels) fetch_next(panel, steps, loop);
        // What is read and written after the sums has time to arrive.
        for (const Expr address : outside) {
            if (steps >= kLeastStepsToWait && ir::Linear(address).weight_of(loop.variable) <= 8)
                loop.body.emplace(loop.body.begin(), Stmt::Prefetch, Expr(), address);
        }
    }

    static void add_to(std::vector<Panel>& panels, Expr address, int64_t bytes, const std::vector<Expr>& sums,
                       const Stmt& loop) {
        const int64_t low = constant_part(address);
        Panel own{address - low, low, low + bytes, bytes};
        const auto cover = [&](Expr variable, Expr first, int64_t count) {
            const int64_t step = ir::Linear(own.start).weight_of(variable);
            own.start = own.start + (first - variable) * step;
            own.high += step * (count - 1);
            own.used *= step == 0 ? 1 : count;
            return step >= 0 && !depends_on(own.start, variable);
        };
        for (const Expr sum : sums) {
            if (!cover(ir::LoopView{sum}.counter(), like(address, 0), ir::LoopView{sum}.end()->value)) return;
        }
        if (!cover(loop.variable, loop.begin, loop.facts.most)) return;
        for (Panel& known : panels) {
            if (known.start != own.start) continue;
            known = {own.start, std::min(known.low, own.low), std::max(known.high, own.high), known.used + own.used};
            return;
        }
        panels.push_back(own);
    }

    void fetch_next(const Panel& panel, int64_t steps, Stmt& loop) const {
        const int64_t bytes = panel.high - panel.low;
        if (2 * panel.used < bytes) return;
        // How many tiles read the same panel, and which of them this is.
        int64_t tiles = 1;
        Expr done = like(panel.start, 0);
        auto outer = around_.rbegin();
        for (; outer != around_.rend() && !depends_on(panel.start, (*outer)->variable); ++outer) {
            const ir::Wide count = upper_bound((*outer)->end - (*outer)->begin);
            if (count * tiles > kLongestLoop || count < 1) return;
            done = done + ((*outer)->variable - (*outer)->begin) * tiles;
            tiles *= static_cast<int64_t>(count);
        }
        if (outer == around_.rend()) return;
        const int64_t each = ceil_div(bytes, tiles * steps);
        if (each > kMostBytesPerStep) return;
        const Expr next = tiles == 1 && bytes > kFarthest && panel.used == bytes && each >= 2 * kCacheLine
                              ? panel.start + kFarthest
                              : substitute(panel.start, (*outer)->variable, (*outer)->variable + 1);
        loop.body.emplace(loop.body.begin(), Stmt::Prefetch, Expr(), next + panel.low + done * (steps * each))->end =
            like(next, each);
    }

    const std::vector<ir::BufferInfo>& buffers_;
    std::vector<const Stmt*> around_;
};

}  // namespace

void prefetch_panels(ir::LoopNest& nest) { PanelFetcher(nest.buffers).run(nest.body); }

}  // namespace mh::lower
