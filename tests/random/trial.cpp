#include "random/trial.hpp"

#include <algorithm>
#include <sstream>

#include "support/targets.hpp"

namespace mh::test {

std::optional<SavedProgram> SavedProgram::parse(const std::string& text) {
    std::string kind, target, tree;
    if (!(std::istringstream(text) >> kind >> target >> tree)) return std::nullopt;
    return SavedProgram{kind, target, tree_from_text(tree)};
}

int random_width(Choices& choices) {
    const int limits[] = {9, 70, 280};
    return choices.between(1, limits[choices.weighted({20, 55, 25})]);
}

int random_height(Choices& choices, int row_size) {
    // A block of a GPU has up to 32 rows.
    if (tests_a_device() && choices.percent(40)) return choices.between(1, std::clamp(24000 / row_size, 3, 100));
    return choices.between(1, std::clamp(1800 / row_size, 3, choices.percent(25) ? 70 : 12));
}

int random_thread_count(Choices& choices) { return choices.among({1, 2, 3, 7}); }

Layout random_layout(Choices& choices, int dimensions) {
    const Choices::Scope scope(choices, 'y');
    Layout layout;
    if (dimensions == 0 || !choices.percent(50)) return layout;
    if (choices.percent(60)) layout.padding = choices.between(1, 9);
    if (choices.percent(15)) layout.step = choices.between(2, 5);
    if (choices.percent(20)) layout.reversed = choices.below(1 << dimensions);
    if (choices.percent(20)) {
        layout.order = choices.shuffled(dimensions);
    } else if (dimensions == 3 && choices.percent(50)) {
        layout = {{2, 0, 1}};
    }
    return layout;
}

Guard random_guard(Choices& choices) { return choices.percent(40) ? Guard::Before : Guard::After; }

}  // namespace mh::test
