#include "random/choices.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

namespace mh::test {
namespace {

int count_of(const ChoiceTree* tree, char kind) {
    if (tree == nullptr) return 0;
    const auto is_of_kind = [kind](const ChoiceTree& child) { return child.kind == kind; };
    return static_cast<int>(std::count_if(tree->children.begin(), tree->children.end(), is_of_kind));
}

const ChoiceTree* unless_open(const ChoiceTree& tree) {
    return tree.values.size() == 1 && tree.values[0] == ChoiceTree::kOpen ? nullptr : &tree;
}

const ChoiceTree* child_of(const ChoiceTree* tree, char kind, int index) {
    if (tree == nullptr) return nullptr;
    for (const ChoiceTree& child : tree->children) {
        if (child.kind == kind && index-- == 0) return unless_open(child);
    }
    return nullptr;
}

ChoiceTree parse(const char*& text) {
    if (std::isalpha(*text) == 0) throw std::invalid_argument("not a tree of choices");
    ChoiceTree tree{*text++, {}, {}};
    while (std::isdigit(*text) != 0) {
        char* end = nullptr;
        tree.values.push_back(static_cast<int>(std::strtol(text, &end, 10)));
        text = *end == ',' ? end + 1 : end;
    }
    while (*text != '.') tree.children.push_back(parse(text));
    ++text;
    return tree;
}

}  // namespace

std::vector<ChoiceTree*> nodes_of(ChoiceTree& root) {
    std::vector<ChoiceTree*> nodes = {&root};
    for (size_t i = 0; i < nodes.size(); ++i) {
        for (ChoiceTree& child : nodes[i]->children) nodes.push_back(&child);
    }
    return nodes;
}

std::string to_text(const ChoiceTree& tree) {
    size_t count = tree.values.size();
    while (count > 0 && tree.values[count - 1] == 0) --count;
    std::string text(1, tree.kind);
    for (size_t i = 0; i < count; ++i) text += (i > 0 ? "," : "") + std::to_string(tree.values[i]);
    for (const ChoiceTree& child : tree.children) text += to_text(child);
    return text + ".";
}

ChoiceTree tree_from_text(const std::string& text) {
    const char* next = text.c_str();
    return parse(next);
}

Choices::Choices(uint64_t seed) : rng_(Rng(seed)), frames_{{&recorded_, nullptr}} {}

Choices::Choices(ChoiceTree replayed) : replayed_(std::move(replayed)), frames_{{&recorded_, &replayed_}} {}

Choices::Choices(ChoiceTree replayed, uint64_t seed)
    : rng_(Rng(seed)), replayed_(std::move(replayed)), frames_{{&recorded_, unless_open(replayed_)}} {}

std::optional<int> Choices::replayed_value() const {
    const Frame& frame = frames_.back();
    if (frame.source == nullptr) return rng_ ? std::nullopt : std::optional(0);
    const size_t next = frame.recording->values.size();
    const int value = next < frame.source->values.size() ? frame.source->values[next] : 0;
    return value == ChoiceTree::kOpen ? std::nullopt : std::optional(value);
}

int Choices::record(int value) {
    frames_.back().recording->values.push_back(value);
    return value;
}

int Choices::below(int count) {
    const std::optional<int> replayed = replayed_value();
    return record(replayed ? std::min(*replayed, count - 1) : rng_->below(count));
}

int Choices::around_zero(int reach) {
    const int index = below(2 * reach + 1);
    return index % 2 == 1 ? (index + 1) / 2 : -index / 2;
}

int Choices::weighted(const std::vector<int>& weights) {
    size_t index = 0;
    if (const std::optional<int> replayed = replayed_value()) {
        index = *replayed;
        if (index >= weights.size() || weights[index] == 0) index = 0;
        while (weights[index] == 0) ++index;
    } else {
        int left = rng_->below(std::accumulate(weights.begin(), weights.end(), 0));
        while (left >= weights[index]) left -= weights[index++];
    }
    return record(static_cast<int>(index));
}

std::vector<int> Choices::shuffled(int count) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int i = 0; i + 1 < count; ++i) std::swap(order[i], order[i + below(count - i)]);
    return order;
}

Choices::Scope::Scope(Choices& choices, char kind) : choices_(choices) {
    const Frame parent = choices.frames_.back();
    const ChoiceTree* source = child_of(parent.source, kind, count_of(parent.recording, kind));
    parent.recording->children.push_back({kind, {}, {}});
    choices.frames_.push_back({&parent.recording->children.back(), source});
}

void Choices::repeat(char kind, int least, int most, const std::function<void()>& body) {
    int count = std::clamp(count_of(frames_.back().source, kind), least, most);
    if (rng_ && frames_.back().source == nullptr) {
        const int first = rng_->below(most - least + 1);
        count = least + (rng_->below(2) == 0 ? first : std::min(first, rng_->below(most - least + 1)));
    }
    for (int i = 0; i < count; ++i) {
        const Scope scope(*this, kind);
        body();
    }
}

}  // namespace mh::test
