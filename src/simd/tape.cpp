#include "simd/tape.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace mh::simd {
namespace detail {
namespace {

thread_local Recorder* innermost = nullptr;
// The innermost of the user's calls that is under way.
thread_local SourceLocation statement;

}  // namespace

class Recorder {
public:
    Recorder(int bytes, SourceLocation where) : vector_bytes(bytes), outer_(innermost) {
        static std::atomic<uint64_t> traces = 0;
        id_ = ++traces;
        tape.lines.push_back({Step::If, 0, {}, {}, where});
        innermost = this;
    }
    ~Recorder() { innermost = outer_; }
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;

    static Recorder& current() {
        if (!innermost) fail(statement, "mh::simd's values and loops only exist in the body of a simd::Function.");
        return *innermost;
    }

    void declare(Value& value, size_t block) {
        value.trace_ = id_;
        value.slot_ = static_cast<int>(tape.slots.size());
        tape.slots.push_back({value.type_, block, false});
    }
    void declare(Value& value) { declare(value, open_.back()); }

    void add(Step step, const Value& out, std::initializer_list<const Value*> in, const std::vector<int64_t>& numbers) {
        Line line{step, out.slot_, {}, numbers, statement};
        for (const Value* operand : in) {
            if (!find(*operand).is_set) fail(statement, "this value is read before anything is assigned to it.");
            line.in.push_back(operand->slot_);
        }
        tape.slots[out.slot_].is_set = true;
        tape.lines.push_back(std::move(line));
        for (const size_t block : open_) tape.lines[block].has_effects |= step == Step::Store || step == Step::Break;
    }

    void assign(Value& to, const Value& from) {
        // A variable that was declared before the trace began belongs to the whole function.
        if (to.trace_ != id_) declare(to, 0);
        const size_t home = find(to).block;
        if (!find(from).is_set) return;
        add(Step::Copy, to, {&from}, {});
        for (const size_t block : open_) {
            std::vector<int>& carried = tape.lines[block].carried;
            if (block > home && std::count(carried.begin(), carried.end(), to.slot_) == 0) carried.push_back(to.slot_);
        }
    }

    void block(Step step, std::initializer_list<const Value*> in, int64_t stride,
               const std::function<void(const Value&)>& body) {
        if (stride < 1 || stride > INT32_MAX)
            fail(statement, "a loop's step must be from 1 to ", INT32_MAX, ", but it is ", stride, ".");
        for (const size_t outer : open_) {
            if (step == Step::VectorLoop && tape.lines[outer].step == step)
                fail(statement, "a v_for cannot be inside another. Use loop() for all but one of them.");
        }
        const Value stopped(Step::Constant, Bool(), {}, {0}), counter(Int(64));
        const size_t start = tape.lines.size();
        add(step, counter, in, {stride});
        tape.lines[start].in.push_back(stopped.slot_);
        tape.slots[counter.slot_].block = start;
        open_.push_back(start);
        body(counter);
        if (open_.back() != start) fail_as_unfinished();
        open_.pop_back();
        tape.lines[start].end = tape.lines.size();
    }

    void break_if(const Value& condition) {
        const auto loop =
            std::find_if(open_.rbegin(), open_.rend(), [&](size_t at) { return tape.lines[at].step != Step::If; });
        if (loop == open_.rend()) fail(statement, "break_if must be inside a loop or a v_for.");
        tape.lines[*loop].breaks = true;
        Value stopped(Bool());
        stopped.slot_ = tape.lines[*loop].in[2];
        block(Step::If, {&condition}, 1, [&](const Value&) {
            assign(stopped, Value(Step::Constant, Bool(), {}, {1}));
            record(Step::Break, {});
        });
    }

    Tape finish() {
        if (open_.size() > 1) fail_as_unfinished();
        return std::move(tape);
    }

    Tape tape;
    const int vector_bytes;

private:
    const Slot& find(const Value& value) const {
        static constexpr Slot kUnset{};
        if (value.trace_ == 0) return kUnset;
        if (value.trace_ != id_)
            fail(statement,
                 "this value belongs to another simd::Function. Compute it here, or pass it as an argument.");
        const Slot& slot = tape.slots[value.slot_];
        if (std::count(open_.begin(), open_.end(), slot.block) == 0)
            fail(statement, "this value is used outside the loop or branch of line ", tape.lines[slot.block].where.line,
                 ", where it was declared. Declare a variable before that, and assign it inside.");
        return slot;
    }

    [[noreturn]] void fail_as_unfinished() const {
        fail(tape.lines[open_.back()].where, "an exception left this body half traced. Do not catch it while tracing.");
    }

    Recorder* outer_;
    uint64_t id_;
    std::vector<size_t> open_{0};
};

Here::Here(SourceLocation where) : before_(statement) {
    // Intrinsics call each other.
    const char* ours = where.file ? std::strstr(where.file, "minihalide/simd") : nullptr;
    if (!ours || !std::strstr(ours, ".hpp")) statement = where;
}

Here::~Here() { statement = before_; }

Value::Value(Type type) : type_(type) {
    if (innermost) innermost->declare(*this);
}

Value::Value(Step step, Type type, std::initializer_list<const Value*> operands, const std::vector<int64_t>& numbers)
    : Value(type) {
    Recorder::current().add(step, *this, operands, numbers);
}

Value::Value(const Value& other) : Value(other.type_) { *this = other; }

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): that is recorded like any other.
Value& Value::operator=(const Value& other) {
    if (other.trace_ != 0) Recorder::current().assign(*this, other);
    return *this;
}

void record_block(Step step, std::initializer_list<const Value*> operands, int64_t stride,
                  const std::function<void(const Value&)>& body, SourceLocation where) {
    const Here here(where);
    Recorder::current().block(step, operands, stride, body);
}

void record_break(const Value& condition, SourceLocation where) {
    const Here here(where);
    Recorder::current().break_if(condition);
}

int vector_bytes() { return Recorder::current().vector_bytes; }

}  // namespace detail

Tape record_tape(const std::function<void()>& trace, int vector_bytes, SourceLocation where) {
    detail::Recorder recorder(vector_bytes, where);
    const detail::Here here(where);
    trace();
    return recorder.finish();
}

}  // namespace mh::simd
