// Whatever the program and its schedule, each target gives the oracle's result. An input is a SavedProgram, and is
// mutated as a tree of choices, so every input is a legal program.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "random/runner.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

constexpr Kind kKinds[] = {kFuncs, kKernels, kControlFlow};
const ChoiceTree kOpenTree = {'p', {ChoiceTree::kOpen}, {}};

int programs_run = 0;

std::optional<SavedProgram> read(const uint8_t* data, size_t size) {
    return SavedProgram::parse(std::string(data, data + size));
}

Generator generator_of(const SavedProgram& program) {
    const auto is_its = [&](const Kind& kind) { return program.kind == kind.name; };
    return std::find_if(std::begin(kKinds), std::end(kKinds), is_its)->generate;
}

template <typename Items>
auto& any_of(Items& items, Rng& rng) {
    return items[rng.below(static_cast<int>(std::size(items)))];
}

void mutate(ChoiceTree& tree, Rng& rng) {
    std::vector<ChoiceTree*> nodes = nodes_of(tree);
    ChoiceTree& node = *any_of(nodes, rng);
    const ChoiceTree open = {node.kind, kOpenTree.values, {}};
    const int way = rng.below(8);
    if (way < 4) {
        // The text of a tree leaves out the zeros at the end.
        node.values.resize(node.values.size() + 2);
        any_of(node.values, rng) = ChoiceTree::kOpen;
    } else if (way == 4 || node.children.empty()) {
        node = open;
    } else {
        const auto place = node.children.begin() + rng.below(static_cast<int>(node.children.size()));
        if (way == 5) {
            node.children.erase(place);
        } else {
            node.children.insert(place, way == 6 ? ChoiceTree(*place) : ChoiceTree{place->kind, open.values, {}});
        }
    }
}

/// Puts a part of `donor` in the place of one of the same kind.
void graft(ChoiceTree& tree, ChoiceTree& donor, Rng& rng) {
    std::vector<ChoiceTree*> places = nodes_of(tree), parts = nodes_of(donor);
    ChoiceTree& place = *any_of(places, rng);
    const auto differs = [&](const ChoiceTree* part) { return part->kind != place.kind; };
    parts.erase(std::remove_if(parts.begin(), parts.end(), differs), parts.end());
    if (!parts.empty()) place = *any_of(parts, rng);
}

/// Draws what is open in a program, and writes it if it fits.
size_t complete(SavedProgram program, uint64_t seed, uint8_t* data, size_t capacity) {
    Choices choices(program.tree, seed);
    try {
        generator_of(program)(choices);
    } catch (const Error&) {
        // It is thrown again when the program is run, and is then reported.
    }
    program.tree = choices.recorded();
    const std::string text = program.text().size() <= capacity ? program.text() : " ";
    std::memcpy(data, text.data(), text.size());
    return text.size();
}

void run(const SavedProgram& program) {
    // The corpus may come from another CPU.
    if (std::count(targets().begin(), targets().end(), program.target) == 0) return;
    Choices choices(program.tree);
    const std::optional<Trial> trial = generator_of(program)(choices);
    if (!trial) return;
    ++programs_run;
    if (const std::optional<Failure> failure = check(*trial, {program.target})) {
        std::fprintf(stderr, "On %s: %s\n", failure->target.c_str(), failure->message.c_str());
        std::abort();
    }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

/// Writes the first input into the working folder.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    std::filesystem::create_directories("corpus");
    std::ofstream("corpus/simplest") << SavedProgram{kFuncs.name, "interpreter", {}}.text();
    return std::atexit([] { std::printf("%d programs agree with the oracle\n", programs_run); });
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
    Rng rng(seed);
    std::optional<SavedProgram> program = read(data, size);
    if (!program || rng.below(8) == 0) {
        program = {any_of(kKinds, rng).name, any_of(targets(), rng), kOpenTree};
    } else {
        for (int count = 1 + rng.below(3); count > 0; --count) mutate(program->tree, rng);
        if (rng.below(4) == 0) program->target = any_of(targets(), rng);
    }
    return complete(*program, rng.next(), data, capacity);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second,
                                            size_t second_size, uint8_t* data, size_t capacity, unsigned seed) {
    Rng rng(seed);
    std::optional<SavedProgram> program = read(first, first_size), donor = read(second, second_size);
    if (!program || !donor || program->kind != donor->kind) return 0;
    graft(program->tree, donor->tree, rng);
    return complete(*program, rng.next(), data, capacity);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    if (const std::optional<SavedProgram> program = read(data, size)) run(*program);
    return 0;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace mh::test
