// A schedule as a few choices for each function, which can be changed one at a time and still give a legal schedule.
#pragma once

#include "minihalide/schedule_view.hpp"

namespace mh::schedule_file {

/// Where a function is computed. One that is not inside another is a root, and with those inside it, a group.
enum class Level : uint8_t {
    Inline,
    Rows,       // in a ring, in the row loop of its nearest consumer that is around all the others
    RootRows,   // in a ring, in the row loop of its group's root
    Strips,     // once for each strip of its group's root
    Whole,      // before its consumers
    Following,  // in the row loop of another output
};

/// The loops of a function. Strips and columns apply only while it is a root.
struct Shape {
    /// Its channels are fused with x. Otherwise they are unrolled, and stored in planes.
    bool is_flat = false;
    /// How many neighbours are written out side by side.
    int unroll_x = 1, unroll_y = 1;
    /// The rows in one iteration of its row loop.
    int rows = 1;
    /// The width of the columns that its strips are cut into; 0 for none.
    int column_width = 0;
    /// The height of its strips, which is only a minimum if they must also hold some points.
    int strip_height = 16;
    int64_t strip_points = 1 << 16;
};

struct Choice {
    Level level = Level::Inline;
    Shape shape;
    /// Until it is set, the function has the loops that it came with.
    bool is_reshaped = false;

    Shape& reshape() {
        is_reshaped = true;
        return shape;
    }
};
/// One for each function, callees first.
using Plan = std::vector<Choice>;

/// Where a function ends up under a plan. A level that its consumers do not allow has become Whole.
struct Position {
    Level level = Level::Inline;
    /// The function in whose loops it is computed, or -1; and the outermost of those, or itself.
    int host = -1, root = -1;
    /// The stored functions that read it, directly or through inlined ones.
    std::vector<int> readers;
    bool is_read_by_rows = true;
};

/// The plans of one pipeline.
class Plans {
public:
    /// From its automatic schedule.
    explicit Plans(std::vector<ScheduleView> functions);

    const std::vector<ScheduleView>& functions() const { return functions_; }
    /// The plan of that schedule.
    const Plan& initial() const { return initial_; }
    /// Whether the function's Level, and its Shape, may change.
    bool can_move(int f) const;
    bool can_reshape(int f) const;

    std::vector<Position> positions(const Plan& plan) const;
    std::vector<ScheduleView> schedule(const Plan& plan) const;

private:
    struct Call {
        int caller;
        bool is_by_rows;
    };

    int index_of(const std::string& name) const;
    Choice present_choice(int f) const;
    bool is_in_row_loop(const ScheduleView::Place& place) const;
    void find_readers(int f, std::vector<Position>& positions) const;
    void find_host(int f, std::vector<Position>& positions) const;

    std::vector<ScheduleView> functions_;
    std::vector<std::vector<Call>> callers_;
    Plan initial_;
};

}  // namespace mh::schedule_file
