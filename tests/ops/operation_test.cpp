// Each row of the table of operations, at every type that it takes, with every kind of operand.
#include <cmath>

#include "ops/elementwise.hpp"

namespace mh::test {
namespace {

class EachOperation : public testing::TestWithParam<size_t> {
protected:
    static const Operation& operation() { return operations()[GetParam()]; }

    static std::vector<Type> types() {
        std::vector<Type> taken;
        for (Type type : all_types()) {
            if (operation().takes(type)) taken.push_back(type);
        }
        return taken;
    }

    /// An operand is the next column, or else `make(type, word)`.
    struct Source {
        Expr (*make)(Type, int64_t) = nullptr;
        int64_t word = 0;
    };

    static testing::AssertionResult is_right_with(Type type, const std::array<Source, 3>& sources,
                                                  const Columns& columns, Widths widths) {
        const Operation& row = operation();
        const int arity = row.arity();
        std::array<Expr, 3> operands;
        std::array<std::string, 3> names;
        for (int i = 0, column = 0; i < arity; ++i) {
            const Source& source = sources[i];
            operands[i] = source.make ? source.make(type, source.word) : columns[column++];
            names[i] = source.make
                           ? concat(source.make == scalar ? "scalar(" : "constant(", show(type, source.word), ")")
                           : "vector";
        }
        const Expr value = row.build(type, operands[0], operands[1], operands[2]);
        const PlainForm plain = [&, result = value.type()](const int64_t* next) {
            std::array<int64_t, 3> words{};
            for (int i = 0; i < arity; ++i) words[i] = sources[i].make ? sources[i].word : *next++;
            return row.plain(type, result, words);
        };
        return is_right(concat(row.show(type, names), " of ", type), value, columns, widths,
                        row.has_plain_form(type) ? plain : nullptr);
    }

    /// The values at which an operation is most likely to be folded or rewritten.
    static Words special_words(Type type) {
        if (type.is_bool()) return {0, 1};
        if (type.is_float()) return {0, word_from_real(type, -0.0), word_from_real(type, 1), word_from_real(type, NAN)};
        const Wide top_bit = Wide{1} << (type.bits() - 1);
        return {0, 1, word_from_wide(type, -1), word_from_wide(type, top_bit), word_from_wide(type, top_bit - 1)};
    }
};

TEST_P(EachOperation, OnVectors) {
    for (Type type : types()) {
        ASSERT_TRUE(is_right_with(type, {}, Columns(std::vector<Type>(operation().arity(), type)), Widths::Several));
    }
}

TEST_P(EachOperation, WithOneOperandUniform) {
    const int arity = operation().arity();
    Rng rng(GetParam());
    for (Type type : types()) {
        // Two columns of bytes would be exhaustive, which is too much to repeat for each uniform value.
        const Columns columns = arity == 3 && type.bits() == 8
                                    ? Columns({type, type, type, type})
                                    : Columns(std::vector<Type>(std::max(arity - 1, 1), type));
        for (int place = 0; place < arity; ++place) {
            std::vector<Source> uniforms = {{scalar, random_word(type, rng)}, {constant, random_word(type, rng)}};
            for (int64_t word : special_words(type)) uniforms.push_back({constant, word});
            for (const Source& uniform : uniforms) {
                std::array<Source, 3> sources;
                sources[place] = uniform;
                ASSERT_TRUE(is_right_with(type, sources, columns, Widths::One));
            }
        }
    }
}

TEST_P(EachOperation, WithEveryOperandUniform) {
    Rng rng(GetParam());
    for (Type type : types()) {
        const Columns columns(type, Words(19));
        const Words& edges = edge_words(type);
        const auto edge = [&] { return edges[rng.below(static_cast<int>(edges.size()))]; };
        for (auto* make : {scalar, constant, scalar, constant}) {
            ASSERT_TRUE(is_right_with(type, {{{make, edge()}, {make, edge()}, {make, edge()}}}, columns, Widths::One));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, EachOperation, testing::Range<size_t>(0, operations().size()),
                         [](const testing::TestParamInfo<size_t>& row) { return operations()[row.param].name; });

}  // namespace
}  // namespace mh::test
