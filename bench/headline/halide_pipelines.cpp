// Compiles one of the nine pipelines with Halide, to an object file. They give OpenCV's numbers, in the narrowest
// types. A symmetric filter of a reflected image is reflected too, so only the first stage of a chain needs a border.
#include <cstdio>
#include <map>

#include "bench/headline/halide_draft.hpp"
#include "bench/pipelines/constants.hpp"

namespace headline {
namespace {

using namespace Halide;
using namespace Halide::ConciseCasts;
using Triple = std::array<Expr, 3>;
using Tap = std::function<Expr(int)>;

Triple pixel(const ImageParam& image, const Expr& x, const Expr& y) {
    return {image(3 * x, y), image(3 * x + 1, y), image(3 * x + 2, y)};
}

// The rounded weighted sum, plus `offset`. With `in_digits` it stays in 16 bits, by taking positive weights seven bits
// at a time.
Expr dot(const Triple& bgr, std::array<int, 3> weights, int shift, int offset, bool in_digits) {
    const auto bias = [&] { return (2 * offset + 1) << (shift - 1); };
    if (!in_digits) {
        Expr sum = i32(bgr[0]) * weights[0] + i32(bgr[1]) * weights[1];
        return (sum + (i32(bgr[2]) * weights[2] + bias())) >> shift;
    }
    Expr sum = u16(0);
    for (; shift > 8; shift -= 7) {
        for (int c = 0; c < 3; ++c) {
            sum += u16(bgr[c]) * (weights[c] % 128);
            weights[c] /= 128;
        }
        sum = sum >> 7;
    }
    for (int c = 0; c < 3; ++c) sum += u16(bgr[c]) * weights[c];
    return (sum + bias()) >> shift;
}

Expr gray(const Draft& d, const ImageParam& image) {
    return u8(dot(pixel(image, d.x, d.reflected(d.y)), {3735, 19235, 9798}, 15, 0, d.formula(0)));
}

Expr binomial(const Tap& at) { return u16(at(-2)) + at(2) + (u16(at(-1)) + at(1)) * 4 + u16(at(0)) * 6; }
Expr sum_of_five(const Tap& at) { return u16(at(-2)) + at(-1) + at(0) + at(1) + at(2); }
Expr sum_of_three(const Tap& at) { return at(-1) + at(0) + at(1); }
Expr mask(const Expr& condition) { return select(condition, u8(255), u8(0)); }

// Two passes of a filter, of which the first is a stage.
Expr separable(Draft& d, const Func& src, const std::function<Expr(const Tap&)>& filter, bool rows_first) {
    const auto pass = [&](const Func& func, bool along_row) {
        return filter([&](int i) { return along_row ? func(d.x + i, d.y) : func(d.x, d.y + i); });
    };
    return pass(d.stage(pass(src, rows_first)), !rows_first);
}

std::array<Expr, 2> sobel(Draft& d, const Func& src) {
    const Var &x = d.x, &y = d.y;
    const Expr left = i16(src(x - 1, y)), right = i16(src(x + 1, y));
    const Func rows = d.stage(Tuple(right - left, left + right + 2 * i16(src(x, y))));
    return {rows(x, y - 1)[0] + rows(x, y + 1)[0] + 2 * rows(x, y)[0], rows(x, y + 1)[1] - rows(x, y - 1)[1]};
}

void edges(Draft& d) {
    const Func src = d.padded(gray(d, d.input(3)), 1, 3);
    const auto [dx, dy] = sobel(d, d.stage(u8((separable(d, src, binomial, d.formula(1)) + 128) >> 8)));
    // Below 255, the level is passed whether or not the sum saturates.
    d.output(mask(abs(dx) + abs(dy) > bench::kEdgeLevel));
}

void unsharp(Draft& d) {
    const Var &x = d.x, &y = d.y;
    const ImageParam src = d.input(3);
    Expr sum;
    if (d.formula(0)) {
        const Func columns = d.padded(binomial([&](int i) { return src(x, d.reflected(y + i)); }), 3, 2);
        sum = binomial([&](int i) { return columns(x + 3 * i, y); });
    } else {
        const Func copy = d.padded(src(x, d.reflected(y)), 3, 2);
        const Func rows = d.stage(binomial([&](int i) { return copy(x + 3 * i, y); }));
        sum = binomial([&](int i) { return rows(x, y + i); });
    }
    // Halves round to even.
    const Expr twice = 3 * i16(src(x, y)) - i16((sum + 128) >> 8);
    d.output(u8_sat((twice + (twice >> 1 & 1)) >> 1), 3);
}

void conv3x3(Draft& d) {
    const Expr element = d.input(3)(d.x, d.reflected(d.y));
    const Func src = d.padded(d.formula(0) ? f32(element) : element, 3, 1);
    Expr sum = 0.F;
    for (int i = 0; i < 9; ++i) sum += bench::kWeights[i] * f32(src(d.x + 3 * (i % 3 - 1), d.y + i / 3 - 1));
    // Adding a half is quicker than rounding, and within the tolerance.
    d.output(d.formula(1) ? u8(i32(clamp(sum + 0.5F, 0, 255))) : u8_sat(i32(sum + 0.5F)), 3);
}

void preprocess(Draft& d) {
    const Var &x = d.x, &y = d.y;
    const ImageParam src = d.input(3);
    // The first pixel to read, and the two weights.
    const auto taps = [&](const Expr& extent, bool is_across) {
        const Expr centre = f32((f64(x) + Expr(0.5)) * (1 / (bench::kBlobSide / f64(extent))) - Expr(0.5));
        const Expr first = i32(floor(centre));
        Expr fraction = centre - floor(centre);
        if (is_across) fraction = select(first < 0 || first >= extent - 1, 0, fraction);
        return d.table({first, i16(round((1 - fraction) * 2048)), i16(round(fraction * 2048))});
    };
    const Func across = taps(d.width(), true), down = taps(d.height(), false);
    const auto row = [&](int i) { return clamp(down(y)[0] + i, 0, d.height() - 1); };
    const auto column = [&](int i) { return clamp(across(x)[0] + i, 0, d.width() - 1); };
    // Halide gathers one element at a time, so it pays to make words of whole pixels first.
    const auto word = [&](int i) {
        const Triple bgr = pixel(src, min(likely(x), d.width() - 1), row(i));
        return concat_bits({bgr[0], bgr[1], bgr[2], u8(0)});
    };
    const Func words = d.stage(d.formula(1) ? Tuple(concat_bits({word(0), word(1)})) : Tuple(word(0), word(1)));
    const auto read = [&](int i, int j, int c) -> Expr {
        if (d.formula(1)) return u8(u32(words(column(i), y) >> 32 * j) >> 8 * c);
        return d.formula(0) ? u8(words(column(i), y)[j] >> 8 * c) : src(3 * column(i) + c, row(j));
    };
    std::vector<Expr> planes;
    for (int c = 0; c < 3; ++c) {
        Expr sum = i16(2);
        for (int j = 0; j < 2; ++j) {
            const Expr blend =
                widening_mul(i16(read(0, j, 2 - c)), across(x)[1]) + widening_mul(i16(read(1, j, 2 - c)), across(x)[2]);
            sum += i16(widening_mul(i16(blend >> 4), down(y)[1 + j]) >> 16);
        }
        planes.push_back((f32(sum >> 2) - static_cast<float>(bench::kMeans[c])) *
                         static_cast<float>(bench::kScales[c]));
    }
    Func blob;
    blob(x, y) = Tuple(planes);
    d.output(blob, {bench::kBlobSide, bench::kBlobSide});
}

void harris(Draft& d) {
    const Var &x = d.x, &y = d.y;
    const auto [dx, dy] = sobel(d, d.padded(d.input(1)(x, d.reflected(y)), 1, 2));
    // OpenCV reflects the products, whereas a derivative changes its sign in a mirror.
    const Expr sign = select(y < 0 || y >= d.height(), i16(-1), i16(1));
    const Func slope = d.stage(Tuple(select(x < 0 || x >= d.width(), -dx, likely(dx)), dy * sign));
    // The sums are exact in either type.
    const auto product = [&](int i, int j) {
        const Expr a = slope(x, y)[i], b = slope(x, y)[j];
        return d.formula(0) ? f32(a) * f32(b) : widening_mul(a, b);
    };
    const auto sums = [&](const Func& func, bool along_row) {
        std::vector<Expr> three(3);
        for (int k = 0; k < 3; ++k) {
            three[k] = sum_of_three([&](int i) { return along_row ? func(x + i, y)[k] : func(x, y + i)[k]; });
        }
        return Tuple(three);
    };
    const Func products = d.stage(Tuple(product(0, 0), product(0, 1), product(1, 1)));
    const Tuple m = sums(d.stage(sums(products, d.formula(1))), !d.formula(1));
    const Expr a = f32(m[0]), b = f32(m[1]), c = f32(m[2]);
    const auto scale = static_cast<float>(std::pow(12 * 255, -4));
    d.output((a * c - b * b - static_cast<float>(bench::kHarrisK) * (a + c) * (a + c)) * scale);
}

void color_mask(Draft& d) {
    const ImageParam src = d.input(3);
    const auto [b, g, r] = pixel(src, d.x, d.reflected(d.y));
    const auto reciprocal = [&](int numerator, const Expr& divisor) -> Expr {
        const auto quotient = [&](const Expr& i) { return i32(round(static_cast<float>(numerator) / f32(max(i, 1)))); };
        return d.formula(0) ? quotient(divisor) : d.table(Tuple(quotient(d.x)))(divisor);
    };
    const Expr value = max(b, g, r), spread = value - min(b, g, r);
    const Expr saturation = u8((i32(spread) * reciprocal(255 << 12, value) + 2048) >> 12);
    const Expr sixths = select(value == r, i16(g) - i16(b), value == g, i16(b) - i16(r) + 2 * i16(spread),
                               i16(r) - i16(g) + 4 * i16(spread));
    const Expr angle = i16((i32(sixths) * reciprocal(30 << 12, spread) + 2048) >> 12);
    const Triple hsv{u8(select(angle < 0, angle + 180, angle)), saturation, value};
    Expr is_inside = Internal::const_true();
    for (int c = 0; c < 3; ++c) is_inside = is_inside && hsv[c] >= bench::kLowHsv[c] && hsv[c] <= bench::kHighHsv[c];

    const auto least = [](const Tap& at) { return min(at(-1), at(0), at(1)); };
    const auto most = [](const Tap& at) { return max(at(-1), at(0), at(1)); };
    const Func eroded = d.stage(separable(d, d.padded(mask(is_inside), 1, 2), least, d.formula(1)));
    d.output(separable(d, eroded, most, d.formula(1)));
}

void alpha_blend(Draft& d) {
    const Var &x = d.x, &y = d.y, c("c");
    const ImageParam front = d.input(4), back = d.input(3);
    const Expr over = front(4 * x + c, y), under = back(3 * x + c, y), alpha = front(4 * x + 3, y);
    Func blend;
    blend(c, x, y) = d.formula(0) ? lerp(under, over, alpha)
                                  : u8((widening_mul(over, alpha) + widening_mul(under, 255 - alpha) + 127) / 255);
    blend.output_buffer().dim(1).set_stride(3);
    d.output(blend, {3, d.estimated_width(), d.estimated_height()});
}

void i420(Draft& d) {
    const Var &x = d.x, &y = d.y, half("half");
    const ImageParam src = d.input(3);
    Func luma, chroma;
    luma(x, half, y) = u8(dot(pixel(src, x, 2 * y + half), {102760, 528482, 269484}, 20, 16, d.formula(0)));
    const Triple first = pixel(src, 2 * x, 2 * y);
    chroma(x, y) = {u8(dot(first, {460324, -305135, -155188}, 20, 128, false)),
                    u8(dot(first, {-74448, -385875, 460324}, 20, 128, false))};
    d.output(luma, {d.estimated_width(), 2, d.estimated_height() / 2});
    d.output(chroma, {d.estimated_width() / 2, d.estimated_height() / 2});
}

void motion(Draft& d) {
    const ImageParam before = d.input(3), after = d.input(3);
    const Func change = d.padded(absd(gray(d, before), gray(d, after)), 1, 2);
    d.output(mask((separable(d, change, sum_of_five, d.formula(1)) + 12) / 25 > bench::kMotionLevel));
}

Target target_named(const std::string& name) {
    const Target avx2("x86-64-linux-sse41-avx-avx2-fma-f16c");
    if (name == "neon") return Target("arm-64-linux-arm_dot_prod");
    if (name == "opencl") return avx2.with_feature(Target::OpenCL).with_feature(Target::CLDoubles);
    return name == "avx512" ? get_host_target() : avx2;
}

// The words are NAME TARGET KNOBS SCHEDULER WIDTH HEIGHT THREADS OBJECT, where SCHEDULER is "hand" or an autoscheduler.
void compile(const std::vector<std::string>& words) {
    const std::map<std::string, void (*)(Draft&)> pipelines{
        {"edges", edges},   {"unsharp", unsharp},       {"conv3x3", conv3x3},         {"preprocess", preprocess},
        {"harris", harris}, {"color_mask", color_mask}, {"alpha_blend", alpha_blend}, {"i420", i420},
        {"motion", motion}};
    const Target target = target_named(words.at(1)).with_feature(Target::NoRuntime);
    std::string scheduler = words.at(3);
    Draft draft(parse_knobs(words[2]), scheduler == "hand", std::stoi(words.at(4)), std::stoi(words.at(5)));
    pipelines.at(words[0])(draft);
    Pipeline pipeline(draft.outputs);
    if (scheduler == "hand") {
        draft.schedule_by_hand();
    } else {
        AutoschedulerParams parameters(scheduler, {{"parallelism", words.at(6)}});
        if (target.has_gpu_feature() && scheduler == "Mullapudi2016") {
            // It has a parallelism of its own for a GPU.
            parameters.extra = {{"experimental_gpu_schedule", "1"}};
        }
        scheduler[0] = static_cast<char>(std::tolower(scheduler[0]));
        load_plugin(HALIDE_LIBRARIES "/libautoschedule_" + scheduler + ".so");
        pipeline.apply_autoscheduler(target, parameters);
    }
    std::vector<Argument> arguments{draft.strip};
    arguments.insert(arguments.end(), draft.inputs.begin(), draft.inputs.end());
    pipeline.compile_to_object(words.at(7), arguments, "pipeline", target);
}

}  // namespace
}  // namespace headline

// With the arguments [TARGET] OBJECT, it writes Halide's runtime to that object file.
int main(int argc, char** argv) {
    try {
        if (argc == 2 || argc == 3) {
            Halide::compile_standalone_runtime(argv[argc - 1], headline::target_named(argc == 3 ? argv[1] : "avx2"));
        } else {
            headline::compile({argv + 1, argv + argc});
        }
        return 0;
    } catch (const Halide::Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
    }
    return 1;
}
