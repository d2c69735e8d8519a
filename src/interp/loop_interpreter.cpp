#include "interp/loop_interpreter.hpp"

#include <cstring>
#include <new>

#include "graph/function.hpp"
#include "ir/evaluate.hpp"
#include "runtime/call.hpp"
#include "runtime/task.hpp"
#include "support/id_map.hpp"

namespace mh::interp {
namespace {

using ir::Block;
using ir::Expr;
using ir::Stmt;

struct Stopped {};
// Passed up like a Status, as far as the innermost loop.
constexpr int kBroke = -1;

// No exception may cross the runtime.
template <typename Work>
int status_of(const Work& work) {
    try {
        return work();
    } catch (const std::bad_alloc&) {
        return runtime::kOutOfMemory;
    } catch (const Stopped&) {
        return runtime::kStopped;
    }
}

// One thread's state. A value stays good until a variable that it may depend on is bound again.
class Machine {
public:
    Machine(runtime::Task* task, const int64_t* slots, bool one_thread)
        : task_(task), slots_(slots), one_thread_(one_thread) {}

    int run(const Block& block) {
        std::vector<void*> reserved;
        int status = runtime::kOk;
        for (auto stmt = block.begin(); stmt != block.end() && status == runtime::kOk; ++stmt)
            status = run(*stmt, reserved);
        for (void* scratch : reserved) runtime::free_scratch(task_, scratch);
        return status;
    }

private:
    struct Memo {
        int64_t word = 0;
        uint64_t time = 0;
    };
    struct Parallel {
        const Machine& parent;
        const Stmt& loop;
    };

    void bind(Expr variable, int64_t word) {
        if (variables_.size() <= static_cast<size_t>(variable->value)) variables_.resize(variable->value + 1);
        variables_[variable->value] = word;
        bound_at_[variable->value % 64] = ++time_;
    }

    bool is_fresh(Expr e, uint64_t time) const {
        for (uint64_t bits = e->variables; bits != 0 && time != time_; bits &= bits - 1) {
            if (bound_at_[__builtin_ctzll(bits)] > time) return false;
        }
        return true;
    }

    char* address(Expr base, Expr offset, Type type) {
        return bit_cast<char*>(value(base) + value(offset) * type.bytes());
    }

    int64_t value(Expr e) {
        if (e->op == Op::Const) return e->value;
        if (e->op == Op::Var) return variables_[e->value];
        if (const Memo* memo = memos_.find(e->id); memo && is_fresh(e, memo->time)) return memo->word;
        const int64_t word = compute(e);
        memos_[e->id] = {word, time_};
        return word;
    }

    int64_t compute(Expr e) {
        int64_t words[3] = {};
        switch (e->op) {
            case Op::Slot: return slots_[e->value];
            case Op::Load:
                std::memcpy(words, address(e[0], e[1], e->type), e->type.bytes());
                return e->type.is_bool() ? words[0] != 0 : ir::normalize(e->type, words[0]);
            case Op::Sum: {
                auto total = static_cast<uint64_t>(e->value);
                for (size_t i = 0; i < e->args.size(); ++i) total += static_cast<uint64_t>(value(e[i])) * e->weights[i];
                return static_cast<int64_t>(total);
            }
            case Op::Select: return value(e[value(e[0]) ? 1 : 2]);
            case Op::Extern: return call_back(e);
            case Op::Loop: iterate({e}); return 0;
            case Op::Result: value(e[0]); return variables_[ir::LoopView{e[0]}.variable(e->value)->value];
            default: break;
        }
        for (size_t i = 0; i < e->args.size(); ++i) words[i] = value(e[i]);
        return ir::evaluate(e->op, e->type, e[0]->type, e->value, words);
    }

    void poll() const {
        if (bit_cast<runtime::Call*>(slots_[graph::kCallSlot])->stopped != 0) throw Stopped();
    }

    int64_t call_back(Expr e) {
        std::vector<int64_t> words;
        for (size_t i = 2; i < e->args.size(); ++i) words.push_back(value(e[i]));
        auto* call = bit_cast<runtime::Call*>(value(e[0]));
        const int64_t word = runtime::run_callback(bit_cast<const runtime::Callback*>(e->value), words.data(), call);
        poll();
        return ir::normalize(e->type, word);
    }

