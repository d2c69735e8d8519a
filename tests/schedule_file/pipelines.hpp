// Small pipelines, and ways to look at their schedules.
#pragma once

#include "api/helpers.hpp"
#include "minihalide/schedule_file.hpp"
#include "minihalide/schedule_view.hpp"

namespace mh::test {

/// A stencil over a stencil, in four dimensions.
struct Blur {
    Var x{"x"}, y{"y"}, c{"c"}, n{"n"};
    Func source{"source"}, across{"across"}, out{"out"};

    Blur() {
        source(x, y, c, n) = x * x + 7 * y + 100 * c + 1000 * n;
        across(x, y, c, n) = source(x - 1, y, c, n) + source(x + 1, y, c, n);
        out(x, y, c, n) = across(x, y - 1, c, n) * 3 + across(x, y + 1, c, n);
    }
    std::vector<int> values() const { return elements_of<int>(out.realize({19, 7, 3, 2})); }
};

inline ScheduleFile file_of(const std::string& text) { return ScheduleFile::parse(text, "a.yml"); }

/// The loops from the innermost out, as in "xv:vector x y:parallel".
inline std::string loops_of(const Func& func, int definition = 0) {
    constexpr const char* kKinds[] = {"", ":parallel", ":vector", ":unrolled"};
    const ScheduleView view = schedule_of(func);
    std::string text;
    for (const ScheduleView::Loop& loop : view.definitions[definition].loops)
        text += (text.empty() ? "" : " ") + loop.name + kKinds[loop.kind];
    return text;
}

/// The loops of a Blur's output under these directives, which must not change its values.
inline std::string loops_under(const std::string& directives) {
    const Blur blur;
    file_of("scheduling:\n  out: {" + directives + "}").apply(blur.out);
    static const std::vector<int> kValues = Blur().values();
    EXPECT_EQ(blur.values(), kValues);
    return loops_of(blur.out);
}

}  // namespace mh::test
