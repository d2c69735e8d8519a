#include "request.hpp"

namespace mh::hal {
namespace {

/// CV_HAL_ERROR_UNKNOWN, which OpenCV turns into an exception.
constexpr int kFailed = -1;

// OpenCV passes a continuous image as one row, but it is rows that threads share.
constexpr int kFoldedWidth = 4096, kLeastFoldedRows = 16;

class FixedOutput final : public Destination {
public:
    explicit FixedOutput(const ImageView& memory) { view = memory; }
    bool replace(const ImageShape&, SourceLocation) override { return false; }
};

bool overlap(const ImageView& a, const ImageView& b) {
    const auto start = [](const ImageView& view) { return reinterpret_cast<intptr_t>(view.data); };
    const auto end = [&](const ImageView& view) {
        return start(view) + (view.shape.height - 1) * view.row_step + view.shape.width * view.pixel_step;
    };
    return start(a) < end(b) && start(b) < end(a);
}

uint64_t hash_of(const at_once::Cache& cache, const at_once::Key& key) {
    auto hash = reinterpret_cast<uint64_t>(&cache);
    for (const uint64_t word : key) hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15ULL;
    return hash;
}

}  // namespace

std::vector<Image> Request::read(Views views) {
    std::vector<Image> images(views.count);
    for (Image& image : images) image = read(*views.first);
    return images;
}

Scalar Request::read(Number number) {
    return number.value != number.usual ? Scalar(next_number()) : Scalar(number.usual);
}

int Request::run(Call call, at_once::Cache& cache, Outputs outputs, const std::function<std::vector<Image>()>& trace) {
    const ImageView &source = arguments_.begin()->view, &result = *outputs.views.first;
    if (!source.data || !result.data || !call.host->uses_optimized_code()) return kDeclined;
    if (!current_settings.is_eager && !wins(call, source, result, outputs.is_elementwise)) return kDeclined;

    std::shared_ptr<const DynamicKernel> holder;
    if (const DynamicKernel* kernel = cache.find(key_, holder)) return execute(call, *kernel, outputs);

    const int64_t spent = opencv_nanoseconds(call.hook, source, result);
    const uint64_t hash = hash_of(cache, key_);
    if (!current_settings.is_eager && !has_earned_compiling(hash, spent)) return kDeclined;

    holder = new_kernel(trace);
    const int status = execute(call, *holder, outputs);
    try {
        status == kServed ? cache.add(key_, std::move(holder)) : postpone_compiling(hash);
    } catch (const std::bad_alloc&) {
        // The result is written, so the call may no longer be declined.
        postpone_compiling(hash);
    }
    return status;
}

int Request::execute(Call call, const DynamicKernel& kernel, Outputs outputs) {
    at_once::ShortList<const Argument*, 8> arguments;
    at_once::ShortList<FixedOutput, 4> memories;
    at_once::ShortList<Destination*, 4> results;
    for (const Argument& argument : arguments_) arguments.add(&argument);
    for (int i = 0; i < outputs.views.count; ++i) memories.add(outputs.views.first[i]);
    for (FixedOutput& memory : memories) results.add(&memory);

    const ForeignThreads threads{call.host->thread_count, call.host->run};
    const ThreadScope scope(threads);
    const auto run_kernel = [&] {
        kernel.call(arguments.begin(), static_cast<int>(arguments.size()), results.begin(), outputs.views.count, {});
    };
    const auto run_part = [&](int skipped, int width, int height) {
        const auto cut = [&](ImageView& view) {
            view.data = static_cast<const char*>(view.data) + skipped * view.pixel_step;
            view.shape.width = width;
            view.shape.height = height;
            view.row_step = width * view.pixel_step;
        };
        for (Argument& argument : arguments_) {
            if (argument.kind == Argument::Kind::Image) cut(argument.view);
        }
        for (FixedOutput& memory : memories) cut(memory.view);
        run_kernel();
    };

    const ImageShape& shape = outputs.views.first->shape;
    const int rows = shape.width / kFoldedWidth, rest = shape.width % kFoldedWidth;
    bool has_written = false;
    try {
        if (!outputs.is_elementwise || shape.height > 1 || rows < kLeastFoldedRows) {
            run_kernel();
        } else {
            run_part(0, kFoldedWidth, rows);
            has_written = true;
            if (rest > 0) run_part(rows * kFoldedWidth, rest, 1);
        }
        return kServed;
    } catch (const RuntimeError&) {
        // Memory for an intermediate result can run out half way.
        has_written |= kernel.compile_count() > 0;
    } catch (const std::exception&) {
        if (!has_written) return kDeclined;
    }
    // OpenCV can start again only from inputs that are intact.
    const auto is_overwritten = [&](const Argument& argument) {
        return argument.kind == Argument::Kind::Image && overlap(argument.view, memories.begin()->view);
    };
    return has_written && std::any_of(arguments_.begin(), arguments_.end(), is_overwritten) ? kFailed : kDeclined;
}

}  // namespace mh::hal
