#include <map>
#include <random>

#include "minihalide/imgproc.hpp"
#include "minihalide/kernel.hpp"
#include "pipelines.hpp"

namespace mh::test {
namespace {

/// The loop nest of an explanation, with each name of a function or a loop replaced by the order of its first use.
std::string nest_in(const std::string& explanation) {
    const size_t begin = explanation.find("Loop nest:");
    const auto is_part = [](char c) {
        return std::isalnum(c) != 0 || std::string("_$.:").find(c) != std::string::npos;
    };
    std::map<std::string, size_t> numbers;
    std::string nest, word;
    for (const char c : explanation.substr(begin)) {
        if (is_part(c)) {
            word += c;
            continue;
        }
        if (!word.empty() && word.back() == ':') word.pop_back();
        const bool is_name = word.find_first_of("$.") != std::string::npos || word.rfind("line", 0) == 0 ||
                             (word.size() > 1 && word[0] == 'f' && std::isdigit(word[1]) != 0);
        nest += (is_name ? "#" + std::to_string(numbers.emplace(word, numbers.size()).first->second) : word) + c;
        word.clear();
    }
    return nest;
}

/// Writes the schedule of one Func, and gives it to another of the same definition.
std::string expect_same_nest(const Func& scheduled, const Func& fresh) {
    const ScheduleFile file = ScheduleFile::of(scheduled);
    file.apply(fresh);
    EXPECT_EQ(nest_in(fresh.explain()), nest_in(scheduled.explain())) << file.text();
    EXPECT_EQ(ScheduleFile::of(fresh).text(), file.text());
    return file.text();
}

class Writing : public testing::Test {
    // The first Funcs of a name have no suffix, which nest_in knows names by.
    Blur first_;

protected:
    Blur a, b;
};

TEST_F(Writing, UsesOpenCVsNames) {
    const Var strip("strip"), row("row"), task;
    a.out.split(a.y, strip, row, 4).fuse(strip, a.c, task).parallel(task).vectorize(a.x, 8);
    a.across.store_at(a.out, task).compute_at(a.out, row).unroll(a.x, 2);
    EXPECT_EQ(expect_same_nest(a.out, b.out), R"(%YAML:1.0
scheduling:
  out:
    compute_root: 1
    split: { y: 4 }
    fuse: { src: [yo, c], dst: fused }
    vectorize: { x: 8 }
    parallel: [fused]
  across:
    store_at: { out: fused }
    compute_at: { out: yi }
    split: { x: 2 }
    unroll: [xi]
)");
}

TEST_F(Writing, KeepsTheDefaultSchedule) {
    EXPECT_EQ(expect_same_nest(a.out, b.out), "%YAML:1.0\nscheduling:\n  out:\n    compute_root: 1\n");
}

TEST_F(Writing, KeepsRandomSchedules) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 60; ++trial) {
        Blur scheduled;
        std::vector<Var> loops = scheduled.out.args();
        for (int step = 0; step < 5; ++step) {
            std::shuffle(loops.begin(), loops.end(), random);
            const Var old = loops.back(), made = random() % 2 == 0 ? Var() : Var("t" + std::to_string(step));
            const auto choice = random() % 5;
            if (choice == 0) scheduled.out.split(old, old, loops.emplace_back(made), 2 + step);
            if (choice == 1) scheduled.out.rename(old, loops.back() = made);
            if (choice == 2) scheduled.out.reorder({loops.begin(), loops.end()});
            if (choice == 3) scheduled.out.parallel(old);
            if (choice == 4 && loops.size() > 2) {
                loops.pop_back();
                scheduled.out.fuse(old, loops[0], loops[0]);
            }
        }
        scheduled.across.compute_at(scheduled.out, loops[0]).vectorize(scheduled.x, 8).unroll(scheduled.x, 2);
        expect_same_nest(scheduled.out, b.out);
    }
}

/// A filter with an update, in which nothing has a name.
Func unnamed_filter(const Buffer<float>& input) {
    const Var x, y;
    const RDom taps(-20, 41);
    const Func edge = BoundaryConditions::repeat_edge(input);
    Func root, total, out;
    root(x, y) = sqrt(edge(x, y));
    total(x, y) += root(x + taps, y);
    out(x, y) = total(x, y - 1) + total(x, y) + total(x, y + 1);
    return out;
}

TEST_F(Writing, KeepsAnAutomaticScheduleOfUnnamedFuncs) {
    const Buffer<float> input(64, 64);
    unnamed_filter(input);
    const std::string text = expect_same_nest(unnamed_filter(input).auto_schedule(), unnamed_filter(input));
    EXPECT_THAT(text, HasSubstr("split: { _1: { at_least: "));
    EXPECT_THAT(text, HasSubstr("    update:\n      0:\n"));
}

TEST_F(Writing, KeepsTheLoopsOfAReduction) {
    const auto make = [&](bool is_scheduled) {
        const RDom r(0, 50, 0, 9);
        const RVar outer, inner;
        Func term, total;
        term(a.x) = a.x * a.x;
        total(a.x) += term(a.x + r.x) * r.y;
        if (!is_scheduled) return total;
        total.update().split(r.x, outer, inner, 5).unroll(inner).reorder(a.x, r.y).vectorize(a.x, 4);
        term.compute_at(total, r.y);
        return total;
    };
    const std::string text = expect_same_nest(make(true), make(false));
    EXPECT_THAT(text, HasSubstr("split: { r0.x: 5 }"));
    EXPECT_THAT(text, HasSubstr("compute_at: { \"@2\": r0.y }"));
}

