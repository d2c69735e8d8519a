// Random nests of loops, branches, breaks, assignments and stores, against the same run as plain C++.
#include "simd/helpers.hpp"

namespace mh::test {
namespace {

using namespace simd;

constexpr int kVariables = 5, kLanes = 16;

struct Statement {
    enum Kind : uint8_t { Add, Mix, Swap, Broadcast, Extract, Store, Load, Break, When, Loop, VectorLoop } kind;
    int a, b;
    std::vector<Statement> body;
};

std::vector<Statement> random_block(Rng& rng, int depth, bool in_loop, bool in_vector_loop) {
    std::vector<Statement> block;
    for (int count = 2 + rng.below(4); count > 0; --count) {
        auto kind = static_cast<Statement::Kind>(rng.below(depth < 3 ? Statement::VectorLoop + 1 : Statement::When));
        if (kind == Statement::Break && !in_loop) kind = Statement::Loop;
        if (kind == Statement::VectorLoop && in_vector_loop) kind = Statement::When;
        Statement& added = block.emplace_back(Statement{kind, rng.below(kVariables), rng.below(kVariables), {}});
        if (kind >= Statement::When)
            added.body = random_block(rng, depth + 1, in_loop || kind > Statement::When,
                                      in_vector_loop || kind == Statement::VectorLoop);
    }
    return block;
}

// All lanes of a vector are equal, so one number stands for it.
struct Plain {
    // False if it breaks.
    bool run(const std::vector<Statement>& block) {
        for (const auto& [kind, a, b, body] : block) {
            if (kind == Statement::Add) numbers[a] += numbers[b] * 3 + 1;
            if (kind == Statement::Mix) vectors[a] = (vectors[a] >> 1) + vectors[b];
            if (kind == Statement::Swap) std::swap(numbers[a], numbers[b]), std::swap(vectors[a], vectors[b]);
            if (kind == Statement::Broadcast) vectors[a] = numbers[b];
            if (kind == Statement::Extract) numbers[a] ^= vectors[b];
            if (kind == Statement::Store) memory[a] = vectors[b];
            if (kind == Statement::Load) numbers[a] += memory[b], vectors[b] += memory[a];
            if (kind == Statement::Break && numbers[a] % 4 == 0) return false;
            if (kind == Statement::When && numbers[a] < numbers[b] && !run(body)) return false;
            for (unsigned i = 0, end = kind > Statement::When ? numbers[a] % 7 : 0; i < end; i += 2) {
                numbers[b] += i;
                if (!run(body)) break;
            }
        }
        return true;
    }

    unsigned numbers[kVariables], vectors[kVariables], memory[kVariables];
};

struct Generated {
    void run(const std::vector<Statement>& block) {
        for (const Statement& each : block) {
            const auto [kind, a, b] = std::tuple(each.kind, each.a, each.b);
            const auto step = [&](const Index& i) { numbers[each.b] += i, run(each.body); };
            if (kind == Statement::Add) numbers[a] += numbers[b] * 3 + 1;
            if (kind == Statement::Mix) vectors[a] = (vectors[a] >> 1) + vectors[b];
            if (kind == Statement::Swap) std::swap(numbers[a], numbers[b]), std::swap(vectors[a], vectors[b]);
            if (kind == Statement::Broadcast) vectors[a] = v_setall_u32(numbers[b]);
            if (kind == Statement::Extract) numbers[a] ^= v_extract_highest(vectors[b]);
            if (kind == Statement::Store) v_store(memory + a * kLanes, vectors[b]);
            if (kind == Statement::Load) numbers[a] += memory[b * kLanes], vectors[b] += v_load(memory + a * kLanes);
            if (kind == Statement::Break) break_if(numbers[a] % 4 == 0);
            if (kind == Statement::When) when(numbers[a] < numbers[b], [&] { run(each.body); });
            if (kind == Statement::Loop) loop(0, numbers[a] % 7, 2, step);
            if (kind == Statement::VectorLoop) v_for(0, numbers[a] % 7, 2, step);
        }
    }

    Pointer<unsigned> memory;
    Number<unsigned> numbers[kVariables] = {};
    v_uint32 vectors[kVariables] = {};
};

void check(const std::vector<Statement>& program, const Target& target, Rng& rng) {
    const Function<unsigned(unsigned*)> function(
        [&](const Pointer<unsigned>& memory) {
            Generated state{memory};
            for (int i = 0; i < kVariables; ++i) {
                state.numbers[i] = i == 0 ? Number<unsigned>(5) : memory[i * kLanes];
                state.vectors[i] = v_load(memory + i * kLanes);
            }
            state.run(program);
            Number<unsigned> hash = 0;
            for (int i = 0; i < kVariables; ++i) hash = hash * 31 + state.numbers[i] + 7 * v_get0(state.vectors[i]);
            return hash;
        },
        target);
    for (int round = 0; round < 8; ++round) {
        Plain plain{};
        std::vector<unsigned> memory;
        for (int i = 0; i < kVariables; ++i) {
            plain.numbers[i] = plain.vectors[i] = plain.memory[i] = static_cast<unsigned>(rng.next());
            memory.insert(memory.end(), kLanes, plain.memory[i]);
        }
        plain.numbers[0] = 5;
        plain.run(program);
        unsigned hash = 0;
        for (int i = 0; i < kVariables; ++i) hash = hash * 31 + plain.numbers[i] + 7 * plain.vectors[i];
        ASSERT_EQ(function(memory.data()), hash);
        for (size_t i = 0; i < kVariables; ++i) ASSERT_EQ(memory[i * kLanes], plain.memory[i]);
    }
}

TEST(Random, ControlFlowAgreesWithCxx) {
    on_machines([](const Target& target) {
        for (int seed = 0; seed < 200 && !HasFailure(); ++seed) {
            SCOPED_TRACE(seed);
            Rng rng(seed);
            check(random_block(rng, 0, false, false), target, rng);
        }
    });
}

TEST(Random, ALongProgramNeedsNoDeepStack) {
    const auto churn = [](auto a, auto b) {
        for (int i = 0; i < 20000; ++i) a = a * b + (a >> 3);
        return a;
    };
    EXPECT_EQ(Function<unsigned(unsigned, unsigned)>(churn)(5, 7), churn(5U, 7U));
    const Function<unsigned(unsigned, unsigned)> in_lanes(
        [&](auto a, auto b) { return v_get0(churn(v_setall_u32(a), v_setall_u32(b))); });
    EXPECT_EQ(in_lanes(5, 7), churn(5U, 7U));
}

}  // namespace
}  // namespace mh::test
