// The choices within a schedule by hand for Halide.
#pragma once

#include <array>
#include <sstream>
#include <stdexcept>
#include <string>

namespace headline {

enum Knob {
    /// Which of the pipeline's equivalent formulas is used.
    kFormula,
    /// A bit for each stage that may be inlined: set if it is stored instead.
    kStored,
    /// The elements in a vector.
    kLanes,
    /// 1 if stored stages slide down a strip, 0 if each is computed for the whole strip.
    kSlides,
    /// The rows that one step of the loops computes.
    kRows,
    /// The rows in a strip, which is a thread's task. This alone is given at run time.
    kStrip,
    kKnobCount,
};

using Knobs = std::array<int, kKnobCount>;

/// Reads numbers that are separated by commas.
inline Knobs parse_knobs(const std::string& text) {
    Knobs knobs{};
    std::istringstream stream(text);
    for (int& knob : knobs) {
        if (!(stream >> knob)) throw std::runtime_error("'" + text + "' is not a list of six numbers.");
        stream.ignore();
    }
    return knobs;
}

inline std::string text_of(const Knobs& knobs) {
    std::string text;
    for (const int knob : knobs) text += (text.empty() ? "" : ",") + std::to_string(knob);
    return text;
}

}  // namespace headline