    void iterate(ir::LoopView loop) {
        std::vector<int64_t> state(loop.carried());
        for (size_t i = 0; i < state.size(); ++i) state[i] = value(loop.initial(i));
        for (int64_t step = value(loop.begin()), end = value(loop.end());; ++step) {
            for (size_t i = 0; i < state.size(); ++i) bind(loop.variable(i), state[i]);
            if (step >= end) return;
            bind(loop.counter(), step);
            if (!value(loop.condition())) return;
            poll();
            for (size_t i = 0; i < state.size(); ++i) state[i] = value(loop.next(i));
        }
    }

    static int run_iteration(runtime::Task* task, const int64_t* words, int64_t index) {
        const Parallel& job = *reinterpret_cast<const Parallel*>(words);
        return status_of([&] {
            Machine machine(task, job.parent.slots_, false);
            machine.variables_ = job.parent.variables_;
            machine.bind(job.loop.variable, index);
            return machine.run(job.loop.body);
        });
    }

    void store(const std::vector<ir::Write>& writes) {
        pending_.clear();
        for (const ir::Write& write : writes)
            pending_.emplace_back(address(write.base, write.offset, write.value->type), value(write.value));
        for (size_t i = 0; i < writes.size(); ++i)
            std::memcpy(pending_[i].first, &pending_[i].second, writes[i].value->type.bytes());
    }

    int run(const Stmt& stmt, std::vector<void*>& reserved) {
        int status = runtime::kOk;
        switch (stmt.kind == Stmt::Parallel && one_thread_ ? Stmt::Serial : stmt.kind) {
            case Stmt::Serial:
            case Stmt::Vector:
                for (int64_t i = value(stmt.begin), end = value(stmt.end); i < end && status == runtime::kOk; ++i) {
                    bind(stmt.variable, i);
                    status = run(stmt.body);
                }
                return status == kBroke ? runtime::kOk : status;
            case Stmt::Repeat:
                while (status == runtime::kOk) status = run(stmt.body);
                return status == kBroke ? runtime::kOk : status;
            case Stmt::Break: return kBroke;
            case Stmt::Poll: poll(); break;
            case Stmt::Parallel: {
                const Parallel job{*this, stmt};
                const int64_t begin = value(stmt.begin), end = value(stmt.end);
                return runtime::parallel_for(task_, run_iteration, reinterpret_cast<const int64_t*>(&job), begin, end);
            }
            case Stmt::If: return value(stmt.value) ? run(stmt.body) : status;
            case Stmt::Declare:
            case Stmt::Assign:
            case Stmt::Let: bind(stmt.variable, value(stmt.value)); break;
            case Stmt::Store: store(stmt.writes); break;
            case Stmt::Allocate:
            case Stmt::Reserve: {
                void* scratch = runtime::allocate_scratch(task_, value(stmt.value));
                if (!scratch) return runtime::kOutOfMemory;
                if (stmt.kind == Stmt::Reserve) reserved.push_back(scratch);
                bind(stmt.variable, bit_cast<int64_t>(scratch));
                break;
            }
            case Stmt::Free: runtime::free_scratch(task_, bit_cast<void*>(value(stmt.value))); break;
            case Stmt::Prefetch: break;
            case Stmt::Fail: return static_cast<int>(value(stmt.value));
        }
        return status;
    }

    runtime::Task* task_;
    const int64_t* slots_;
    bool one_thread_;
    std::vector<int64_t> variables_;
    IdMap<Memo> memos_;
    uint64_t time_ = 0;
    uint64_t bound_at_[64] = {};
    std::vector<std::pair<char*, int64_t>> pending_;
};

struct Call {
    const ir::LoopNest& nest;
    const int64_t* slots;
    bool one_thread;
};

int run_call(runtime::Task* task, const int64_t* words, int64_t /*index*/) {
    const Call& call = *reinterpret_cast<const Call*>(words);
    return status_of([&] { return Machine(task, call.slots, call.one_thread).run(call.nest.body); });
}

}  // namespace

int run_loop_nest(const ir::LoopNest& nest, const int64_t* slots, bool poison_scratch, bool one_thread) {
    const Call call{nest, slots, one_thread};
    return runtime::run_body(run_call, reinterpret_cast<const int64_t*>(&call), poison_scratch);
}

}  // namespace mh::interp
