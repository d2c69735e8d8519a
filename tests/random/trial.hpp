// One random program with its data, ready to run on any target.
#pragma once

#include "random/choices.hpp"
#include "support/guarded_array.hpp"

namespace mh::test {

struct Trial {
    /// The program, its schedule and its arguments.
    std::string text;
    int threads = 1;
    /// Runs it on a target, into fresh memory, and gives the outputs.
    std::function<std::vector<GuardedArray>(const std::string& target)> run;
    /// Whether `run` also knows the target "plain", which is the same program in plain C++.
    bool has_plain_form = false;
    std::function<std::string(const std::string& target)> explain;
};

/// Gives nothing for a program that would take too long.
using Generator = std::optional<Trial> (*)(Choices& choices);

/// Funcs under a schedule.
std::optional<Trial> random_func_trial(Choices& choices);
/// A Kernel over Images.
std::optional<Trial> random_kernel_trial(Choices& choices);
/// A Kernel with control flow and procedures.
std::optional<Trial> random_flow_trial(Choices& choices);

struct Kind {
    /// Its test's name starts with this.
    const char* name;
    Generator generate;
};
inline constexpr Kind kFuncs{"Funcs", random_func_trial}, kKernels{"Kernels", random_kernel_trial},
    kControlFlow{"ControlFlow", random_flow_trial};

/// A program as the fuzzer keeps it in a file: three words.
struct SavedProgram {
    std::string kind, target;
    ChoiceTree tree;

    /// Nothing if the text is not one.
    static std::optional<SavedProgram> parse(const std::string& text);
    std::string text() const { return kind + " " + target + " " + to_text(tree); }
};

/// From 1 to several vectors of bytes.
int random_width(Choices& choices);
/// From 1 to a few tiles, but less where a row has many elements.
int random_height(Choices& choices, int row_size);
int random_thread_count(Choices& choices);
/// Dense in half of the cases; otherwise padded, interleaved, transposed, spread out or reversed.
Layout random_layout(Choices& choices, int dimensions);
Guard random_guard(Choices& choices);

}  // namespace mh::test
