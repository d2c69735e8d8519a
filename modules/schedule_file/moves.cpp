#include "moves.hpp"

#include <algorithm>

#include "names.hpp"

namespace mh::schedule_file {
namespace {

constexpr int kMostUnrolledChannels = 16;

class MoveLister {
public:
    MoveLister(const Plans& plans, const Plan& plan)
        : plans_(plans), plan_(plan), positions_(plans.positions(plan)), names_(function_names(plans.functions())) {}

    std::vector<Move> list() && {
        for (const auto add_moves : {&MoveLister::add_inlining, &MoveLister::add_layouts, &MoveLister::add_storing,
                                     &MoveLister::add_tilings, &MoveLister::add_unrolling, &MoveLister::add_levels}) {
            for (int f = static_cast<int>(plan_.size()) - 1; f >= 0; --f) (this->*add_moves)(f);
        }
        return std::move(moves_);
    }

private:
    void add(std::string description, std::function<void(Plan&)> apply) {
        moves_.push_back({std::move(description), std::move(apply)});
    }

    const std::string& name(int f) const { return names_[f].shortest(); }
    bool is_stored(int f) const { return positions_[f].level != Level::Inline; }
    bool has_loops(int f) const { return is_stored(f) && plans_.can_reshape(f); }
    bool can_inline(int f) const { return has_loops(f) && plans_.can_move(f); }

    /// The values that Shape::is_flat may have.
    std::vector<bool> layouts(int f) const {
        const int channels = plans_.functions()[f].channels;
        if (channels > kMostUnrolledChannels) return {true};
        return channels > 1 ? std::vector{false, true} : std::vector{false};
    }
    static std::string layout_name(bool is_flat) { return is_flat ? "flat" : "planar"; }

    /// The stored functions inside a root.
    std::vector<int> members(int root) const {
        std::vector<int> found;
        for (int f = 0; f < static_cast<int>(plan_.size()); ++f) {
            if (f != root && is_stored(f) && positions_[f].root == root) found.push_back(f);
        }
        return found;
    }

    void add_inlining(int f) {
        if (can_inline(f)) add("inline " + name(f), [f](Plan& plan) { plan[f].level = Level::Inline; });
    }

    void add_storing(int f) {
        if (is_stored(f) || !plans_.can_move(f)) return;
        // An Image is never larger than its size, but nothing bounds a Func that is looked up.
        if (plans_.functions()[f].channels == 0 && !positions_[f].is_read_by_rows) return;
        for (const bool is_flat : layouts(f)) {
            const std::string words = "store " + name(f) + (layouts(f).size() > 1 ? " " + layout_name(is_flat) : "");
            const auto store = [f, is_flat](Plan& plan) {
                plan[f].level = Level::Rows;
                plan[f].reshape().is_flat = is_flat;
            };
            add(words, store);
            // Moving the boundary between two stages can gain where each half of that loses.
            for (int other = 0; other < static_cast<int>(plan_.size()); ++other) {
                if (!can_inline(other) || !(calls(f, other) || calls(other, f))) continue;
                add(words + " in place of " + name(other), [store, other](Plan& plan) {
                    store(plan);
                    plan[other].level = Level::Inline;
                });
            }
        }
    }

    bool calls(int caller, int callee) const {
        const std::vector<std::string>& callees = plans_.functions()[caller].callees;
        return std::count(callees.begin(), callees.end(), plans_.functions()[callee].name) > 0;
    }

    void add_layouts(int f) {
        if (!has_loops(f)) return;
        const auto is_fixed = [&](int member) { return !has_loops(member) || layouts(member).size() == 1; };
        std::vector<int> group = members(f);
        group.push_back(f);
        group.erase(std::remove_if(group.begin(), group.end(), is_fixed), group.end());
        for (const bool is_flat : {false, true}) {
            if (!is_fixed(f) && plan_[f].shape.is_flat != is_flat) {
                add("make " + name(f) + " " + layout_name(is_flat),
                    [f, is_flat](Plan& plan) { plan[f].reshape().is_flat = is_flat; });
            }
            if (group.size() < 2) continue;
            add("make all in " + name(f) + " " + layout_name(is_flat), [group, is_flat](Plan& plan) {
                for (const int member : group) plan[member].reshape().is_flat = is_flat;
            });
        }
    }

    void add_tilings(int f) {
        if (!has_loops(f) || positions_[f].level != Level::Whole) return;
        const auto set_strips = [f](Plan& plan, int height) {
            plan[f].reshape().strip_height = height;
            plan[f].shape.strip_points = 0;
        };
        for (const int width : {0, 1024, 512, 256}) {
            if (width == plan_[f].shape.column_width) continue;
            add("cut " + name(f) + (width == 0 ? " into no columns" : " into columns of " + std::to_string(width)),
                [f, width](Plan& plan) { plan[f].reshape().column_width = width; });
        }
        for (const int height : {128, 32}) {
            add("cut " + name(f) + " into strips of " + std::to_string(height),
                [set_strips, height](Plan& plan) { set_strips(plan, height); });
        }
        std::vector<int> group = members(f);
        group.erase(std::remove_if(group.begin(), group.end(), [&](int member) { return !plans_.can_move(member); }),
                    group.end());
        if (group.empty()) return;
        for (const int rows : {2, 4, 8}) {
            add("compute all in " + name(f) + " " + std::to_string(rows) + " rows at a time",
                [f, group, rows](Plan& plan) {
                    plan[f].reshape().rows = rows;
                    for (const int member : group) plan[member].level = Level::RootRows;
                });
        }
        add("compute all in " + name(f) + " by strips of 32", [set_strips, group](Plan& plan) {
            set_strips(plan, 32);
            for (const int member : group) plan[member].level = Level::Strips;
        });
    }

    void add_unrolling(int f) {
        if (!has_loops(f)) return;
        for (const int copies : {1, 2, 4}) {
            if (copies == plan_[f].shape.unroll_y) continue;
            add("unroll y of " + name(f) + " by " + std::to_string(copies),
                [f, copies](Plan& plan) { plan[f].reshape().unroll_y = copies; });
        }
        const int copies = plan_[f].shape.unroll_x == 1 ? 2 : 1;
        add("unroll x of " + name(f) + " by " + std::to_string(copies),
            [f, copies](Plan& plan) { plan[f].reshape().unroll_x = copies; });
        // A producer can work on two rows at once only if its consumers ask for two.
        std::vector<int> group = members(f);
        if (group.empty()) return;
        group.push_back(f);
        add("unroll y of all in " + name(f) + " by 2", [group](Plan& plan) {
            for (const int member : group) plan[member].reshape().unroll_y = 2;
        });
    }

    void add_levels(int f) {
        const auto add_level = [&](Level level, const char* words) {
            if (level != positions_[f].level)
                add("compute " + name(f) + words, [f, level](Plan& plan) { plan[f].level = level; });
        };
        if (positions_[f].level == Level::Following) add_level(Level::Whole, " in a pass of its own");
        if (!is_stored(f) || !plans_.can_move(f)) return;
        add_level(Level::Rows, " in its consumer's rows");
        add_level(Level::RootRows, " in its root's rows");
        add_level(Level::Whole, " whole");
    }

    const Plans& plans_;
    const Plan& plan_;
    std::vector<Position> positions_;
    std::vector<FunctionName> names_;
    std::vector<Move> moves_;
};

}  // namespace

std::vector<Move> moves_from(const Plans& plans, const Plan& plan) { return MoveLister(plans, plan).list(); }

}  // namespace mh::schedule_file
