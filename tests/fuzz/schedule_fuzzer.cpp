// Whatever the text, a schedule file is refused as the user's mistake, or leaves the results of a pipeline as they are.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "minihalide/minihalide.hpp"
#include "minihalide/schedule_file.hpp"

namespace mh {
namespace {

/// Short names, which a mutation is likely to keep.
Func new_pipeline() {
    const Var x("x"), y("y"), c("c");
    const RDom r(0, 3);
    Func f("f"), g("g"), h("h");
    f(x, y, c) = x * x + 7 * y + 100 * c;
    g(x, y, c) = f(x - 1, y, c);
    g(x, y, c) += f(x + r, y, c) * r;
    h(x, y, c) = g(x, y - 1, c) * 3 + g(x, y + 1, c) + f(x, y, 0);
    return h;
}

std::vector<int> values_of(const Func& output) {
    const Buffer<int> values = output.realize({19, 7, 3});
    return {values.data(), values.data() + values.number_of_elements()};
}

const char* const kFirstInputs[] = {
    "%YAML:1.0\npatterns:\n  p:\n    split: { y: n }\n    parallel: yo\n    vectorize: { x: 8 }\nscheduling:\n  h:\n"
    "    pattern: p\n    params: { n: 4 }\n  g:\n    store_at: { h: yo }\n    compute_at: { h: yi }\n",
    "\xEF\xBB\xBFscheduling:\r\n  h: {reorder: [c, x], unroll: c, fuse: {src: [x, y], dst: t}}\r\n  \"f@1\": "
    "{compute_root: 1}",
    "scheduling: {g: {compute_root: 1, reorder_storage: [c, x, y], update: {0: {reorder: [x, r0.x], vectorize: x}}}}",
    "scheduling:\n  h: {split: {y: {at_least: 2, points: 9}}, gpu_tile: {x: 4}}\n  f: {gpu_blocks: [y], gpu_threads: "
    "x} # a",
    "scheduling: {f: {compute_root: 1, compute_with: {g: y}}, h/g: {compute_root: false}}",
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

/// Writes the first inputs into the working folder.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    std::filesystem::create_directories("corpus");
    int count = 0;
    for (const char* text : kFirstInputs) std::ofstream("corpus/" + std::to_string(++count)) << text;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const std::vector<int> kExpected = values_of(new_pipeline());
    try {
        const ScheduleFile file = ScheduleFile::parse(std::string(data, data + size));
        const Func output = new_pipeline();
        file.apply(output);
        if (values_of(output) == kExpected) return 0;
        std::fputs("The schedule changes the result.\n", stderr);
        std::abort();
    } catch (const InternalError&) {
        throw;
    } catch (const Error&) {
        return 0;
    }
}

// NOLINTEND(readability-identifier-naming)

}  // namespace mh