TEST_F(Writing, KeepsGpuLoops) {
    const Var xo, yo, xi, yi;
    a.out.gpu_tile(a.x, a.y, xo, yo, xi, yi, 8, 4);
    EXPECT_THAT(expect_same_nest(a.out, b.out), HasSubstr("gpu_blocks: [xo, yo]\n    gpu_threads: [xi, yi]\n"));
}

TEST_F(Writing, LeavesBoundsAndWrappersToTheProgram) {
    for (Blur* blur : {&a, &b}) blur->out.bound(blur->c, 0, 3);
    a.source.in().compute_root();
    b.source.in();
    expect_same_nest(a.out.unroll(a.c), b.out);
    EXPECT_THAT(schedule_of(b.out).other_directives, ElementsAre("bound"));
}

TEST_F(Writing, QuotesOddNames) {
    const Var odd("a: \"b\" #\\\n"), null("null");
    Func scheduled("[it's]");
    scheduled(odd, null) = odd + null;
    ScheduleFile::of(scheduled.parallel(odd).unroll(null)).apply(scheduled);
    EXPECT_EQ(loops_of(scheduled), odd.name() + ":parallel null:unrolled");
}

TEST_F(Writing, NamesWhatTheFormatLacks) {
    a.across.store_root().compute_at(a.out, a.y);
    EXPECT_ERROR_HERE("cannot express the store_root of 'across", ScheduleFile::of(a.out));
    b.out.parallel(b.y, Param<int>(4));
    EXPECT_ERROR_HERE("cannot express the split of 'y' of 'out", ScheduleFile::of(b.out));

    Blur fetching, special;
    fetching.across.compute_root();
    fetching.out.prefetch(fetching.across, fetching.y, fetching.y, 2);
    EXPECT_ERROR("cannot express the prefetch of 'out", ScheduleFile::of(fetching.out));
    special.out.specialize(Param<bool>(true)).parallel(special.y);
    EXPECT_ERROR("cannot express the specialize of 'out", ScheduleFile::of(special.out));

    const Var xo("xo"), xi("xi");
    Func clash, term, total;
    clash(a.x, xo) = a.x + xo;
    EXPECT_ERROR("would make the loops xo and xi", ScheduleFile::of(clash.unroll(a.x, 2)));
    term(a.x) = a.x;
    total(a.x) = 0;
    total(a.x) += term(a.x);
    total.update().split(a.x, a.x, xi, 4);
    term.compute_at(total, a.x);
    EXPECT_ERROR("cannot express the compute_at", ScheduleFile::of(total));
}

TEST(Kernels, TakeTheirSavedSchedule) {
    const Kernel automatic([](Image src, Param<int> level) {
        const Image smooth = GaussianBlur(GaussianBlur(src, {5, 5}, 0), {5, 5}, 0);
        return threshold(convertScaleAbs(Sobel(smooth, 3, 1, 0)), level, 255, 0);
    });
    for (const int channels : {1, 3}) {
        Buffer<uint8_t> image = Buffer<uint8_t>::make_interleaved(70, 40, channels);
        image.fill([](int x, int y, int c) { return x * y + 9 * c; });
        const ScheduleFile file = ScheduleFile::of(automatic, {image, 20});
        Kernel saved = automatic;
        file.apply(saved);
        EXPECT_EQ(nest_in(saved.explain(image, 20)), nest_in(automatic.explain(image, 20))) << file.text();
        EXPECT_EQ(ScheduleFile::of(saved, {image, 20}).text(), file.text());
        EXPECT_EQ(elements_of<uint8_t>(saved(image, 20)), elements_of<uint8_t>(automatic(image, 20)));
    }
}

TEST(Kernels, KeepSeveralResultsInOnePass) {
    const Kernel automatic([](Image src) {
        const Image smooth = GaussianBlur(src, {5, 5}, 0);
        return std::tuple(Sobel(smooth, 3, 1, 0), blur(smooth, {5, 5}));
    });
    const Buffer<uint8_t> image(70, 40);
    const ScheduleFile file = ScheduleFile::of(automatic, {image});
    EXPECT_THAT(file.text(), HasSubstr("compute_with: {"));
    Kernel saved = automatic;
    file.apply(saved);
    EXPECT_EQ(nest_in(saved.explain(image)), nest_in(automatic.explain(image))) << file.text();
    EXPECT_ERROR("a.yml:1: 'out' is computed with 'other', but the pipeline has no other",
                 file_of("scheduling: {out: {compute_with: {other: y}}}").apply(Blur().out));
}

TEST(Kernels, FollowTheFileAloneAndLeaveCapturedFuncs) {
    const Var x("x"), y("y");
    Func ramp("ramp");
    ramp(x, y) = x + y;
    const Kernel automatic(
        [&](Image src) { return per_pixel(src.size(), [&](Expr u, Expr v) { return ramp(u, v); }); });
    const Buffer<uint8_t> image(8, 8);
    Kernel by_hand = automatic, wrong = automatic;
    file_of("scheduling: {ramp: {compute_root: 1, unroll: y}}").apply(by_hand);
    EXPECT_THAT(ScheduleFile::of(by_hand, {image}).text(), HasSubstr("ramp:\n    compute_root: 1\n    unroll: [y]"));
    EXPECT_THAT(ScheduleFile::of(by_hand, {image}).text(), testing::Not(HasSubstr("parallel")));
    EXPECT_THAT(ScheduleFile::of(automatic, {image}).text(), HasSubstr("parallel"));
    EXPECT_EQ(loops_of(ramp), "x y");
    file_of("scheduling: {other: {}}").apply(wrong);
    EXPECT_ERROR("a.yml:1: the pipeline has no function 'other'", wrong(image));
}

}  // namespace
}  // namespace mh::test
