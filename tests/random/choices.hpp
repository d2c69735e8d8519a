// The source of every decision that a generator makes. Decisions are recorded as a tree, and any tree replays as a
// legal program, so a failure is shrunk by editing its tree, with no knowledge of what the decisions mean.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/rng.hpp"

namespace mh::test {

struct ChoiceTree {
    /// A value that is to be drawn anew. As the only one of a node, it stands for the whole subtree.
    static constexpr int kOpen = -1;

    /// A letter for the kind of thing decided here. A subtree can stand in for another of its kind.
    char kind = 'p';
    std::vector<int> values;
    std::vector<ChoiceTree> children;
};

/// Breadth first, so that whole stages come before their parts.
std::vector<ChoiceTree*> nodes_of(ChoiceTree& root);
std::string to_text(const ChoiceTree& tree);
ChoiceTree tree_from_text(const std::string& text);

/// Each way to decide lists the simplest outcome first: that is what shrinking aims for, and what a replay gives when
/// its tree runs out. C++ evaluates operands in any order, so no expression may decide twice.
class Choices {
public:
    explicit Choices(uint64_t seed);
    explicit Choices(ChoiceTree replayed);
    /// Replays a tree, and draws what is open in it and the subtrees that it lacks.
    Choices(ChoiceTree replayed, uint64_t seed);
    Choices(const Choices&) = delete;
    Choices& operator=(const Choices&) = delete;

    const ChoiceTree& recorded() const { return recorded_; }

    /// From 0 to count - 1.
    int below(int count);
    int between(int low, int high) { return low + below(high - low + 1); }
    /// One of 0, 1, -1, 2, -2, ..., -reach.
    int around_zero(int reach);
    bool percent(int chance) { return weighted({100 - chance, chance}) == 1; }
    /// An index, in proportion to the weights. One of weight zero is never given.
    int weighted(const std::vector<int>& weights);

    template <typename T>
    T among(const std::vector<T>& options) {
        return options[below(static_cast<int>(options.size()))];
    }
    int among(std::initializer_list<int> options) { return among(std::vector<int>(options)); }

    template <typename Result>
    struct Option {
        int weight;
        std::function<Result()> make;
    };
    /// Runs one of the options.
    template <typename Result>
    Result one_of(const std::vector<Option<Result>>& options) {
        std::vector<int> weights;
        weights.reserve(options.size());
        for (const Option<Result>& option : options) weights.push_back(option.weight);
        return options[weighted(weights)].make();
    }

    /// A permutation of 0 to count - 1.
    std::vector<int> shuffled(int count);

    /// Keeps the decisions made during its life in a subtree, so that editing them does not shift the later ones.
    class Scope {
    public:
        Scope(Choices& choices, char kind);
        ~Scope() { choices_.frames_.pop_back(); }
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        Choices& choices_;
    };

    /// Runs `body` from `least` to `most` times, each in its own Scope. Fewer are likelier.
    void repeat(char kind, int least, int most, const std::function<void()>& body);

private:
    struct Frame {
        ChoiceTree* recording;
        /// Null where the replayed tree has run out.
        const ChoiceTree* source;
    };
    /// Nothing where the next decision is to be drawn.
    std::optional<int> replayed_value() const;
    int record(int value);

    std::optional<Rng> rng_;
    ChoiceTree replayed_, recorded_;
    std::vector<Frame> frames_;
};

}  // namespace mh::test
