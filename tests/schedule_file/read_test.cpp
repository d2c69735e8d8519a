#include <fstream>

#include "pipelines.hpp"

namespace mh::test {
namespace {

TEST(Directives, NameTheirLoopsAsOpenCVDoes) {
    EXPECT_EQ(loops_under("split: {y: 2, c: 16}"), "x yi yo ci co n");
    EXPECT_EQ(loops_under("vectorize: {x: 13}"), "xv:vector x y c n");
    EXPECT_EQ(loops_under("split: {c: 8}, vectorize: {ci: 7}"), "x y civ:vector ci co n");
    EXPECT_EQ(loops_under("reorder: [n, y]"), "x n c y");
    EXPECT_EQ(loops_under("vectorize: x"), "x:vector y c n");
}

TEST(Directives, TakeOneNameOrAList) {
    EXPECT_EQ(loops_under("parallel: y, unroll: c"), "x y:parallel c:unrolled n");
    EXPECT_EQ(loops_under("parallel: [y, n], unroll: [c]"), "x y:parallel c:unrolled n:parallel");
    EXPECT_EQ(loops_under("gpu_blocks: [c, n], gpu_threads: x"), "x y c:parallel n:parallel");
}

TEST(Directives, GpuTileIsThatOfFuncs) {
    Blur read, written;
    const Var xo, yo, xi, yi;
    file_of("scheduling: {out: {gpu_tile: {x: 8, y: 4}}}").apply(read.out);
    written.out.gpu_tile(written.x, written.y, xo, yo, xi, yi, 8, 4);
    EXPECT_EQ(ScheduleFile::of(read.out).text(), ScheduleFile::of(written.out).text());
    EXPECT_EQ(loops_under("gpu_tile: {c: 2, x: 4}"), "ci xi y co:parallel xo:parallel n");
    EXPECT_ERROR("one to three loops", loops_under("gpu_tile: {x: 2, y: 2, c: 2, n: 2}"));
    EXPECT_ERROR("one to three loops", loops_under("gpu_tile: [x, y]"));
}

TEST(Directives, ApplyInFileOrderAndMayRepeat) {
    EXPECT_EQ(loops_under("reorder: [c, y], split: {y: 2}, reorder: [yi, x], split: {yo: 2}"), "yi c x yoi yoo n");
    EXPECT_ERROR("cannot parallelize 'yo'", loops_under("parallel: yo, split: {y: 2}"));
}

TEST(Directives, FuseEachFurtherSourceInside) {
    const Blur blur;
    file_of("scheduling: {out: {fuse: {src: [x, y, c, n], dst: all}}}").apply(blur.out);
    const ScheduleView view = schedule_of(blur.out);
    std::vector<std::string> steps;
    for (const ScheduleView::Step& step : view.definitions[0].steps) steps.push_back(step.inner + " in " + step.outer);
    EXPECT_THAT(steps, ElementsAre("x in y", "c in all", "n in all"));
    EXPECT_EQ(loops_under("fuse: {src: [x, y, n], dst: tile}"), "c tile");
}

TEST(Directives, PlaceFunctions) {
    const Blur blur;
    file_of(R"(scheduling:
      source: { compute_root: 1 }
      across: { store_at: { out: yo }, compute_at: { out: yi, ignored: z } }
      out: { split: { y: 4 } })")
        .apply(blur.out);
    EXPECT_EQ(schedule_of(blur.source).compute.kind, ScheduleView::Place::Root);
    EXPECT_EQ(schedule_of(blur.across).compute.function, blur.out.name());
    EXPECT_EQ(schedule_of(blur.across).compute.loop, "yi");
    EXPECT_EQ(schedule_of(blur.across).store.loop, "yo");
    EXPECT_EQ(blur.values(), Blur().values());
    for (const std::string no : {"0", "false"}) {
        file_of("scheduling: {source: {compute_root: " + no + "}}").apply(blur.out);
        EXPECT_EQ(schedule_of(blur.source).compute.kind, ScheduleView::Place::Default);
    }
}

TEST(Patterns, TakeParamsAndHideTheirSiblings) {
    const Blur blur;
    file_of(R"(%YAML:1.0
patterns:
  rows: { compute_root: 1, split: { y: height }, parallel: yo }
scheduling:
  out: { pattern: rows, params: { height: 3, unused: 0 }, unroll: x }
  across: { params: { height: 5 }, pattern: rows })")
        .apply(blur.out);
    EXPECT_EQ(loops_of(blur.out), "x yi yo:parallel c n");
    EXPECT_EQ(schedule_of(blur.out).definitions[0].steps[0].factor, 3);
    EXPECT_EQ(schedule_of(blur.across).definitions[0].steps[0].factor, 5);
}

TEST(Names, ShareAnEntryUnlessNumbered) {
    const Var x("x");
    Func first("conv/relu"), second("conv/relu"), third("conv$7/relu");
    first(x) = x;
    second(x) = first(x) + 1;
    third(x) = second(x) + 1;
    file_of("scheduling:\n conv/relu: {compute_root: 1, parallel: x}\n conv/relu@2: {compute_at: {conv/relu: x}}")
        .apply(third);
    EXPECT_EQ(loops_of(first), "x:parallel");
    EXPECT_EQ(loops_of(second), "x");
    EXPECT_EQ(schedule_of(second).compute.function, third.name());
    EXPECT_EQ(loops_of(third), "x:parallel");
}

TEST(Applying, ReplacesAScheduleThatHasRun) {
    Blur blur;
    blur.out.unroll(blur.x, 2).compile_jit();
    const ScheduleFile file = file_of("scheduling: {out: {split: {y: 2}}}");
    file.apply(blur.out);
    file.apply(blur.out);
    EXPECT_EQ(loops_of(blur.out), "x yi yo c n");
    EXPECT_THAT(ScheduleFile::of(blur.out).text(), HasSubstr("split: { y: 2 }\n"));
}

TEST(Applying, ToALayerSkipsOtherLayersEntries) {
    const Blur blur;
    EXPECT_FALSE(file_of("scheduling: {across: {parallel: y}, other: {parallel: y}}").apply_to_layer(blur.out));
    EXPECT_EQ(loops_of(blur.across), "x y c n");
    EXPECT_TRUE(file_of("scheduling: {out: {parallel: y}, other: {parallel: y}}").apply_to_layer(blur.out));
    EXPECT_EQ(loops_of(blur.out), "x y:parallel c n");
}

TEST(Applying, ChangesNothingIfItFails) {
    const std::pair<const char*, const char*> cases[] = {
        {"blur: {parallel: y}", "the pipeline has no function 'blur'. Its functions are out, across, source"},
        {"across: {split: {z: 2}}", "cannot split 'z'"},
        {"across: {compute_at: {source: y}}", "'across' is placed in 'source', but no function of that name uses it"},
        {"across: {store_at: {out: y}}", "'out' has no loop 'y'. Its loops are [x, yi, yo, c, n]"},
        {"across: {split: {x: 2000000000}}", "cannot split 'x'"},
        {"across: {split: {x: {at_least: 1, points: 2000000000}}}", "cannot split 'x' into pieces"},
        {"across: {reorder_storage: [x, z]}", "reorder_storage is given 'z'"},
        {"across: {update: {0: {parallel: x}}}", "'across"},
    };
    for (const auto& [entry, message] : cases) {
        Blur blur;
        blur.out.parallel(blur.n);
        const ScheduleFile file = file_of(std::string("scheduling:\n  out: {split: {y: 2}}\n  ") + entry);
        EXPECT_ERROR(std::string("a.yml:3: ") + message, file.apply(blur.out));
        EXPECT_EQ(loops_of(blur.out), "x y c n:parallel");
    }
}

TEST(Applying, NamesTheLineInAnErrorOfCompiling) {
    const Blur blur;
    file_of("scheduling:\n  across:\n    store_at: {out: x}\n    compute_at: {out: y}").apply(blur.out);
    EXPECT_ERROR("a.yml:3: ", blur.out.compile_jit());
}

TEST(Reading, IsTheSameHoweverItIsSavedOrSpaced) {
    for (const char* text : {
             "%YAML:1.0\nscheduling:\n  out:\n    split: { y: 2 }\n    parallel: yo\n",
             "%YAML 1.2\n---\nscheduling:\n  out:\n    split:\n      y: 2\n    parallel:\n      - yo\n...\n",
             "\xEF\xBB\xBF%YAML:1.0\r\nscheduling:\r\n  out:\r\n    split: { y: 2 }\r\n    parallel: yo\r\n",
             "scheduling:\r  out:\r    split: { y: 2 }\r    parallel: yo",
             "scheduling:\n out:\n  split:{y:2}\n  parallel:yo#it's: [a\n",
             "\n\t# note\nscheduling :\t\n\t\n  out:\n    split:\t{\n\ty\t:\t+2\t}\n    'parallel': [\"yo\",]\n",
         }) {
        const Blur blur;
        file_of(text).apply(blur.out);
        EXPECT_EQ(loops_of(blur.out), "x yi yo:parallel c n") << text;
    }
}

TEST(Reading, NamesTheLineAndTheCause) {
    const std::string f = "scheduling:\n  f:\n    ", p = "patterns:\n  p: {split: {x: w}}\n";
    const std::pair<std::string, const char*> cases[] = {
        {"", "1: the schedule file is empty"},
        {"%YAML:1.0\n# nothing\n", "1: the schedule file is empty"},
        {"words", "1: expected the sections"},
        {p, "1: the file has no 'scheduling'"},
        {"\nscheduling:\n", "2: 'scheduling' takes the names of functions"},
        {"scheduling:\nf: {parallel: x}", "2: 'f' is not a section"},
        {std::string("\xFF\xFEs\0c\0", 6), "1: the file is UTF-16"},
        {"scheduling:\r\n\tf: {}", "2: this line is indented with a tab"},
        {f + "parallel:\xC2\xA0x", "3: this line has a no-break space"},
        {f + "parallel: \"x\n", "3: a quote is not closed"},
        {f + "parallel: [x\n\n", "3: a bracket is opened here"},
        {f + "parallel: x\n   unroll: y", "4: this is not YAML"},
        {",", "1: this is not YAML"},
        {f + "parallel: x\n---\nscheduling: {}", "5: a second YAML document"},
        {f + "[a]: x", "3: a key must be a name"},
        {f + "parallel: x\n  f$1: {}", "4: 'f$1' is given twice, here and on line 2"},
        {f + "tile: x", "3: 'tile' is not a directive. Use split, vectorize"},
        {f + "params: {w: 1}", "3: 'params' is not a directive"},
        {f + "parallel:", "3: 'parallel' takes a name or a list"},
        {f + "split: [x, 2]", "3: 'split' takes loops with their factors"},
        {f + "split: {x: 0}", "3: 'x' takes a positive 32-bit integer"},
        {f + "split: {x: 2.5}", "3: 'x' takes a positive 32-bit integer"},
        {f + "split: {x: 99999999999}", "3: 'x' takes a positive 32-bit integer"},
        {f + "split: {x: w}", "3: 'w' is not an integer"},
        {f + "split: {x: {points: 4}}", "3: 'x' takes { at_least"},
        {f + "fuse: {src: [x], dst: t}", "3: 'fuse' needs two or more"},
        {f + "fuse: {src: [x, y], dst: [t]}", "3: 'dst' takes one name, but found a list"},
        {f + "fuse: {src: [x, y]}", "3: 'fuse' takes { src"},
        {f + "compute_at: g", "3: 'compute_at' takes a function and its loop"},
        {f + "compute_root: maybe", "3: 'compute_root' takes 1 or 0"},
        {f + "update: {first: {}}", "3: 'first' is not the number of an update"},
        {f + "update: {0: {compute_root: 1}}", "3: 'compute_root' is not a directive of an update"},
        {f + "pattern: p", "3: there is no pattern 'p'"},
        {p + f + "pattern: p", "4: the pattern of 'f' uses the param 'w' on line 2"},
        {p + f + "pattern: p\n    params: {w: wide}", "6: 'w' takes a 32-bit integer"},
        {p + f + "pattern: p\n    params: {w: 1, w: 2}", "6: 'w' is given twice"},
        {p + "  q: {pattern: p}\n" + f, "3: patterns cannot nest"},
    };
    for (const auto& row : cases) EXPECT_ERROR(std::string("a.yml:") + row.second, file_of(row.first)) << row.first;
}

TEST(Reading, HasLimits) {
    const auto repeated = [](const std::string& part, int count) {
        std::string text;
        for (int i = 0; i < count; ++i) text += part;
        return text;
    };
    EXPECT_ERROR("larger than 1048576 bytes", file_of(std::string((1 << 20) + 1, ' ')));
    EXPECT_ERROR("nested more than 16", file_of(std::string(1000000, '[')));
    EXPECT_ERROR("nested more than 16", file_of(repeated("- ", 100000)));
    EXPECT_ERROR("a.yml:2: a schedule file cannot use YAML aliases", file_of("a: &a [x, x]\nb: &b [*a, *a]"));
    EXPECT_ERROR("more than 256 directives", file_of("scheduling:\n f:\n" + repeated("  unroll: x\n", 257)));
    EXPECT_ERROR("at most 256 names", file_of("scheduling: {f: {reorder: [" + repeated("x,", 257) + "]}}"));
    EXPECT_ERROR("more than 1024 characters", file_of("scheduling: {f: {unroll: " + repeated("x", 1025) + "}}"));
}

TEST(Files, AreSavedAndLoaded) {
    const std::string path = testing::TempDir() + "minihalide_saved_schedule.yml";
    file_of("scheduling: {b: {}, a: {}}").save(path);
    EXPECT_THAT(ScheduleFile::load(path).entries(), ElementsAre("b", "a"));
    std::ofstream(path).close();
    EXPECT_ERROR("minihalide_saved_schedule.yml:1: the schedule file is empty", ScheduleFile::load(path));
    std::remove(path.c_str());
    EXPECT_ERROR_HERE(path + "': No such file", ScheduleFile::load(path));
    EXPECT_ERROR_HERE("Is a directory", ScheduleFile::load(testing::TempDir()));
    EXPECT_ERROR_HERE("cannot write", file_of("scheduling: {a: {}}").save(path + "/below"));
}

}  // namespace
}  // namespace mh::test
